//! What a lock costs under contention, and how fairly it serves.

#[cfg(feature = "html")]
mod axis;
#[cfg(feature = "html")]
mod charts;
#[cfg(feature = "tables")]
mod columns;
pub(crate) mod conclusion;
#[cfg(feature = "html")]
pub(crate) mod page;
mod sample;
#[cfg(feature = "tables")]
pub(crate) mod table;

pub use sample::{Failover, Sample, Turn};

use serde::Serialize;

/// Where a measurement was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    /// On a simulated ensemble.
    #[default]
    Simulated,
    /// On a real one.
    Real,
}

/// One lock at one load. Times are in milliseconds.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Measurement {
    /// The lock's name.
    pub lock: String,
    /// Its place among the locks that there are, which decides its colour in a chart.
    #[serde(skip)]
    pub series: usize,
    /// How many contended.
    pub clients: usize,
    /// How often it was taken and released in one run.
    pub acquires: usize,
    /// Requests from clients, the release included.
    pub requests_per_acquire: f64,
    /// Watch events to clients.
    pub notifications_per_acquire: f64,
    /// The wire size of the replies and events.
    pub reply_bytes_per_acquire: f64,
    /// Messages between servers, where they can be seen.
    pub server_messages_per_acquire: Option<f64>,
    /// The median wait.
    pub wait_p50_ms: f64,
    /// The least wait that 99 in 100 did not exceed.
    pub wait_p99_ms: f64,
    /// The longest wait.
    pub wait_max_ms: f64,
    /// Grants that were made while an earlier arrival still waited.
    pub out_of_order_grants: usize,
    /// Jain's index of the clients' total waits: 1 if all are equal, and `1 / clients` if one did all the waiting.
    pub jain_index: f64,
    /// Where it was measured.
    pub source: Source,
    /// How many runs the figures are from.
    pub seeds: usize,
    /// The least median wait of any of them.
    pub wait_p50_low_ms: f64,
    /// The greatest.
    pub wait_p50_high_ms: f64,
    /// The least 99th percentile of any of them.
    pub wait_p99_low_ms: f64,
    /// The greatest.
    pub wait_p99_high_ms: f64,
    /// The most later arrivals that were granted while one waited.
    pub most_overtaken: usize,
    /// Whether requests came faster than they were granted. The waits then depend on the length of the run.
    pub overloaded: bool,
    /// Over the whole run.
    pub grants_per_second: f64,
    /// When every client asks again as soon as it has released.
    pub max_grants_per_second: f64,
    /// The least of that in any run.
    pub max_grants_low: f64,
    /// The greatest.
    pub max_grants_high: f64,
    /// The contenders' requests, over the whole run.
    pub requests_per_second: f64,
    /// The share of the time for which the leader was busy, where that can be seen.
    pub leader_utilisation: Option<f64>,
    /// The 99th percentile of the reads of a client that does not contend.
    pub read_p99_ms: Option<f64>,
    /// Whether the leader crashed a third of the way through.
    pub failover: bool,
    /// The longest time after that in which somebody waited and nobody held.
    pub stall_ms: Option<f64>,
    /// The highest rate of requests in the ten seconds after the crash, over a fifth of a second.
    pub burst_requests_per_second: Option<f64>,
    /// The arrivals a second, if the load has a rate.
    pub rate: Option<f64>,
    /// The pause before each acquire.
    pub think_ms: f64,
    /// The mean hold.
    pub hold_ms: f64,
    /// The standard deviation of holds, in percent of that.
    pub hold_spread: u32,
    /// A spinning client's first pause.
    pub backoff_ms: f64,
    /// Its longest.
    pub poll_ms: f64,
    /// By how many percent its pauses vary.
    pub jitter: u32,
    /// The mean one-way delay of a link.
    pub latency_ms: f64,
    /// How long a log write takes to reach the disk.
    pub fsync_ms: f64,
    /// How many servers there were.
    pub servers: usize,
    /// The zones, as the command line takes them.
    pub zones: String,
    /// The settings that tell this row from others of its lock.
    #[serde(skip)]
    pub swept: Vec<Swept>,
    /// The waits as the load rises, if they were asked for.
    #[serde(skip)]
    pub load_curve: Vec<LoadPoint>,
    /// Seconds after the crash and requests a second, in the first run.
    #[serde(skip)]
    pub around_failover: Vec<(f64, f64)>,
    /// For each grant of the first run in turn, its place in the order of arrival, from 0.
    #[serde(skip)]
    pub arrival_places: Vec<usize>,
}

/// The value of a setting that differs from row to row.
#[derive(Clone, Debug, PartialEq)]
pub struct Swept {
    /// The setting.
    pub name: &'static str,
    /// The value, as a user would write it.
    pub label: String,
    /// Its place on an axis.
    pub value: f64,
}

