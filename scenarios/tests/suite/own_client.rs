//! A client that is not `SimClient` gets the same workload, faults, checkers and stories.

use crate::doubles::{SECOND, campaign, failure};
use futures_lite::FutureExt;
use std::{
    sync::{Arc, Mutex},
    time::Duration,
};
use zksim::{
    Action, ClientPick, CreateMode, Engine, Fallible, Fault, FaultKind, LockRecipe, Moment, Property, Scenario,
    Verdict,
    history::{EventKind, ServerId},
    recipes::Signal,
    sim::{
        Link, Process, Recording,
        protocol::{Handshake, ToClient, ToServer, Welcome},
    },
    zk::{Error, Op, Read, Request, Response, Result, SessionId, SessionState, Xid, Zxid},
};

const TIMEOUT: Duration = Duration::from_secs(6);

/// A client that makes one call at a time, and replaces an expired session by itself.
#[derive(Clone, Default)]
struct Wire {
    state: Arc<Mutex<State>>,
    asked: Signal,
    news: Signal,
}

#[derive(Default)]
struct State {
    connection: Option<Connection>,
    request: Option<Request>,
    reply: Option<Result<Response>>,
}

/// A session, and a number that each of its connections has alone.
type Connection = (SessionId, usize);

async fn within<T>(timer: impl Future<Output = ()>, wait: impl Future<Output = T>) -> Option<T> {
    async { Some(wait.await) }
        .or(async {
            timer.await;
            None
        })
        .await
}

impl Wire {
    fn change(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock().unwrap());
        self.news.raise();
    }

    async fn until<T>(&self, look: impl Fn(&mut State) -> Option<T>) -> T {
        loop {
            let seen = self.news.count();
            if let Some(found) = look(&mut self.state.lock().unwrap()) {
                return found;
            }
            self.news.raised(seen + 1).await;
        }
    }

    async fn call(&self, on: Connection, request: Request) -> Result<Response> {
        self.change(|state| (state.request, state.reply) = ((state.connection == Some(on)).then_some(request), None));
        self.asked.raise();
        self.until(
            |state| if state.connection == Some(on) { state.reply.take() } else { Some(Err(Error::ConnectionLoss)) },
        )
        .await
    }

    async fn run(mut self, process: Process) {
        let (mut handshake, mut xid) =
            (Handshake { last_zxid_seen: Zxid(0), timeout: TIMEOUT, resume: None, allows_read_only: false }, 0);
        let servers = process.servers();
        for number in process.random() as usize % servers.len().. {
            let mut link = process.connect(servers[number % servers.len()]);
            link.send(ToServer::Handshake(handshake));
            match within(process.sleep(TIMEOUT / 3), link.receive()).await.flatten() {
                Some(ToClient::Welcome(Some(welcome))) => {
                    handshake.resume = Some((welcome.session, welcome.password));
                    self.change(|state| state.connection = Some((welcome.session, number)));
                    self.talk(&process, &mut link, welcome, &mut handshake.last_zxid_seen, &mut xid).await;
                    self.change(|state| *state = State::default());
                }
                Some(_) => handshake.resume = None,
                None => {}
            }
            drop(link);
            process.sleep(SECOND / 4).await;
        }
    }

    async fn talk(&mut self, process: &Process, link: &mut Link, welcome: Welcome, seen: &mut Zxid, xid: &mut i32) {
        loop {
            let request = self.state.lock().unwrap().request.take();
            match request {
                Some(request) => {
                    *xid += 1;
                    link.send(ToServer::Request(Xid(*xid), request));
                }
                None => match within(
                    process.heartbeat(welcome.timeout / 3),
                    async {
                        self.asked.wait().await;
                        Some(())
                    }
                    .or(async { link.receive().await.and(None) }),
                )
                .await
                {
                    Some(Some(())) => continue,
                    Some(None) => return,
                    None => link.send(ToServer::Request(Xid::PING, Request::Ping)),
                },
            }
            let Some(Some(ToClient::Reply(answers, zxid, result))) =
                within(process.heartbeat(welcome.timeout / 3), link.receive()).await
            else {
                return;
            };
            *seen = zxid;
            if answers != Xid::PING {
                self.change(|state| state.reply = Some(result));
            }
        }
    }
}

/// One ephemeral node, which waiters poll for.
struct WireLock {
    wire: Wire,
    process: Process,
    checks_owner: bool,
}

impl WireLock {
    async fn is_mine(&self, on: Connection) -> Result<bool> {
        // A transaction makes the read after it current.
        self.wire.call(on, Request::Multi(vec![Op::check("/", None)])).await?;
        let found =
            self.wire.call(on, Request::Read { read: Read::Exists, path: "/lock".into(), watch: false }).await?;
        Ok(matches!(found, Response::Stat(stat) if stat.ephemeral_owner == Some(on.0)))
    }
}

