//! The ensemble's clock, which is the only one that all clients share.

use super::{create_path, found, retry};
use std::time::Duration;
use zksim_models::{Client, Result};

/// The leader's wall clock, in milliseconds since 1970, at some moment during this call.
///
/// ZooKeeper shows it only in what it writes, so this writes to the node at `path`. Later reads are up to date.
pub(crate) async fn ensemble_time(client: &impl Client, path: &str) -> Result<i64> {
    loop {
        match found(retry(client, || client.set_data(path, b"", None)).await)? {
            Some(stat) => return Ok(stat.mtime),
            None => create_path(client, path).await?,
        }
    }
}

/// A time on that clock after which `duration` has surely passed since `start`, which is rounded down.
pub(crate) fn time_after(start: i64, duration: Duration) -> i64 {
    let millis = duration.as_nanos().div_ceil(1_000_000) + u128::from(!duration.is_zero());
    start.saturating_add(millis.try_into().unwrap_or(i64::MAX))
}
