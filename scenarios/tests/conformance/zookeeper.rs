//! Real ZooKeeper servers for the length of a test, on loopback.

use crate::raw::four_letter_word;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{env, fs, thread};
use tempfile::TempDir;
use zksim_recipes::real::RealClient;

pub const CLIENTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/clients");
pub const TICK: Duration = Duration::from_millis(500);
/// Sessions this long outlast any test's stalls on a busy machine.
pub const LONG_TIMEOUT: Duration = Duration::from_secs(60);
const PATIENCE: Duration = Duration::from_secs(120);

/// The jars that `clients/pom.xml` names, unless `ZOOKEEPER_CLASSPATH` names others.
static CLASSPATH: LazyLock<String> = LazyLock::new(|| {
    env::var("ZOOKEEPER_CLASSPATH").unwrap_or_else(|_| {
        let output = Command::new(format!("{CLIENTS}/classpath")).stderr(Stdio::inherit()).output().unwrap();
        assert!(output.status.success(), "this test needs Java and Maven");
        String::from_utf8(output.stdout).unwrap()
    })
});

/// `java` with ZooKeeper and Curator.
pub fn java() -> Command {
    let mut java = Command::new("java");
    java.args(["-cp", &CLASSPATH]);
    java
}

pub struct ZooKeeper {
    pub addresses: Vec<SocketAddr>,
    processes: Vec<Option<Child>>,
    directory: TempDir,
}

impl ZooKeeper {
    /// Starts a standalone server or an ensemble, and waits until every server serves. Containers are never reaped.
    pub fn start(servers: usize) -> Self {
        Self::start_reaping(servers, Duration::from_secs(86_400))
    }

    pub fn start_reaping(servers: usize, reap_interval: Duration) -> Self {
        Self::launch_all(servers, reap_interval, "", "")
    }

    /// A standalone server with more lines in its `zoo.cfg`, and more options for Java.
    pub fn start_with(config: &str, java_options: &str) -> Self {
        Self::launch_all(1, Duration::from_secs(86_400), config, java_options)
    }

    fn launch_all(servers: usize, reap_interval: Duration, more_config: &str, java_options: &str) -> Self {
        let listeners: Vec<_> =
            (0..3 * servers).map(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap()).collect();
        let free: Vec<_> = listeners.into_iter().map(|listener| listener.local_addr().unwrap()).collect();
        let (addresses, peer_ports) = free.split_at(servers);
        let member =
            |(index, ports): (usize, &[SocketAddr])| format!("server.{}={}:{}\n", index + 1, ports[0], ports[1].port());
        let members: String = peer_ports.chunks(2).enumerate().map(member).filter(|_| servers > 1).collect();
        let directory = TempDir::new().unwrap();
        for (index, address) in addresses.iter().enumerate() {
            let data = directory.path().join(index.to_string());
            fs::create_dir(&data).unwrap();
            fs::write(data.join("myid"), (index + 1).to_string()).unwrap();
            // Keys that ZooKeeper does not know become `zookeeper.*` system properties.
            let config = format!(
                "dataDir={}\nclientPortAddress={}\nclientPort={}\ntickTime={}\nmaxSessionTimeout={}\n\
                 initLimit=60\nsyncLimit=20\nmaxClientCnxns=0\nforceSync=no\npreAllocSize=1024\n\
                 admin.enableServer=false\n4lw.commands.whitelist=*\nextendedTypesEnabled=true\n{members}{more_config}",
                data.display(),
                address.ip(),
                address.port(),
                TICK.as_millis(),
                LONG_TIMEOUT.as_millis(),
            );
            fs::write(data.join("zoo.cfg"), config).unwrap();
            let options = format!(
                "-Xmx512m -XX:-UsePerfData -Dznode.container.checkIntervalMs={} {java_options}",
                reap_interval.as_millis()
            );
            fs::write(data.join("options"), options).unwrap();
        }
        let mut zookeeper = Self { addresses: addresses.to_vec(), processes: Vec::new(), directory };
        zookeeper.processes.resize_with(servers, || None);
        (0..servers).for_each(|server| zookeeper.launch(server));
        zookeeper.await_serving();
        zookeeper
    }

    /// The connect string.
    pub fn hosts(&self) -> String {
        self.addresses.iter().map(SocketAddr::to_string).collect::<Vec<_>>().join(",")
    }

    pub async fn connect(&self) -> RealClient {
        RealClient::connect(&self.hosts(), LONG_TIMEOUT).await.unwrap()
    }

    pub fn kill(&mut self, server: usize) {
        if let Some(mut process) = self.processes[server].take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub fn restart(&mut self, server: usize) {
        self.kill(server);
        self.launch(server);
        self.await_serving();
    }

    /// Restarts a standalone server with none of its data.
    pub fn restart_empty(&mut self) {
        self.kill(0);
        fs::remove_dir_all(self.directory.path().join("0/version-2")).unwrap();
        self.restart(0);
    }

    fn launch(&mut self, server: usize) {
        let process = java()
            .args(["@options", "org.apache.zookeeper.server.quorum.QuorumPeerMain", "zoo.cfg"])
            .current_dir(self.directory.path().join(server.to_string()))
            .stdout(Stdio::null())
            .spawn();
        self.processes[server] = Some(process.expect("this test needs Java"));
    }

    fn await_serving(&mut self) {
        for (process, address) in self.processes.iter_mut().zip(&self.addresses) {
            let Some(process) = process else { continue };
            eventually("ZooKeeper serves", || {
                assert_eq!(process.try_wait().unwrap(), None, "ZooKeeper exited");
                four_letter_word(*address, "isro").is_ok_and(|answer| answer == "rw")
            });
        }
    }
}

impl Drop for ZooKeeper {
    fn drop(&mut self) {
        (0..self.processes.len()).for_each(|server| self.kill(server));
    }
}

/// Polls until `condition` holds.
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}