/// The waits at one rate of arrivals.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "`Measurement` explains them")]
pub struct LoadPoint {
    pub offered: f64,
    pub wait_p50_ms: f64,
    pub wait_p99_ms: f64,
    pub is_overloaded: bool,
}

impl Measurement {
    /// The figures of one run for each seed: their medians, and the greatest of those that are maxima.
    ///
    /// # Panics
    ///
    /// If there are none.
    pub fn of(samples: &[Sample]) -> Self {
        let runs: Vec<_> = samples.iter().map(Sample::figures).collect();
        let spread_if_any = |figure: &dyn Fn(&Self) -> Option<f64>| {
            let mut values: Vec<_> = runs.iter().filter_map(figure).collect();
            values.sort_by(f64::total_cmp);
            let last = values.len().checked_sub(1)?;
            Some([values[0], values[last / 2].midpoint(values[last.div_ceil(2)]), values[last]])
        };
        let spread = |figure: fn(&Self) -> f64| spread_if_any(&|run| Some(figure(run))).unwrap_or_default();
        let median_if_any = |figure: fn(&Self) -> Option<f64>| spread_if_any(&figure).map(|[_, median, _]| median);
        let median = |figure| spread(figure)[1];
        let [wait_p50_low_ms, wait_p50_ms, wait_p50_high_ms] = spread(|run| run.wait_p50_ms);
        let [wait_p99_low_ms, wait_p99_ms, wait_p99_high_ms] = spread(|run| run.wait_p99_ms);
        let [max_grants_low, max_grants_per_second, max_grants_high] = spread(|run| run.max_grants_per_second);
        Self {
            seeds: runs.len(),
            requests_per_acquire: median(|run| run.requests_per_acquire),
            notifications_per_acquire: median(|run| run.notifications_per_acquire),
            reply_bytes_per_acquire: median(|run| run.reply_bytes_per_acquire),
            server_messages_per_acquire: median_if_any(|run| run.server_messages_per_acquire),
            wait_p50_ms,
            wait_p50_low_ms,
            wait_p50_high_ms,
            wait_p99_ms,
            wait_p99_low_ms,
            wait_p99_high_ms,
            wait_max_ms: spread(|run| run.wait_max_ms)[2],
            out_of_order_grants: median(|run| run.out_of_order_grants as f64).round() as usize,
            jain_index: median(|run| run.jain_index),
            most_overtaken: spread(|run| run.most_overtaken as f64)[2] as usize,
            overloaded: median(|run| u8::from(run.overloaded).into()) > 0.0,
            grants_per_second: median(|run| run.grants_per_second),
            max_grants_per_second,
            max_grants_low,
            max_grants_high,
            requests_per_second: median(|run| run.requests_per_second),
            leader_utilisation: median_if_any(|run| run.leader_utilisation),
            read_p99_ms: median_if_any(|run| run.read_p99_ms),
            stall_ms: median_if_any(|run| run.stall_ms),
            burst_requests_per_second: median_if_any(|run| run.burst_requests_per_second),
            ..runs[0].clone()
        }
    }

    /// With the greatest rate that `saturated` measured, or its own rate if that is higher.
    pub fn with_capacity_of(self, saturated: &Self) -> Self {
        let capacity = [saturated.max_grants_low, saturated.max_grants_per_second, saturated.max_grants_high];
        let [max_grants_low, max_grants_per_second, max_grants_high] =
            capacity.map(|it| it.max(self.grants_per_second));
        Self { max_grants_low, max_grants_per_second, max_grants_high, ..self }
    }

    #[cfg(feature = "tables")]
    fn name(&self) -> String {
        if self.source == Source::Real { format!("{} (real)", self.lock) } else { self.lock.clone() }
    }
}

/// The setting that a conclusion is about: the last at which some lock keeps up, or else the first.
pub fn focus(rows: &[Measurement]) -> Vec<Swept> {
    let row = rows.iter().rfind(|row| !row.failover && !row.overloaded).or(rows.first());
    row.map(|row| row.swept.clone()).unwrap_or_default()
}

/// Such as "50 clients, hold 5ms".
fn setting_in_words<'a>(swept: impl IntoIterator<Item = &'a Swept>) -> String {
    let words = |it: &Swept| match (it.name, &*it.label) {
        ("clients" | "servers" | "rounds", "1") => format!("1 {}", it.name.trim_end_matches('s')),
        ("clients" | "servers" | "rounds", count) => format!("{count} {}", it.name),
        (name, label) => format!("{name} {label}"),
    };
    swept.into_iter().map(words).collect::<Vec<_>>().join(", ")
}

/// At most three digits that matter, or all those of a whole number.
fn rounded(value: f64) -> String {
    let scale = 10_f64.powi((2 - value.abs().max(1e-3).log10().floor() as i32).max(0));
    ((value * scale).round() / scale).to_string()
}
