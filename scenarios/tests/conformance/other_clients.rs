//! Java clients, unmodified, against `serve`.

use crate::control::Served;
use crate::zookeeper::{CLIENTS, ZooKeeper, java};
use std::io::{Seek, Write};

#[test]
#[ignore = "needs Curator"]
fn curators_recipes_work() {
    let served = Served::start(3);
    let output =
        java().current_dir(CLIENTS).args(["CuratorRecipes.java", &served.server.connect_string()]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout).matches("passed ").count(), 10);
}

/// What zkCli.sh prints for a session of commands, without the lines that hold times or addresses, and without the event of connecting,
/// which another thread prints.
fn transcript(hosts: &str) -> Vec<String> {
    let mut commands = tempfile::tempfile().unwrap();
    commands.write_all(include_bytes!("clients/zkcli-commands.txt")).unwrap();
    commands.rewind().unwrap();
    let output =
        java().args(["org.apache.zookeeper.ZooKeeperMain", "-server", hosts]).stdin(commands).output().unwrap();
    let is_stable = |line: &&str| {
        !line.is_empty() && !["time = ", "127.0.0.1", "WATCHER", "SyncConnected"].iter().any(|part| line.contains(part))
    };
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    text.lines().filter(is_stable).map(String::from).collect()
}

#[test]
#[ignore = "needs ZooKeeper"]
fn zkcli_prints_the_same_for_both() {
    let real = transcript(&ZooKeeper::start(1).hosts());
    assert!(real.iter().any(|line| line.contains("Created /app/job-0000000000")), "{real:#?}");
    assert_eq!(transcript(&Served::start(1).server.connect_string()), real);
}
