//! Measures the shipped locks on a real ensemble, and what work costs there.

mod calibration;
mod contest;
mod relay;
mod sessions;

use super::study::measure_all;
use super::{CompareError, Comparison, Measurement, Source};
use std::{error::Error, time::Duration};
use tokio::task::LocalSet;
use zksim_models::Client;
use zksim_recipes::real::RealClient;

/// How long to look for a server at first.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// About how long a run takes whose rounds are left open.
const RUN_TIME: Duration = Duration::from_secs(5);

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// Does `work` on this thread, once a server has answered.
fn on_ensemble<T>(hosts: &str, work: impl Future<Output = Outcome<T>>) -> Result<T, CompareError> {
    let attempt = || {
        LocalSet::new().block_on(&tokio::runtime::Builder::new_current_thread().enable_all().build()?, async {
            RealClient::connect(hosts, CONNECT_TIMEOUT).await?.close().await;
            work.await
        })
    };
    attempt().map_err(|source| CompareError::ZooKeeper { hosts: hosts.into(), source })
}

impl Comparison {
    /// As [`Comparison::run`], with each shipped lock's row followed by one run of the same on the ensemble at `hosts`.
    ///
    /// Each works under a fresh path, and removes it. If this process is killed, the ensemble reaps that path.
    pub fn run_beside(&self, hosts: &str) -> Result<Vec<Measurement>, CompareError> {
        self.validate()?;
        on_ensemble(hosts, async { Ok(()) })?;
        let (mut entrants, points) = (self.entrants(), self.points(RUN_TIME));
        let mut rows = self.run_at(&entrants, &points)?;
        entrants.retain(|entrant| entrant.kind.is_some());
        if entrants.is_empty() {
            return Ok(rows);
        }
        let real = measure_all(&entrants, &points, |jobs| {
            let jobs = jobs.iter().filter_map(|(entrant, point)| Some((entrant, entrant.kind?, point)));
            jobs.map(|(entrant, kind, point)| {
                let sample = on_ensemble(hosts, contest::measure(kind, point, self.seed, hosts))?;
                let figures = entrant.figures(point, &[sample]);
                Ok(Measurement { source: Source::Real, server_messages_per_acquire: None, ..figures })
            })
            .collect()
        })?;
        for real in real {
            let before = rows.iter().take_while(|row| (&row.lock, &row.swept) != (&real.lock, &real.swept)).count();
            rows.insert(before + 1, real);
        }
        Ok(rows)
    }

    /// Whether every combination of its settings has the servers and the network of `other`.
    pub fn has_ensemble_of(&self, other: &Self) -> bool {
        let network =
            |it: &crate::ClusterConfig| (it.servers, it.min_latency, it.max_latency, it.fsync, it.zones.clone());
        self.points(RUN_TIME).iter().all(|point| network(&point.cluster) == network(&other.cluster))
    }
}
