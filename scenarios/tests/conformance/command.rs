//! `zksim serve` and `zksim compare --zookeeper`, as users run them.

use crate::control::Served;
use crate::raw::{Connection, four_letter_word};
use crate::zookeeper::CLIENTS;
use crate::zookeeper::{LONG_TIMEOUT, ZooKeeper};
use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;
use zksim_models::{Client, CreateMode, Op, Read, Request, Response};
use zksim_recipes::real::RealClient;

const ZKSIM: &str = env!("CARGO_BIN_EXE_zksim");

fn zksim(arguments: &[&str]) -> Output {
    Command::new(ZKSIM).args(arguments).output().unwrap()
}

#[test]
fn serve_prints_a_connect_string_once_every_server_serves() {
    let mut process = Command::new(ZKSIM).args(["serve", "--port", "0"]).stdout(Stdio::piped()).spawn().unwrap();
    let hosts = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let answers: Vec<_> = hosts.split(',').map(|host| four_letter_word(host.parse().unwrap(), "isro").ok()).collect();
    process.kill().and(process.wait()).unwrap();
    assert!(hosts.starts_with("127.0.0.1:"), "{hosts}");
    assert_eq!(answers, [const { Some("rw") }; 3].map(|answer| answer.map(String::from)));
}

#[test]
#[cfg(unix)]
fn serve_strikes_its_clients_with_random_faults_and_draws_that_when_interrupted() {
    let page = tempfile::tempdir().unwrap();
    let page = page.path().join("run.html");
    let mut command = Command::new(ZKSIM);
    command.args("serve --port 0 --tick 50ms --faults --seed 1 --html".split(' ')).arg(&page);
    let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let hosts = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let told = BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
    let (sender, faults) = std::sync::mpsc::channel();
    let reader =
        std::thread::spawn(move || told.for_each(|line| _ = line.contains("FAULT: ").then(|| sender.send(line))));
    let (mut struck, mut errors, mut writes) = (Vec::new(), 0, 0);
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        while struck.len() < 3 || errors == 0 || writes < 20 {
            let Ok(zk) = RealClient::connect(&hosts, Duration::from_millis(500)).await else { continue };
            for _ in 0..20 {
                if zk.create("/mine-", b"", CreateMode::EphemeralSequential).await.is_ok() {
                    writes += 1
                } else {
                    errors += 1
                }
            }
            zk.close().await;
            struck.extend(faults.try_iter());
        }
    });
    assert!(Command::new("kill").args(["-INT", &process.id().to_string()]).status().unwrap().success());
    assert!(process.wait().unwrap().success());
    reader.join().unwrap();
    let page = std::fs::read_to_string(page).unwrap();
    for words in [
        "serve, seed 1",
        "\"client 0\"",
        "sends create /mine-",
        ": create /mine-0",
        struck[0].split_once("FAULT: ").unwrap().1,
    ] {
        assert!(page.contains(words), "the page lacks {words}");
    }
}

#[test]
fn bad_options_exit_2_and_name_the_cause() {
    for (arguments, cause) in [
        (&["serve", "--port", "0", "--servers", "2"][..], "must be 1, 3, 5 or 7"),
        (&["serve", "--port", "0", "--tick", "1ms"], "`tick` must be from"),
        (&["serve", "--port", "0", "--seed", "1"], "--faults"),
        (&["serve", "--port", "0", "--html", "Cargo.toml"], "left as it is"),
        (&["compare", "--zookeeper", "127.0.0.1:port"], "invalid address"),
    ] {
        let output = zksim(arguments);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(cause), "{said}");
    }
}

/// Returns the rows in pairs of simulated and real.
fn compare_under_a_chroot(hosts: &str, address: SocketAddr, options: &[&str]) -> Vec<[Value; 2]> {
    let (mut client, _) = Connection::session(address, LONG_TIMEOUT);
    client.call(Request::Write(Op::create("/app", b"", CreateMode::Persistent))).unwrap();
    let output = zksim(&[&["compare", "--json", "--zookeeper", &format!("{hosts}/app")], options].concat());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    client.call(Request::Sync { path: "/".into() }).unwrap();
    let left = client.call(Request::Read { read: Read::GetChildren, path: "/app".into(), watch: false });
    assert_eq!(left, Ok(Response::Children(Vec::new())));
    let rows: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    let pairs = rows.as_chunks().0.to_vec();
    assert!(
        !pairs.is_empty() && pairs.iter().all(|[ours, real]| ours["source"] == "simulated" && real["source"] == "real")
    );
    pairs
}

fn a_lone_client_costs_the_same(hosts: &str, address: SocketAddr) {
    for [simulated, real] in
        compare_under_a_chroot(hosts, address, &["--clients", "1", "--rounds", "1", "--hold", "1ms"])
    {
        for key in ["lock", "requests_per_acquire", "notifications_per_acquire", "reply_bytes_per_acquire"] {
            assert_eq!(simulated[key], real[key], "{key} of {real}");
        }
    }
}

#[test]
fn compare_counts_the_same_on_serve() {
    let served = Served::start(3);
    a_lone_client_costs_the_same(&served.server.connect_string(), served.address());
}

#[test]
#[ignore = "needs ZooKeeper"]
fn compare_counts_the_same_on_zookeeper() {
    let zookeeper = ZooKeeper::start(1);
    a_lone_client_costs_the_same(&zookeeper.hosts(), zookeeper.addresses[0]);
}

#[test]
#[ignore = "needs ZooKeeper"]
fn the_fair_lock_costs_the_same_under_contention() {
    let zookeeper = ZooKeeper::start(1);
    let options = ["--clients", "50", "--rounds", "1", "--locks", "fair", "--hold", "100ms"];
    for [simulated, real] in compare_under_a_chroot(&zookeeper.hosts(), zookeeper.addresses[0], &options) {
        let ratio =
            simulated["requests_per_acquire"].as_f64().unwrap() / real["requests_per_acquire"].as_f64().unwrap();
        assert!((0.95..1.05).contains(&ratio) && real["out_of_order_grants"] == 0, "{simulated} {real}");
    }
}

/// Runs Python with this build's `zksim` on the PATH, and returns what it printed.
fn python(arguments: &[&str]) -> String {
    let inherited = std::env::var_os("PATH").unwrap();
    let folders = Path::new(ZKSIM).parent().map(Path::to_path_buf).into_iter().chain(std::env::split_paths(&inherited));
    let mut python = Command::new("python3");
    python.arg("-B").args(arguments).env("PATH", std::env::join_paths(folders).unwrap());
    let output = python.output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout).into_owned();
    assert!(output.status.success(), "{said}{}", String::from_utf8_lossy(&output.stderr));
    said
}

#[test]
#[ignore = "needs kazoo"]
fn the_pytest_example_passes() {
    assert!(python(&["-m", "pytest", "-q", "-p", "no:cacheprovider", "examples/kazoo"]).contains("4 passed"));
}

#[test]
#[ignore = "needs kazoo"]
fn kazoos_own_tests_pass() {
    assert!(python(&[&format!("{CLIENTS}/kazoo_suite.py")]).contains("229 passed"));
}
