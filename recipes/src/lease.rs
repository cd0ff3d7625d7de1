//! The right to do something for a time, which outlasts sessions and processes.

use crate::{
    Error, Result,
    parts::{Tries, check_payload, checked_path, data, ensemble_time, is_passing, set_at_version, time_after},
};
use std::time::Duration;
use zksim_models::{self as zk, Client, NodePath};

/// A lease that one holder has at a time, for a stated time. It suits a job that should run on one of many machines.
///
/// Nobody waits for it, and a holder need not stay connected. It runs on the ensemble's clock, so the clients' own need
/// not agree. A leader whose clock is ahead of its predecessor's ends a lease early by that much.
///
/// ```
/// # use std::time::Duration;
/// # use zksim_recipes::{Client, Lease, Result};
/// # async fn example(client: impl Client) -> Result<()> {
/// let (hour, lease) = (Duration::from_secs(3600), |name| Lease::new(&client, "/leases/backup", name));
/// assert!(lease("host-1")?.try_acquire(hour).await?);
/// assert!(!lease("host-2")?.try_acquire(hour).await?);
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Clone, Debug)]
pub struct Lease<C> {
    client: C,
    path: NodePath,
    holder: String,
}

impl<C: Client> Lease<C> {
    /// The lease at `path`, for the holder of this name. Holders that share a name share the lease.
    pub fn new(client: &C, path: &str, holder: &str) -> Result<Self> {
        check_payload(holder.as_bytes())?;
        Ok(Self { client: client.clone(), path: checked_path(path)?, holder: holder.into() })
    }

    /// Takes the lease unless another has it, or renews it. If so, it lasts for at least `duration` from the start of
    /// this call. A renewal never shortens it.
    ///
    /// After an error the lease may have been taken, and then runs out unused.
    pub async fn try_acquire(&self, duration: Duration) -> Result<bool> {
        let (client, clock, mut tries) = (&self.client, self.path.child("clock"), Tries::default());
        loop {
            let now = ensemble_time(client, &clock).await?;
            let Some((record, stat)) = data(client, &self.path).await? else { continue };
            let (ends, holder) = self.parse(&record)?;
            if ends > now && holder != self.holder {
                return Ok(false);
            }
            let record = format!("{} {}", time_after(now, duration).max(ends), self.holder);
            match client
                .multi(set_at_version(&self.path, record.as_bytes(), stat.version))
                .await
                .map_err(zk::Error::from)
            {
                Ok(_) => return Ok(true),
                Err(zk::Error::BadVersion | zk::Error::NoNode) => {}
                Err(error) if is_passing(error) => tries.failed(client, error).await?,
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// When the lease ends, and whose it is.
    fn parse<'a>(&self, record: &'a [u8]) -> Result<(i64, &'a str)> {
        if record.is_empty() {
            return Ok((0, ""));
        }
        let fields = str::from_utf8(record).ok().and_then(|text| text.split_once(' '));
        let parsed = fields.and_then(|(ends, holder)| Some((ends.parse().ok()?, holder)));
        parsed.ok_or_else(|| Error::Incompatible(self.path.clone(), "does not hold a lease"))
    }
}
