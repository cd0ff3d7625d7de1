//! Faults by hand, for scripting a race.

use super::Actor;
use crate::{Action, ClientPick, Direction, ServerPick, ServerStatus, SimClient, World, WriteKind};
use std::time::Duration;
use zksim_models::history::{FaultId, ServerId, Traffic};

/// The controls of a simulated ensemble.
#[derive(Clone, Debug)]
pub struct Cluster {
    actor: Actor,
}

/// A fault put in place by hand. It stays until it is lifted or the cluster is healed, even if this is dropped.
#[derive(Clone, Debug)]
pub struct ActiveFault {
    cluster: Cluster,
    id: FaultId,
}

impl ActiveFault {
    /// Ends the fault: held messages flow, a crashed server or client restarts, a paused client runs.
    pub fn lift(self) {
        self.cluster.with_world(|world| world.lift(self.id));
    }

    /// Lets one held message through, and goes on holding the rest.
    pub fn release_one(&self) {
        self.cluster.with_world(|world| world.let_one_pass(self.id));
    }
}

fn pick(zk: &SimClient) -> ClientPick {
    ClientPick::Number(zk.process().0)
}

impl Cluster {
    pub(super) fn new(actor: Actor) -> Self {
        Self { actor }
    }

    fn with_world<T>(&self, act: impl FnOnce(&mut World) -> T) -> T {
        act(&mut self.actor.process().shared.lock().world)
    }

    /// Starts another client process, and waits for its session.
    pub async fn connect(&self) -> SimClient {
        SimClient::new_process(&self.actor.process().shared, |_| true).1.await
    }

    /// As [`Cluster::connect`], trying `server` first.
    pub async fn connect_to(&self, server: ServerId) -> SimClient {
        SimClient::new_process(&self.actor.process().shared, |tried| tried == server).1.await
    }

    /// The server that leads the highest epoch, if any leads.
    pub fn leader(&self) -> Option<ServerId> {
        self.with_world(|world| world.leader())
    }

    /// The servers other than the leader.
    pub fn followers(&self) -> Vec<ServerId> {
        let leader = self.leader();
        (0..self.status().len() as u8).map(ServerId).filter(|server| Some(*server) != leader).collect()
    }

    /// What each server would say about itself.
    pub fn status(&self) -> Vec<ServerStatus> {
        self.with_world(|world| world.status())
    }

    /// What has been sent since the workload started.
    pub fn traffic(&self) -> Traffic {
        self.with_world(|world| world.env.recorder.traffic)
    }

    /// For how long `server` has worked, at the ensemble's [costs](crate::Costs).
    pub fn busy_time(&self, server: ServerId) -> Duration {
        self.with_world(|world| world.env.processors.as_ref().map_or(Duration::ZERO, |it| it.busy(server)))
    }

    /// Lets virtual time pass.
    pub async fn advance(&self, duration: Duration) {
        self.actor.sleep(duration).await;
    }

    /// Puts any fault in place.
    ///
    /// # Panics
    ///
    /// If the action's values are impossible.
    #[track_caller]
    pub fn inject(&self, action: Action) -> ActiveFault {
        if let Err(error) = action.validate() {
            panic!("this fault cannot be injected: {error}");
        }
        let id = self.with_world(|world| {
            let id = world.inject(&action);
            if action.is_instant() {
                world.lift(id);
            }
            id
        });
        ActiveFault { cluster: self.clone(), id }
    }

    /// Lifts every fault.
    pub fn heal(&self) {
        self.with_world(World::heal);
    }

    /// Cuts `servers` off from the other servers. Clients still reach them.
    pub fn partition(&self, servers: &[ServerId]) -> ActiveFault {
        let servers = servers.iter().map(|server| ServerPick::Number(server.0)).collect();
        self.inject(Action::Partition { servers, direction: Direction::Both })
    }

    /// Kills a server.
    pub fn crash(&self, server: ServerId) -> ActiveFault {
        self.inject(Action::Crash { server: ServerPick::Number(server.0) })
    }

    /// Cuts a client off from every server.
    pub fn cut_off(&self, zk: &SimClient) -> ActiveFault {
        self.inject(Action::CutOff { client: pick(zk), direction: Direction::Both })
    }

    /// Holds what a client sends.
    pub fn hold_requests(&self, zk: &SimClient) -> ActiveFault {
        self.inject(Action::CutOff { client: pick(zk), direction: Direction::Outbound })
    }

    /// Holds the replies and events on their way to a client.
    pub fn hold_replies(&self, zk: &SimClient) -> ActiveFault {
        self.inject(Action::CutOff { client: pick(zk), direction: Direction::Inbound })
    }

    /// Lets the client's next write be applied, and loses its reply.
    pub fn lose_reply(&self, zk: &SimClient) {
        self.inject(Action::LostReply { client: pick(zk), write: WriteKind::Any });
    }

    /// Resets a client's connection.
    pub fn reset(&self, zk: &SimClient) {
        self.inject(Action::Reset { client: pick(zk) });
    }

    /// Has the leader end a client's session at once.
    pub fn expire(&self, zk: &SimClient) {
        self.inject(Action::Expiry { client: pick(zk) });
    }

    /// Stops a client's process: its connection, its timers and the tasks that it spawned.
    pub fn pause(&self, zk: &SimClient) -> ActiveFault {
        self.inject(Action::Pause { client: pick(zk) })
    }

    /// Kills a client's process. Its session is left to expire.
    pub fn crash_client(&self, zk: &SimClient) -> ActiveFault {
        self.inject(Action::ClientCrash { client: pick(zk) })
    }
}
