//! This family's workload on code that an adapter has.

use super::{LOCK_PATH, LockRecipe, LockWorkload, overlapping_paths};
use crate::{
    Actor, Fallible, Load, Scenario,
    adapter::{Bytes, Offer, Remote},
    history::Token,
};
use std::time::Duration;

const REVOCATION_POLL: Duration = Duration::from_millis(500);

pub(crate) fn scenario(offer: &Offer) -> Result<Scenario, String> {
    let permits = offer.options.get("permits").map_or(Some(1), |permits| permits.as_u64());
    let permits =
        permits.filter(|permits| (1..=1000).contains(permits)).ok_or("its permits must be from 1 to 1000")? as usize;
    Ok(match (offer.has("acquire_shared"), offer.has("write"), offer.has("reentrant")) {
        (false, false, false) => with::<false, false, false>(permits),
        (false, false, true) => with::<false, false, true>(permits),
        (false, true, false) => with::<false, true, false>(permits),
        (false, true, true) => with::<false, true, true>(permits),
        (true, false, false) => with::<true, false, false>(permits),
        (true, false, true) => with::<true, false, true>(permits),
        (true, true, false) => with::<true, true, false>(permits),
        (true, true, true) => with::<true, true, true>(permits),
    })
}

fn with<const SHARED: bool, const FENCED: bool, const REENTRANT: bool>(permits: usize) -> Scenario {
    Scenario::new(LockWorkload::new(permits, async |zk, _: &Load| {
        let remote = Remote::open(&zk, LOCK_PATH).await?;
        if remote.has("set_paths") {
            remote.perform("set_paths", [overlapping_paths(&zk)]).await?;
        }
        Ok(RemoteLock::<SHARED, FENCED, REENTRANT>(remote, Actor::of(&zk)))
    }))
}

/// The token of the hold that has just begun, if the object has tokens.
pub(crate) fn token(remote: &Remote) -> Fallible<Option<Token>> {
    remote.has("token").then(|| remote.call_at_once("token").map(Token)).transpose()
}

/// As [`token`], if `is_granted`.
pub(crate) fn grant(remote: &Remote, is_granted: bool) -> Fallible<Option<Option<Token>>> {
    is_granted.then(|| token(remote)).transpose()
}

struct RemoteLock<const SHARED: bool, const FENCED: bool, const REENTRANT: bool>(Remote, Actor);

impl<const SHARED: bool, const FENCED: bool, const REENTRANT: bool> LockRecipe
    for RemoteLock<SHARED, FENCED, REENTRANT>
{
    type Guard = Option<Token>;
    const HAS_SHARED_ACCESS: bool = SHARED;
    const HAS_FENCED_WRITES: bool = FENCED;
    const IS_REENTRANT: bool = REENTRANT;

    async fn acquire(&self) -> Fallible<Self::Guard> {
        self.0.perform("acquire", ()).await.and_then(|()| token(&self.0))
    }

    async fn lost(&self, _: &Self::Guard) {
        _ = self.0.perform("lost", ()).await;
    }

    async fn release(&self, _: Self::Guard) -> Fallible {
        self.0.perform("release", ()).await
    }

    fn token(&self, guard: &Self::Guard) -> Option<Token> {
        *guard
    }

    async fn try_acquire(&self) -> Fallible<Option<Self::Guard>> {
        grant(&self.0, self.0.optional("try_acquire", ()).await?)
    }

    async fn acquire_timeout(&self, limit: Duration) -> Fallible<Option<Self::Guard>> {
        grant(&self.0, self.0.optional("acquire_timeout", [limit.as_secs_f64()]).await?)
    }

    async fn acquire_shared(&self) -> Fallible<Self::Guard> {
        self.0.perform("acquire_shared", ()).await.and_then(|()| token(&self.0))
    }

    async fn revoke(&self) -> Fallible<bool> {
        self.0.optional("revoke", ()).await
    }

    /// It asks now and then, since a call that waited would keep the thread that must release.
    async fn revoked(&self, _: &Self::Guard) {
        if !self.0.has("is_revoked") {
            return std::future::pending().await;
        }
        while self.0.call_at_once("is_revoked").is_ok_and(|is_revoked: bool| !is_revoked) {
            self.1.process().sleep(REVOCATION_POLL).await;
        }
    }

    async fn write(&self, _: &Self::Guard, path: &str, data: &[u8]) -> Fallible {
        self.0.perform("write", (path, Bytes(data.into()))).await
    }
}
