use super::CounterRecipe;
use crate::recipes::{Counter, Error, IdGenerator};
use crate::{Catalogue, Client, Connect, Fallible, Scenario};

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    Catalogue::new().with(
        "counter/cas",
        "A compare-and-set counter, and ids drawn from it",
        Scenario::counter(async |zk, path| {
            let zk = C::connect(zk).await?;
            let counter = Counter::new(&zk, path)?;
            Ok(EveryWay { ids: IdGenerator::new(counter.clone(), 1)?, counter, zk })
        }),
    )
}

/// Increments in each of the ways that there are.
struct EveryWay<C: Client> {
    zk: C,
    counter: Counter<C>,
    ids: IdGenerator<C>,
}

impl<C: Client> CounterRecipe for EveryWay<C> {
    const HAS_FRESH_READS: bool = true;

    async fn increment(&mut self) -> Fallible<Option<i64>> {
        let incremented = async {
            Ok(match self.zk.random() % 3 {
                0 => Some(self.counter.add(1).await?),
                1 => Some(self.ids.next_id().await? + 1),
                _ => {
                    let old = self.counter.get().await?;
                    self.counter.compare_and_set(old, old + 1).await?.then_some(old + 1)
                }
            })
        };
        match incremented.await {
            Err(Error::SessionEnded) => Ok(None),
            result => Ok(result?),
        }
    }

    async fn get(&mut self) -> Fallible<i64> {
        Ok(self.counter.get().await?)
    }
}
