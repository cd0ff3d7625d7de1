//! The control channel of `serve`.

use crate::failover::Ensemble;
use crate::raw::{Connection, four_letter_word};
use crate::zookeeper::{LONG_TIMEOUT, TICK, eventually};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use zksim_models::*;
use zksim_sim::{
    ClusterConfig,
    serve::{Options, Server},
};

pub struct Served {
    pub server: Server,
    channel: BufReader<TcpStream>,
    crashes: Vec<Value>,
}

impl Served {
    /// With the settings of the real servers in these tests.
    pub fn start(servers: usize) -> Self {
        let never = std::time::Duration::from_secs(86_400);
        Self::with(ClusterConfig { servers, tick: TICK, reap_interval: never, ..Server::default_config() })
    }

    pub fn with(config: ClusterConfig) -> Self {
        let crashes = vec![Value::Null; config.servers];
        let server = Server::start(config, 0).unwrap();
        Self { channel: BufReader::new(TcpStream::connect(server.addresses()[0]).unwrap()), server, crashes }
    }

    pub fn address(&self) -> SocketAddr {
        self.server.addresses()[0]
    }

    fn send_line(&mut self, line: &str) -> Value {
        self.channel.get_mut().write_all(format!("{line}\n").as_bytes()).unwrap();
        let mut answer = String::new();
        self.channel.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).unwrap()
    }

    fn control(&mut self, command: Value) -> Value {
        let answer = self.send_line(&command.to_string());
        assert_eq!(answer.get("error"), None, "{command}");
        answer
    }

    fn inject(&mut self, fault: Value, session: Option<SessionId>) -> Value {
        self.control(json!({ "do": "inject", "fault": fault, "session": session.map(|id| id.to_string()) }))
    }

    fn lift(&mut self, fault: &Value) -> bool {
        self.control(json!({ "do": "lift", "id": fault["id"] }))["fired"] == true
    }

    fn modes(&mut self) -> Vec<Value> {
        let status = self.control(json!({ "do": "status" }));
        status["servers"].as_array().unwrap().iter().map(|server| server["mode"].clone()).collect()
    }
}

impl Ensemble for Served {
    fn addresses(&self) -> Vec<SocketAddr> {
        self.server.addresses().to_vec()
    }

    fn kill(&mut self, server: usize) {
        self.crashes[server] = self.inject(json!({ "kind": "crash", "server": server }), None);
    }

    fn restart(&mut self, server: usize) {
        let crash = self.crashes[server].take();
        assert!(self.lift(&crash));
        eventually("every running server serves", || !self.modes().contains(&json!("looking")));
    }
}

fn create(path: &str) -> Request {
    Request::Write(Op::create(path, b"", CreateMode::Ephemeral))
}

#[test]
fn a_fault_strikes_only_the_session_that_it_names() {
    let mut served = Served::start(3);
    let (mut other, _) = Connection::session(served.address(), LONG_TIMEOUT);
    let mut victims =
        (0..4).map(|_| Connection::session(served.address(), LONG_TIMEOUT)).collect::<Vec<_>>().into_iter();

    let (mut victim, welcome) = victims.next().unwrap();
    let trap = served.inject(json!({ "kind": "lost-reply", "write": "create" }), Some(welcome.session));
    other.call(create("/other")).unwrap();
    victim.call(Request::Write(Op::set_data("/other", b"", None))).unwrap();
    assert_eq!(victim.call(create("/lost")), Err(Error::ConnectionLoss));
    assert_eq!(other.call(create("/lost")), Err(Error::NodeExists));
    assert!(served.lift(&trap));

    let (mut victim, welcome) = victims.next().unwrap();
    victim.call(create("/expired")).unwrap();
    assert_eq!(served.inject(json!({ "kind": "expiry" }), Some(welcome.session)), json!({ "fired": true }));
    assert_eq!(victim.read_frame(), None);
    other.call(create("/expired")).unwrap();

    let (mut victim, welcome) = victims.next().unwrap();
    let cut = served.inject(json!({ "kind": "cut-off" }), Some(welcome.session));
    victim.send(&create("/held"));
    (0..20).for_each(|_| _ = other.call(Request::Sync { path: "/".into() }).unwrap());
    other.call(create("/held")).unwrap();
    assert!(served.lift(&cut));
    assert!(format!("{:?}", victim.receive(&create("/held"))).contains("NodeExists"));

    let (mut victim, welcome) = victims.next().unwrap();
    served.inject(json!({ "kind": "reset" }), Some(welcome.session));
    assert_eq!((victim.read_frame(), other.call(Request::Ping)), (None, Ok(Response::Done)));
    served.inject(json!({ "kind": "reset" }), None);
    assert_eq!(other.read_frame(), None);
}

