//! The options of `zksim compare` that set the load and the ensemble.

use crate::cli::duration;
use crate::compare::{Comparison, Setting};
use crate::{ClusterConfig, Rate};
use anyhow::{Context, Result, bail};
use std::time::Duration;
use zksim_sim::{Costs, Zone};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "The load")]
pub struct Args {
    /// The number of contenders [default: 2,10,50]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    clients: Vec<usize>,
    /// Poisson arrivals a second, over all clients. A wait counts from when its request was due
    #[arg(long, value_name = "N", value_delimiter = ',', allow_negative_numbers = true)]
    rate: Vec<Rate>,
    /// How long a client waits before each acquire [default: 0s]
    #[arg(long, value_name = "TIME", value_delimiter = ',', value_parser = time)]
    think: Vec<Duration>,
    /// How long it holds the lock, on average [default: 20ms]
    #[arg(long, value_name = "TIME", value_delimiter = ',', value_parser = time)]
    hold: Vec<Duration>,
    /// The standard deviation of holds, in percent of their mean [default: 0]
    #[arg(long, value_name = "PERCENT", value_delimiter = ',', value_parser = percent)]
    hold_spread: Vec<u32>,
    /// How often each client takes the lock [default: for 200 acquires in all, or 1000 with --rate]
    #[arg(long, value_name = "N", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..))]
    rounds: Vec<u32>,
    /// The spin lock's first pause, which it doubles up to --poll. 0s makes each pause --poll [default: 5ms]
    #[arg(long, value_name = "TIME", value_delimiter = ',', value_parser = time)]
    backoff: Vec<Duration>,
    /// The spin lock's longest pause [default: 100ms]
    #[arg(long, value_name = "TIME", value_delimiter = ',', value_parser = time)]
    poll: Vec<Duration>,
    /// By how many percent the spin lock varies each pause [default: 50]
    #[arg(long, value_name = "PERCENT", value_delimiter = ',', value_parser = percent)]
    jitter: Vec<u32>,

    /// The one-way delay of every link [default: from 100us to 500us]
    #[arg(long, value_name = "TIME", value_delimiter = ',', value_parser = time, help_heading = ENSEMBLE)]
    latency: Vec<Duration>,
    /// How long a log write takes to reach the disk [default: 200us]
    #[arg(long, value_name = "TIME", value_delimiter = ',', value_parser = time, help_heading = ENSEMBLE)]
    fsync: Vec<Duration>,
    /// 1, 3, 5 or 7 [default: 3]
    #[arg(long, value_name = "N", value_delimiter = ',', help_heading = ENSEMBLE)]
    servers: Vec<usize>,
    /// Zones as SERVERS/CLIENTS@DELAY, joined by +. In 3/1@0ms+0/2@30ms, two of three clients are 30 ms from the servers
    #[arg(long, value_name = "LAYOUT", value_delimiter = ',', value_parser = zones, help_heading = ENSEMBLE)]
    zones: Vec<Setting>,
    /// What work takes a server, such as request=50us,write=100us,notification=10us,kibibyte=5us, or `free`
    #[arg(long, value_name = "COSTS", value_parser = costs, help_heading = ENSEMBLE)]
    costs: Option<Costs>,
}

const ENSEMBLE: &str = "The ensemble";

impl Args {
    pub fn applied_to(&self, mut comparison: Comparison) -> Comparison {
        fn each<T: Copy>(values: &[T], setting: fn(T) -> Setting) -> Vec<Setting> {
            values.iter().copied().map(setting).collect()
        }
        let sweeps = [
            self.zones.clone(),
            each(&self.servers, Setting::Servers),
            each(&self.latency, Setting::Latency),
            each(&self.fsync, Setting::Fsync),
            each(&self.hold, Setting::Hold),
            each(&self.hold_spread, Setting::HoldSpread),
            each(&self.backoff, Setting::Backoff),
            each(&self.poll, Setting::Poll),
            each(&self.jitter, Setting::Jitter),
            each(&self.rounds, Setting::Rounds),
            each(&self.think, Setting::Think),
            each(&self.rate, Setting::Rate),
        ];
        comparison.sweeps.extend(sweeps.into_iter().filter(|values| !values.is_empty()));
        comparison.cluster.costs = self.costs.unwrap_or(comparison.cluster.costs);
        if !self.clients.is_empty() {
            comparison.clients = self.clients.clone();
        }
        comparison
    }
}

/// The options that give this ensemble.
pub fn options_for(ClusterConfig { servers, min_latency, max_latency, fsync, costs, .. }: &ClusterConfig) -> String {
    let times =
        [(*min_latency + *max_latency) / 2, *fsync, costs.request, costs.write, costs.notification, costs.kibibyte];
    let [latency, fsync, request, write, notification, kibibyte] = times.map(|it| it.as_nanos() as f64 / 1e3);
    format!(
        "--servers {servers} --latency {latency:.0}us --fsync {fsync:.0}us \
         --costs request={request:.1}us,write={write:.1}us,notification={notification:.1}us,kibibyte={kibibyte:.1}us"
    )
}

fn time(text: &str) -> Result<Duration> {
    Ok(duration::parse(text)?.into())
}

fn percent(text: &str) -> Result<u32> {
    text.trim().trim_end_matches('%').parse().context("expected a whole number of percent")
}

fn zones(text: &str) -> Result<Setting> {
    let zone = |text: &str| {
        let ((servers, clients), delay) =
            text.split_once('@').and_then(|(who, delay)| Some((who.split_once('/')?, delay)))?;
        Some(Zone {
            servers: servers.trim().parse().ok()?,
            clients: clients.trim().parse().ok()?,
            delay: time(delay).ok()?,
        })
    };
    let zones = text.split('+').map(zone).collect::<Option<_>>();
    zones.map(Setting::Zones).context("expected SERVERS/CLIENTS@DELAY for each zone, such as 2/1@0ms+1/1@30ms")
}

/// Those that are left out are typical.
fn costs(text: &str) -> Result<Costs> {
    if text.trim().eq_ignore_ascii_case("free") {
        return Ok(Costs::default());
    }
    let mut costs = crate::compare::TYPICAL_COSTS;
    for (name, value) in text.split(',').map(|cost| cost.split_once('=').unwrap_or((cost, ""))) {
        let cost = match &*name.trim().to_lowercase() {
            "request" => &mut costs.request,
            "write" => &mut costs.write,
            "notification" => &mut costs.notification,
            "kibibyte" => &mut costs.kibibyte,
            _ => bail!("expected `free`, or NAME=TIME for any of request, write, notification and kibibyte"),
        };
        *cost = time(value)?;
    }
    Ok(costs)
}
