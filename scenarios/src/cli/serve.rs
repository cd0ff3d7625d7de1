//! `zksim serve`

use super::status::Status;
use super::{duration, output};
use anyhow::{Context, Result};
use zksim_sim::ClusterConfig;
use zksim_sim::serve::Server;

const HELP: &str = "\
It prints the connect string, and serves until it is killed. Such a run does not replay.
To inject a fault, send one line of JSON to any server's port.

Examples:
  zksim serve                          Three servers on ports 2181 to 2183
  zksim serve --port 0 --tick 100ms    Free ports, and sessions as short as 200 ms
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
}

impl Args {
    pub fn execute(self) -> Result<Status> {
        let (tick, reap_interval) = (self.tick.into(), self.reap_interval.into());
        // No real quorum commits in microseconds, and tests of other clients race if this one does.
        let fsync = std::time::Duration::from_millis(u64::from(self.servers > 1));
        let config = ClusterConfig { servers: self.servers, tick, reap_interval, fsync, ..Server::default_config() };
        let server = Server::start(config, self.port)?;
        output::print(server.connect_string())?;
        server.wait().context("cannot go on serving")?;
        Ok(Status::Pass)
    }
}