#[test]
fn a_client_that_opens_a_new_session_keeps_its_lane_unless_a_fault_is_on_that() {
    let options = Options { records: true, ..Options::default() };
    let server = Server::start_with(Server::default_config(), 0, options).unwrap();
    let channel = BufReader::new(TcpStream::connect(server.addresses()[0]).unwrap());
    let mut served = Served { server, channel, crashes: Vec::new() };
    let mut sessions = Vec::new();
    for round in 0..4 {
        let (mut client, welcome) = Connection::session(served.address(), LONG_TIMEOUT);
        client.call(create("/mine")).unwrap();
        if round == 2 {
            served.inject(json!({ "kind": "lost-reply" }), Some(welcome.session));
        }
        served.inject(json!({ "kind": "expiry" }), Some(welcome.session));
        assert_eq!(client.read_frame(), None);
        sessions.push(welcome.session);
    }
    let (history, _) = served.server.stop().unwrap();
    assert_eq!(sessions.iter().map(|session| history.session_owners()[session].0).collect::<Vec<_>>(), [0, 0, 0, 1]);
}

#[test]
fn a_partitioned_host_stops_serving_until_it_is_healed() {
    let mut served = Served::with(ClusterConfig { sync_limit: 1, tick: TICK, ..Server::default_config() });
    let (mut client, welcome) = Connection::session(served.addresses()[1], LONG_TIMEOUT);
    served.inject(json!({ "kind": "partition", "servers": ["host"] }), Some(welcome.session));
    assert_eq!(client.call(create("/stalled")), Err(Error::ConnectionLoss));
    assert_eq!(served.modes(), ["follower", "looking", "leader"]);
    served.control(json!({ "do": "heal" }));
    eventually("it follows again", || served.modes() == ["follower", "follower", "leader"]);

    served.kill(1);
    assert_eq!(served.modes()[1], "down");
    assert_eq!(four_letter_word(served.addresses()[1], "ruok").unwrap(), "");
}

#[test]
fn a_bad_command_is_refused_with_its_cause() {
    let mut served = Served::start(3);
    for (line, cause) in [
        (r#"{"do": "heal""#, "EOF while parsing"),
        (r#"{"do": "dance"}"#, "unknown variant `dance`"),
        (r#"{"do": "heal", "id": 1}"#, "unknown field `id`"),
        (r#"{"do": "lift", "id": 7}"#, "no fault with id 7"),
        (r#"{"do": "inject", "fault": {"kind": "flood"}}"#, "unknown variant `flood`"),
        (r#"{"do": "inject", "fault": {"kind": "pause"}}"#, "a client's process"),
        (r#"{"do": "inject", "fault": {"kind": "expiry"}}"#, "needs `session`"),
        (r#"{"do": "inject", "fault": {"kind": "expiry"}, "session": 5}"#, "session 0x5"),
        (r#"{"do": "inject", "fault": {"kind": "expiry"}, "session": "5"}"#, "hexadecimal"),
        (r#"{"do": "inject", "fault": {"kind": "reset", "client": 1}}"#, "with `session`"),
        (r#"{"do": "inject", "fault": {"kind": "crash", "server": "host"}}"#, "needs `session`"),
        (r#"{"do": "inject", "fault": {"kind": "crash", "server": 3}}"#, "no server with that number"),
        (r#"{"do": "inject", "fault": {"kind": "latency-spike", "by": "0s"}}"#, "`by` must be above zero"),
        (&"{".repeat(5000), "shorter than 4096"),
    ] {
        let answer = served.send_line(line);
        assert!(answer["error"].as_str().is_some_and(|error| error.contains(cause)), "{line}: {answer}");
    }
}
