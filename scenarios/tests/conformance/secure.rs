//! TLS and SASL, with a certificate and a JAAS file that the test makes.

use crate::{production::reset, zookeeper::ZooKeeper};
use std::{
    fs,
    io::{BufRead, BufReader},
    net::TcpListener,
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};
use tempfile::TempDir;
use zksim_models::{Acl, Client, CreateMode::Persistent, Error, EventType, Permissions};
use zksim_recipes::real::{ConnectError, Options, RealClient, SaslOptions, TlsOptions};

const TIMEOUT: Duration = Duration::from_secs(10);

fn run(directory: &TempDir, command: &str) {
    let output = Command::new("sh").args(["-c", command]).current_dir(directory.path()).output().unwrap();
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
}

/// A directory with `ca.pem`, and `server.pem` that holds a key and a certificate for 127.0.0.1.
fn certificates() -> TempDir {
    let (directory, new) = (TempDir::new().unwrap(), "openssl req -x509 -newkey rsa:2048 -nodes -days 2");
    run(&directory, &format!("{new} -subj /CN=ca -keyout ca.key -out ca.pem"));
    let extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    run(
        &directory,
        &format!("{new} -subj /CN=server -CA ca.pem -CAkey ca.key {extensions} -keyout key -out certificate"),
    );
    run(&directory, "cat key certificate > server.pem");
    directory
}

/// A server, and the address of its TLS port.
fn with_tls(files: &TempDir) -> (ZooKeeper, String) {
    let (address, files) = (TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap(), files.path().display());
    let config = format!(
        "secureClientPortAddress=127.0.0.1\nsecureClientPort={}\nssl.clientAuth=none\n\
         serverCnxnFactory=org.apache.zookeeper.server.NettyServerCnxnFactory\n\
         ssl.keyStore.location={files}/server.pem\nssl.trustStore.location={files}/ca.pem\n",
        address.port()
    );
    (ZooKeeper::start_with(&config, ""), address.to_string())
}

fn trusting(files: &TempDir, timeout: Duration) -> Options {
    let ca = fs::read_to_string(files.path().join("ca.pem")).unwrap();
    Options::new(timeout).with_tls(TlsOptions::new().with_pem_ca(&ca).unwrap())
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn tls_never_falls_back() {
    let (files, brief) = (certificates(), Duration::from_secs(2));
    let (zookeeper, secure) = with_tls(&files);
    let client = RealClient::connect_with(trusting(&files, 3 * TIMEOUT), &secure).await.unwrap();
    reset(&client).await;
    client.new_session().await.unwrap().sync("/").await.unwrap();
    let refusal = async |options, hosts: &str| RealClient::connect_with(options, hosts).await.unwrap_err();
    assert_eq!(refusal(trusting(&files, brief), &zookeeper.hosts()).await, ConnectError::Timeout);
    assert_eq!(refusal(trusting(&certificates(), brief), &secure).await, ConnectError::Timeout);
    let clear = format!("{secure},tcp://{}", zookeeper.hosts());
    assert!(matches!(refusal(trusting(&files, brief), &clear).await, ConnectError::BadArguments(_)));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn sasl_outlasts_a_reconnect_and_never_falls_back() {
    let files = TempDir::new().unwrap();
    let jaas = files.path().join("jaas.conf");
    fs::write(&jaas, r#"Server { org.apache.zookeeper.server.auth.DigestLoginModule required user_app="secret"; };"#)
        .unwrap();
    let zookeeper = ZooKeeper::start_with(
        "authProvider.1=org.apache.zookeeper.server.auth.SASLAuthenticationProvider\nsessionRequireClientSASLAuth=true\n",
        // Its FIPS mode is on by default, and forbids DIGEST-MD5.
        &format!("-Dzookeeper.fips-mode=false -Djava.security.auth.login.config={}", jaas.display()),
    );
    let connect = async |zookeeper: &ZooKeeper, password| {
        let options = Options::new(TIMEOUT)
            .with_sasl(SaslOptions::digest_md5("app", password))
            .with_login("digest", b"other:login");
        RealClient::connect_with(options, &zookeeper.hosts()).await
    };
    let client = connect(&zookeeper, "secret").await.unwrap();
    let (_, watcher) = client.check_and_watch_stat("/mine").await.unwrap();
    reset(&client).await;
    client
        .create_with_acls("/mine", b"", Persistent, vec![Acl::new(Permissions::ALL, "sasl", "app")].into())
        .await
        .unwrap();
    assert_eq!(watcher.await.event_type, EventType::NodeCreated);
    client.new_session().await.unwrap().get_data("/mine").await.unwrap();
    assert_eq!(connect(&zookeeper, "wrong").await.unwrap_err(), ConnectError::AuthFailed);
    assert_eq!(connect(&ZooKeeper::start(1), "secret").await.unwrap_err(), ConnectError::AuthFailed);
}

struct Example(Child);

impl Example {
    fn signal(&self, name: &str) {
        assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", self.0.id())]).status().unwrap().success());
    }
}

impl Drop for Example {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs ZooKeeper"]
async fn the_example_writes_through_a_restart_and_an_expiry() {
    let files = certificates();
    let (mut zookeeper, secure) = with_tls(&files);
    let (admin, stranger) = (zookeeper.connect().await, zookeeper.connect().await);
    admin.auth("digest", b"app:secret").await.unwrap();
    for path in ["/app", "/app/stamp"] {
        admin
            .create_with_acls(path, b"", Persistent, vec![Acl::new(Permissions::ALL, "auth", "")].into())
            .await
            .unwrap();
    }
    // Built by `cargo build --example fenced_write --features tls`.
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_zksim")).with_file_name("examples/fenced_write");
    let mut command = Command::new(program);
    command.arg(&secure).arg(files.path().join("ca.pem")).arg("app:secret").stdout(Stdio::piped());
    let mut example = Example(command.spawn().expect("the example is built"));
    let ((send, tokens), output) = (mpsc::channel(), BufReader::new(example.0.stdout.take().unwrap()));
    thread::spawn(move || {
        output.lines().try_for_each(|line| send.send(line.unwrap().rsplit(' ').next().unwrap().parse::<i64>().unwrap()))
    });
    let token_above = |last| {
        let mut written = std::iter::repeat_with(|| tokens.recv_timeout(6 * TIMEOUT).expect("the example writes"));
        written.find(|token| *token > last).unwrap()
    };
    let holder = async || {
        admin.connected().await.unwrap();
        let name = &admin.list_children("/app/lock").await.unwrap()[0];
        admin.check_and_watch_stat(&format!("/app/lock/{name}")).await.unwrap()
    };

    let first = token_above(0);
    assert_eq!(stranger.list_children("/app/lock").await, Err(Error::NoAuth));
    let session = holder().await.0.unwrap().ephemeral_owner;
    zookeeper.restart(0);
    let second = token_above(first);
    let (node, deleted) = holder().await;
    assert_eq!(node.unwrap().ephemeral_owner, session);
    example.signal("STOP");
    assert_eq!(deleted.await.event_type, EventType::NodeDeleted);
    example.signal("CONT");
    let third = token_above(second);
    assert_ne!(holder().await.0.unwrap().ephemeral_owner, session);
    assert_eq!(admin.get_data("/app/stamp").await.unwrap().0, third.to_string().as_bytes());
}
