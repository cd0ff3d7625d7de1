//! `zksim serve`

use super::progress;
use super::status::Status;
use super::{duration, output};
use crate::{
    FaultKind, Load,
    harness::{files::Output, search::draw_plan},
};
use anyhow::{Context, Result};
use rand::Rng;
use std::{
    hash::{BuildHasher, RandomState},
    path::PathBuf,
    sync::atomic::Ordering::Relaxed,
    thread,
    time::Duration,
};
use zksim_reports::Timeline;
use zksim_sim::{
    ClusterConfig, FaultPlan, Stream,
    serve::{Options, Server},
};

const BROKE: &str = "cannot go on serving";
const HELP: &str = "\
It prints the connect string, and serves until it is killed. Such a run does not replay.
To inject a fault, send one line of JSON to any server's port.

Examples:
  zksim serve                          Three servers on ports 2181 to 2183
  zksim serve --port 0 --tick 100ms    Free ports, and sessions as short as 200 ms
  zksim serve --faults --html run.html Random faults, and a timeline on Ctrl-C
  echo '{\"do\": \"inject\", \"fault\": {\"kind\": \"crash\", \"server\": \"leader\"}}' | nc -N 127.0.0.1 2181";

/// Run a simulated ensemble in real time, for ZooKeeper clients in any language
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Server i listens on 127.0.0.1 at this port + i. With 0, each takes a free port
    #[arg(long, value_name = "P", default_value_t = 2181)]
    port: u16,
    /// 1, 3, 5 or 7
    #[arg(long, value_name = "N", default_value_t = ClusterConfig::default().servers)]
    servers: usize,
    /// ZooKeeper's tickTime. Session timeouts are from 2 to 20 ticks
    #[arg(long, value_name = "TIME", value_parser = duration::parse, default_value_t = ClusterConfig::default().tick.into())]
    tick: humantime::Duration,
    /// How often container and TTL nodes are reaped
    #[arg(long, value_name = "TIME", value_parser = duration::parse, default_value_t = ClusterConfig::default().reap_interval.into())]
    reap_interval: humantime::Duration,
    /// Strike the servers and the clients' connections with a campaign's random faults, and print each
    #[arg(long)]
    faults: bool,
    /// Decides which faults are drawn [default: any]
    #[arg(long, value_name = "N", requires = "faults")]
    seed: Option<u64>,
    /// On Ctrl-C, draw what happened as a timeline in this file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

impl Args {
    pub fn execute(self) -> Result<Status> {
        let (tick, reap_interval) = (self.tick.into(), self.reap_interval.into());
        // No real server commits in microseconds, and tests of other clients race if this one does.
        let fsync = Duration::from_micros(if self.servers > 1 { 1000 } else { 200 });
        let config = ClusterConfig { servers: self.servers, tick, reap_interval, fsync, ..Server::default_config() };
        self.html.iter().try_for_each(|path| Output::Html.check(path))?;
        let seed = self.faults.then(|| self.seed.unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000));
        let mut options = Options { seed, records: self.html.is_some(), ..Options::default() };
        if let Some(seed) = seed {
            options.faults = Some(Box::new(plans(seed, config.clone())));
            options.on_fault = Some(Box::new(|at, words| output::note(format_args!("{at:>10}  FAULT: {words}"))));
        }
        let page = self
            .html
            .map(|path| progress::stop_on_interrupt("Drawing the run.").map(|stop| (path, stop)))
            .transpose()?;
        let server = Server::start_with(config, self.port, options)?;
        output::print(server.connect_string())?;
        seed.into_iter()
            .for_each(|seed| output::note(format_args!("Faults from seed {seed} begin when a client connects.")));
        let Some((path, stop)) = page else { return server.wait().map(|()| Status::Pass).context(BROKE) };
        while !stop.load(Relaxed) && server.is_running() {
            thread::sleep(Duration::from_millis(50));
        }
        let (history, dropped) = server.stop().context(BROKE)?;
        let mut setting = format!("servers: {}, clients: {}, in real time", history.servers, history.clients);
        if dropped > 0 {
            setting += &format!("; the first {dropped} events are left out");
        }
        let timeline =
            Timeline { name: "serve", seed, summary: None, setting: &setting, history: &history, violation: None };
        Output::Html.write(&path, &timeline.to_html())?;
        output::note(format_args!("Drawn in {}", path.display()));
        Ok(Status::Pass)
    }
}

/// A campaign's plans, one a call, without the faults that only a client's own machine can cause.
fn plans(seed: u64, cluster: ClusterConfig) -> impl FnMut(usize, Duration) -> FaultPlan + Send {
    let is_in_reach = |kind: &FaultKind| {
        !matches!(kind, FaultKind::ClientCrash | FaultKind::Pause | FaultKind::ClockDrift | FaultKind::SlowTask)
    };
    let kinds = FaultKind::defaults().filter(is_in_reach).collect();
    // Real clients take their time, so the faults that go by the clock are spread over a few ticks.
    let (load, mut seeds) = (Load { think: cluster.tick, ..Load::default() }, Stream::Tasks.of(seed));
    move |clients, session_timeout| {
        draw_plan(seeds.next_u64(), &kinds, &ClusterConfig { session_timeout, ..cluster.clone() }, clients, &load)
    }
}
