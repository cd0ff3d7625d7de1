//! Measures a lock on a real ensemble, with the same code as in simulation.

use super::contender::Harness;
use super::relay::{Arrival, Meter};
use super::{CompareError, Comparison, LockKind, Measurement, SESSION_TIMEOUT, relay};
use crate::families::lock::LockNote;
use crate::workload::LOCK_PATH;
use std::{
    cell::{Cell, RefCell},
    error::Error,
    rc::Rc,
    time::{Duration, Instant},
};
use tokio::{
    sync::Barrier,
    task::{JoinSet, LocalSet},
};
use zksim_models::history::{ClientId, Traffic};
use zksim_models::{Client, CreateMode, NodePath, Op};
use zksim_recipes::real::RealClient;
use zksim_reports::{Source, Turn};

/// How long to look for a server at first.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

type Outcome<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// What the contenders of one run share.
struct Field {
    start: Barrier,
    turns: RefCell<Vec<Turn>>,
}

struct Contender {
    id: ClientId,
    field: Rc<Field>,
    meter: Rc<Meter>,
    asked_at: Cell<Instant>,
}

impl Harness for Contender {
    async fn gather(&self) {
        self.field.start.wait().await;
        self.meter.traffic.take();
    }

    fn note(&self, note: LockNote) {
        match (note, self.meter.arrival.take()) {
            (LockNote::Requested(_), _) => self.asked_at.set(Instant::now()),
            (LockNote::Granted(..), arrival) => {
                // If the reply to its create was lost, it counts as having come last.
                let arrival = if let Arrival::At(zxid) = arrival { zxid.0 as u64 } else { u64::MAX };
                self.field.turns.borrow_mut().push(Turn {
                    client: self.id,
                    arrival,
                    wait: self.asked_at.get().elapsed(),
                });
            }
            _ => {}
        }
    }

    async fn work(&self, time: Duration) {
        tokio::time::sleep(time).await;
    }
}

impl Comparison {
    /// As [`Comparison::run`], with each measurement followed by the same on the real ensemble at `hosts`.
    ///
    /// Each works under a fresh path, and removes it. If this process is killed, the ensemble reaps that path.
    pub fn run_beside(&self, hosts: &str) -> Result<Vec<Measurement>, CompareError> {
        self.validate()?;
        let failed = |source| CompareError::ZooKeeper { hosts: hosts.into(), source };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        LocalSet::new().block_on(&runtime.map_err(|error| failed(error.into()))?, async {
            let probe = RealClient::connect(hosts, CONNECT_TIMEOUT).await.map_err(|error| failed(error.into()))?;
            probe.close().await;
            let mut rows = Vec::new();
            for (simulated, (lock, clients)) in self.run()?.into_iter().zip(self.runs()) {
                let real = self.measure(lock, clients, hosts).await.map_err(failed)?;
                rows.extend([simulated, real]);
            }
            Ok(rows)
        })
    }

    async fn measure(&self, lock: LockKind, clients: usize, hosts: &str) -> Outcome<Measurement> {
        let owner = RealClient::connect(hosts, SESSION_TIMEOUT).await?;
        let root = format!("/zksim-compare-{:016x}", owner.random());
        let path = NodePath::from(format!("{root}{LOCK_PATH}"));
        let made = owner.multi([&*root, &*path].map(|path| Op::create(path, b"", CreateMode::Container)).into()).await;
        let outcome = async {
            made.map_err(|error| format!("cannot create {root}: {error}"))?;
            let measured = self.contest(lock, clients, hosts, &path).await;
            remove(&owner, root.as_str().into()).await.map_err(|error| format!("cannot remove {root}: {error}"))?;
            measured
        };
        let outcome = outcome.await;
        owner.close().await;
        outcome
    }

    async fn contest(&self, lock: LockKind, clients: usize, hosts: &str, path: &NodePath) -> Outcome<Measurement> {
        let (servers, chroot) = hosts.split_at(hosts.find('/').unwrap_or(hosts.len()));
        let has_port = |server: &str| server.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
        let with_port = |server: &str| if has_port(server) { server.into() } else { format!("{server}:2181") };
        let mut servers: Vec<_> = servers.split(',').map(with_port).collect();
        let prefix = format!("{}{}", chroot.trim_end_matches('/'), path.parent());
        let field = Rc::new(Field { start: Barrier::new(clients), turns: RefCell::default() });
        let (mut relays, mut contenders, mut sessions) = (JoinSet::new(), JoinSet::new(), Vec::new());

        let contest = async {
            for id in (0..clients as u32).map(ClientId) {
                let meter = Rc::new(Meter {
                    prefix: prefix.clone(),
                    traffic: Cell::default(),
                    arrival: Cell::default(),
                    login: Cell::default(),
                });
                servers.rotate_left(1);
                let (address, relay) = relay::listen(servers.clone(), meter.clone()).await?;
                relays.spawn_local(relay);
                let zk = RealClient::connect(&format!("{address}{chroot}"), SESSION_TIMEOUT).await.map_err(|error| {
                    format!("{id} got no session ({error}); a server admits 60 from one address unless `maxClientCnxns` says more")
                })?;
                sessions.push((zk.clone(), meter.clone()));
                zk.sync(path).await?;
                let contender = Contender { id, field: field.clone(), meter, asked_at: Cell::new(Instant::now()) };
                let (comparison, path) = (self.clone(), path.clone());
                contenders.spawn_local(async move { comparison.contend(lock, &zk, &path, &contender).await });
            }
            while let Some(done) = contenders.join_next().await {
                done??;
            }
            Outcome::Ok(sessions.iter().map(|(_, meter)| meter.traffic.get()).fold(Traffic::default(), add))
        };
        let traffic = contest.await;
        contenders.shutdown().await;
        for closed in sessions.iter().map(|(zk, _)| zk.close()).collect::<Vec<_>>() {
            closed.await;
        }
        let traffic = traffic?;
        let measured = Measurement::new(lock.to_string(), lock as usize, &field.turns.borrow(), traffic);
        Ok(Measurement { source: Source::Real, server_messages_per_acquire: None, ..measured })
    }
}

fn add(sum: Traffic, more: Traffic) -> Traffic {
    Traffic {
        requests: sum.requests + more.requests,
        notifications: sum.notifications + more.notifications,
        reply_bytes: sum.reply_bytes + more.reply_bytes,
        ..sum
    }
}

/// Deletes a subtree, of which the ensemble may already have reaped any part.
async fn remove(zk: &RealClient, path: NodePath) -> zksim_models::Result<()> {
    let removal = async {
        zk.sync(&path).await?;
        for child in zk.list_children(&path).await? {
            Box::pin(remove(zk, path.child(&child))).await?;
        }
        zk.delete(&path, None).await
    };
    removal.await.or_else(|error| if error == zksim_models::Error::NoNode { Ok(()) } else { Err(error) })
}