impl LockRecipe for WireLock {
    type Guard = Connection;

    async fn acquire(&self) -> Fallible<Connection> {
        loop {
            let on = self.wire.until(|state| state.connection).await;
            match self.wire.call(on, Request::Write(Op::create("/lock", b"", CreateMode::Ephemeral))).await {
                Ok(_) => return Ok(on),
                Err(Error::NodeExists) if self.checks_owner && self.is_mine(on).await == Ok(true) => return Ok(on),
                Err(_) => self.process.sleep(SECOND / 2).await,
            }
        }
    }

    async fn lost(&self, on: &Connection) {
        self.wire.until(|state| (state.connection != Some(*on)).then_some(())).await;
    }

    async fn release(&self, _: Connection) -> Fallible {
        loop {
            let on = self.wire.until(|state| state.connection).await;
            match self.is_mine(on).await {
                Ok(false) => return Ok(()),
                Ok(true) if self.wire.call(on, Request::Write(Op::delete("/lock", None))).await.is_ok() => {
                    return Ok(());
                }
                _ => {}
            }
        }
    }
}

fn wire_lock(checks_owner: bool) -> Scenario {
    let open = move |zk, _: &str| {
        let (wire, process) = (Wire::default(), Process::of(&zk));
        process.spawn(wire.clone().run(process.clone()));
        WireLock { wire, process, checks_owner }
    };
    Scenario::lock(open).with_own_client().with(|it| it.cluster.session_timeout = Some(TIMEOUT))
}

#[test]
fn every_kind_of_fault_strikes_it_and_its_sound_lock_passes() {
    for &engine in Engine::AVAILABLE {
        let coverage = wire_lock(true).on(engine).check_seeds(300).coverage;
        assert!(FaultKind::defaults().all(|kind| coverage.faults_fired.contains_key(&kind)), "{coverage:?}");
        assert!(coverage.judged[&Property::MutualExclusion] > 300 && !coverage.stale_holds.is_empty(), "{coverage:?}");
    }
}

#[test]
fn its_bug_is_told_with_its_calls_and_the_owner_of_its_node() {
    let found = failure(&wire_lock(false), 300);
    assert!(found.summary.contains("keeps sending create /lock, which it owns itself"), "{found}");
    assert!(
        found.faults == 1 && found.story.iter().any(|line| line.contains("create /lock -> ConnectionLoss")),
        "{found}"
    );
}

#[test]
fn it_keeps_its_identity_across_sessions_and_restarts_and_its_pings_let_the_run_rest() {
    let client = ClientPick::Number(0);
    let plan = [
        Fault::on(Moment::Granted, 1, Action::Expiry { client }, SECOND),
        Fault::on(Moment::Granted, 2, Action::ClientCrash { client }, SECOND),
    ];
    let scenario = wire_lock(true).clients(1).scripted_faults(plan);
    let history = scenario.replay(&scenario.case(0), Recording::Calls).unwrap().history;
    assert_eq!((history.clients, history.session_owners().len(), &history.idle_faults[..]), (1, 3, &[][..]));
    assert!(history.events.last().is_some_and(|last| last.at.0 < 30_000_000), "it waited for its patience to run out");
    assert!(history.events.iter().any(|event| matches!(event.kind, EventKind::Return { .. })));
}

#[test]
fn a_link_to_a_server_that_is_down_closes() {
    let script = Scenario::script(async |actor| {
        let crash = actor.cluster().crash(ServerId(0));
        let mut link = actor.process().connect(ServerId(0));
        link.send(ToServer::Handshake(Handshake {
            last_zxid_seen: Zxid(0),
            timeout: TIMEOUT,
            resume: None,
            allows_read_only: false,
        }));
        assert_eq!((link.receive().await, link.receive().await), (None, None));
        crash.lift();
        Ok(())
    });
    assert_eq!(campaign(&script.with_own_client(), 5).verdict(), Verdict::Pass);
}

#[test]
fn a_session_that_ends_before_its_welcome_is_given_up_once_it_is_replaced() {
    let script = Scenario::script(async |actor| {
        for _ in 0..2 {
            let mut link = actor.process().connect(ServerId(0));
            link.send(ToServer::Handshake(Handshake {
                last_zxid_seen: Zxid(0),
                timeout: TIMEOUT,
                resume: None,
                allows_read_only: false,
            }));
            link.receive().await;
        }
        Ok(())
    });
    let pause = Fault::at(Duration::from_micros(100), Action::Pause { client: ClientPick::Number(0) }, 3 * TIMEOUT);
    let scenario = script.with_own_client().scripted_faults([pause]);
    let history = scenario.replay(&scenario.case(0), Recording::Calls).unwrap().history;
    let is_closed = |kind: &EventKind| matches!(kind, EventKind::Session { state: SessionState::Closed, .. });
    assert_eq!(history.events.iter().filter(|event| is_closed(&event.kind)).count(), 1);
}
