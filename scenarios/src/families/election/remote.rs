//! This family's workload on code that an adapter has.

use super::{ElectionRecipe, workload::NAME_PREFIX};
use crate::{
    Fallible, Scenario,
    adapter::{Bytes, Offer, Remote},
    families::lock::remote::{grant, token},
    history::Token,
};
use std::time::Duration;

pub(crate) fn scenario(offer: &Offer) -> Result<Scenario, String> {
    Ok(if offer.has("write") { with::<true>() } else { with::<false>() })
}

fn with<const FENCED: bool>() -> Scenario {
    Scenario::election(async |zk, path, _| Ok(RemoteElection::<FENCED>(Remote::open(&zk, path).await?)))
}

struct RemoteElection<const FENCED: bool>(Remote);

impl<const FENCED: bool> ElectionRecipe for RemoteElection<FENCED> {
    type Term = Option<Token>;
    const HAS_FENCED_WRITES: bool = FENCED;

    async fn campaign(&self) -> Fallible<Self::Term> {
        self.0.perform("campaign", ()).await.and_then(|()| token(&self.0))
    }

    async fn lost(&self, _: &Self::Term) {
        _ = self.0.perform("lost", ()).await;
    }

    async fn resign(&self, _: Self::Term) -> Fallible {
        self.0.perform("resign", ()).await
    }

    fn token(&self, term: &Self::Term) -> Option<Token> {
        *term
    }

    async fn campaign_timeout(&self, limit: Duration) -> Fallible<Option<Self::Term>> {
        grant(&self.0, self.0.optional("campaign_timeout", [limit.as_secs_f64()]).await?)
    }

    async fn write(&self, _: &Self::Term, path: &str, data: &[u8]) -> Fallible {
        self.0.perform("write", (path, Bytes(data.into()))).await
    }

    async fn leader(&self) -> Option<Fallible<Option<String>>> {
        self.0.has("leader").then_some(())?;
        Some(self.0.call::<Option<String>>("leader", ()).await.map(|name| name.map(as_candidate)))
    }

    async fn members(&self) -> Option<Fallible<Vec<String>>> {
        self.0.has("members").then_some(())?;
        Some(self.0.call::<Vec<String>>("members", ()).await.map(|names| names.into_iter().map(as_candidate).collect()))
    }
}

/// An adapter's candidate goes by the name of its client.
fn as_candidate(name: String) -> String {
    name.replacen("client ", NAME_PREFIX, 1)
}
