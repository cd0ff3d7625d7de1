use super::ElectionRecipe;
use crate::families::lock::scenarios::FAIR;
use crate::recipes::{Election, Leadership, MasterElection};
use crate::zk::{Op, Token};
use crate::{Catalogue, Client, Connect, Fallible, Property, Scenario};
use std::time::Duration;

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    Catalogue::new()
        .with(
            "election/sequential",
            "The oldest candidate leads, and each watches the one before it",
            Scenario::election(async |zk, path, name| {
                Ok(Election::new(&C::connect(zk).await?, path, name.as_bytes())?)
            })
            .demand(FAIR)
            .demand([Property::Freshness]),
        )
        .with(
            "election/master",
            "Servers race for one node, and are listed beside it",
            Scenario::election(async |zk, path, name| {
                Ok(MasterElection::join(&C::connect(zk).await?, path, &name).await?)
            })
            .demand([Property::Freshness]),
        )
}

/// The part of [`ElectionRecipe`] that is the same for both elections.
macro_rules! terms {
    () => {
        type Term = Leadership<C>;

        const OUTLASTS_ITS_SESSION: bool = true;
        const CLEANS_UP_ON_DROP: bool = true;
        const HAS_FENCED_WRITES: bool = true;
        const OUTLASTS_THE_COUNTER: bool = true;

        async fn campaign(&self) -> Fallible<Self::Term> {
            Ok(Self::campaign(self).await?)
        }

        async fn lost(&self, term: &Self::Term) {
            term.lost().await;
        }

        async fn resign(&self, term: Self::Term) -> Fallible {
            Ok(term.resign().await?)
        }

        fn token(&self, term: &Self::Term) -> Option<Token> {
            Some(term.token())
        }

        async fn campaign_timeout(&self, limit: Duration) -> Fallible<Option<Self::Term>> {
            Ok(Self::campaign_timeout(self, limit).await?)
        }

        async fn write(&self, term: &Self::Term, path: &str, data: &[u8]) -> Fallible {
            Ok(term.multi([Op::set_data(path, data, None)]).await.map(drop)?)
        }
    };
}

impl<C: Client> ElectionRecipe for Election<C> {
    terms!();

    async fn leader(&self) -> Option<Fallible<Option<String>>> {
        let leader = async {
            // Nobody has this name, so the call returns at once.
            let first = self.leader_changed(Some(b"")).await?;
            let second = Election::leader(self).await?;
            // Within one term the two agree. If they do not, the checker gets a name that nobody has.
            let agreed = if first == second { first } else { Some(b"two different answers".into()) };
            Ok(agreed.map(String::from_utf8).transpose()?)
        };
        Some(leader.await)
    }
}

impl<C: Client> ElectionRecipe for MasterElection<C> {
    terms!();

    async fn leader(&self) -> Option<Fallible<Option<String>>> {
        Some(self.master().await.map_err(Into::into))
    }

    async fn members(&self) -> Option<Fallible<Vec<String>>> {
        Some(self.servers().await.map_err(Into::into))
    }
}
