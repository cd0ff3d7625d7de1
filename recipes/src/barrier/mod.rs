//! Barriers. Members name the round that they wait for, so one that restarts or times out can simply ask again.

mod double;
mod gate;
mod manual;
mod single;
mod tree;

pub use double::DoubleBarrier;
pub use manual::ManualBarrier;
pub use single::Barrier;
pub use tree::TreeBarrier;

use crate::{Result, parts::within};
use std::time::Duration;
use zksim_models::Client;

/// Whether `passage` ends within `limit`.
fn in_time<C: Client, F: Future<Output = Result<()>>>(
    client: &C,
    limit: Duration,
    passage: F,
) -> impl Future<Output = Result<bool>> + use<C, F> {
    let outcome = within(client, limit, async { passage.await.map(Some) });
    async { Ok(outcome.await?.is_some()) }
}
