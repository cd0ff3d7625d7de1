use super::fan_out::FanOut;
use super::{BarrierRecipe, manual};
use crate::recipes::{Barrier, DoubleBarrier, TreeBarrier};
use crate::{Catalogue, Client, Connect, Fallible, Scenario};
use std::time::Duration;

const FAN_OUT: usize = 2;

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    Catalogue::new()
        .with(
            "barrier/single",
            "Members wait until all have come, round after round",
            Scenario::barrier(async |zk, path, me| {
                Ok(Barrier::new(&C::connect(zk).await?, path, me.parties, &me.number.to_string())?)
            }),
        )
        .with(
            "barrier/double",
            "Members enter together and leave together",
            Scenario::barrier(async |zk, path, me| {
                Ok(DoubleBarrier::new(&C::connect(zk).await?, path, me.parties, &me.number.to_string())?)
            }),
        )
        .with(
            "barrier/tree",
            "A barrier in layers, in which no write wakes many",
            Scenario::barrier(async |zk, path, me| {
                Ok(TreeBarrier::new(&C::connect(zk).await?, path, me.parties, me.number)?.with_fanout(FAN_OUT)?)
            })
            .judged_by(FanOut(FAN_OUT)),
        )
        .with(
            "barrier/manual",
            "One client sets and removes a barrier, and the others wait for it to go",
            manual::scenario::<C>(),
        )
}

macro_rules! single {
    ($barrier:ident, arrivals_stand: $stand:literal) => {
        impl<C: Client> BarrierRecipe for $barrier<C> {
            const ARRIVALS_STAND: bool = $stand;

            async fn enter(&mut self, round: u64) -> Fallible {
                Ok(self.wait(round).await?)
            }

            async fn enter_timeout(&mut self, round: u64, limit: Duration) -> Fallible<bool> {
                Ok(self.wait_timeout(round, limit).await?)
            }
        }
    };
}

single!(Barrier, arrivals_stand: false);
single!(TreeBarrier, arrivals_stand: true);

impl<C: Client> BarrierRecipe for DoubleBarrier<C> {
    const IS_DOUBLE: bool = true;

    async fn enter(&mut self, round: u64) -> Fallible {
        Ok(Self::enter(self, round).await?)
    }

    async fn leave(&mut self, round: u64) -> Fallible {
        Ok(Self::leave(self, round).await?)
    }

    async fn enter_timeout(&mut self, round: u64, limit: Duration) -> Fallible<bool> {
        Ok(Self::enter_timeout(self, round, limit).await?)
    }

    async fn leave_timeout(&mut self, round: u64, limit: Duration) -> Fallible<bool> {
        Ok(Self::leave_timeout(self, round, limit).await?)
    }
}
