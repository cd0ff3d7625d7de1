use super::ConfigRecipe;
use crate::families::shipped::{agreed, outcome, so_far};
use crate::history::Outcome;
use crate::recipes::{Config, Setting, Subscription};
use crate::{Catalogue, Client, Connect, Fallible, Scenario};
use futures_lite::{StreamExt, stream::BoxedLocal};
use std::collections::BTreeMap;

pub(crate) fn catalogue<C: Connect>() -> Catalogue {
    Catalogue::new().with(
        "config/watch",
        "Settings that are published, replaced, deleted and subscribed to",
        Scenario::config(async |zk, path| {
            Ok(Settings { config: Config::new(&C::connect(zk).await?, path)?, subscriber: None })
        }),
    )
}

struct Settings<C: Client> {
    config: Config<C>,
    subscriber: Option<Subscriber>,
}

struct Subscriber {
    all: Subscription,
    changes: BoxedLocal<(String, Option<Setting>)>,
    each: Vec<(String, Subscription)>,
}

impl<C: Client> ConfigRecipe for Settings<C> {
    const OUTLASTS_ITS_SESSION: bool = true;

    async fn set(&mut self, key: &str, value: &[u8]) -> Fallible<Outcome> {
        outcome(self.config.set(key, value).await)
    }

    async fn delete(&mut self, key: &str) -> Fallible {
        Ok(self.config.delete(key).await.map(drop)?)
    }

    async fn subscribe(&mut self, keys: &[&str]) -> Fallible {
        let (all, mut each) = (self.config.subscribe().await?, Vec::new());
        for &key in keys {
            each.push((key.to_owned(), self.config.subscribe_to(key).await?));
        }
        self.subscriber = Some(Subscriber { changes: all.changes().boxed_local(), all, each });
        Ok(())
    }

    fn values(&mut self) -> Fallible<Vec<Vec<u8>>> {
        let Subscriber { all, changes, each } = self.subscriber.as_mut().ok_or("there is no subscription")?;
        let last_changes: BTreeMap<_, _> = so_far(changes).collect();
        let told = last_changes.into_iter().filter_map(|(key, setting)| Some((key, setting?))).collect();
        let singly = each.iter().filter_map(|(key, one)| Some((key.clone(), one.get(key)?))).collect();
        Ok(agreed(agreed(all.settings(), told)?, singly)?.into_values().map(|setting| setting.value).collect())
    }

    async fn compare_and_set(&mut self, key: &str, expected: Option<&[u8]>, value: &[u8]) -> Fallible<Outcome> {
        let found = if expected.is_some() { self.config.get(key).await? } else { None };
        let is_set = found.as_ref().map(|setting| &setting.value[..]) == expected
            && self.config.compare_and_set(key, found.map(|setting| setting.revision), value).await?;
        Ok(if is_set { Outcome::Done } else { Outcome::Refused })
    }
}
