//! porcupine-rs, which knows nothing of the simulator, judges what clients saw under faults.

use crate::broken;
use porcupine_rs::{Model, Operation, check_operations};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use std::time::Duration;
use zksim_models::{
    Client, CreateMode, Error, Map, Op, Request, Response, Result,
    history::{EventKind, History},
    sequence_number,
};
use zksim_sim::{Action, Actor, ActorError, Cast, ClientPick, Direction, Fault, Recording, Rng, RunConfig, ServerPick};

const SEEDS: u64 = 400;

/// The root node: its version, and how many children it has besides `/zookeeper`.
#[derive(Clone)]
struct Root;

impl Model for Root {
    type State = (i32, u64);
    /// A request, and its result if the client learnt it.
    type Op = (Request, Option<Result<Response>>);
    type Metadata = ();

    fn init() -> Self::State {
        (0, 0)
    }

    fn step(&(version, children): &Self::State, (request, result): &Self::Op) -> (bool, Self::State) {
        let (is_refused, after) = match request {
            Request::Write(Op::Create { .. }) => (false, (version, children + 1)),
            Request::Write(Op::SetData { version: Some(expected), .. }) if *expected != version => {
                (true, (version, children))
            }
            Request::Write(_) => (false, (version + 1, children)),
            _ => (false, (version, children)),
        };
        let fits = match result {
            None => true,
            Some(Ok(Response::Created(path, _))) => sequence_number(path) == Some(children),
            Some(Ok(Response::Stat(stat))) => !is_refused && (stat.version, stat.num_children as u64 - 1) == after,
            Some(result) => is_refused && *result == Err(Error::BadVersion),
        };
        (fits, after)
    }
}

async fn write_and_read(actor: Actor) -> Result<(), ActorError> {
    let (mut zk, mut version) = (actor.zk().clone(), 0);
    for _ in 0..25 {
        let seen = match actor.random_below(4) {
            0 => zk.create("/n-", b"", CreateMode::PersistentSequential).await.map(|_| None),
            1 => zk.set_data("/", b"", None).await.map(Some),
            2 => zk.set_data("/", b"", Some(version)).await.map(Some),
            _ => zk.check_stat("/").await,
        };
        version = seen.ok().flatten().map_or(version, |stat| stat.version);
        if zk.connected().await.is_err() {
            zk = zk.new_session().await?;
        }
        actor.sleep_up_to(Duration::from_millis(60)).await;
    }
    Ok(())
}

fn fault(rng: &mut Rng) -> Fault {
    use {Direction::*, ServerPick::*};
    let (server, direction) =
        (*[Leader, Follower].choose(rng).unwrap(), *[Both, Inbound, Outbound].choose(rng).unwrap());
    let client = ClientPick::Number(rng.random_range(0..4));
    let actions = [
        Action::Crash { server },
        Action::Crash { server: All },
        Action::Partition { servers: vec![server], direction },
        Action::Lag { server: Follower, by: Duration::from_millis(200) },
        Action::CutOff { client, direction },
        Action::LostReply { client, write: Default::default() },
        Action::Expiry { client },
    ];
    let [at, lasts] = [2500, 2000].map(|most| Duration::from_millis(rng.random_range(1..most)));
    Fault::at(at, actions.choose(rng).unwrap().clone(), lasts)
}

fn history(seed: u64) -> History {
    let (mut config, mut rng) = (RunConfig::new(seed, 4), Rng::seed_from_u64(seed));
    let cluster = &mut config.cluster;
    (cluster.servers, cluster.diff_window) = ([3, 5][seed as usize % 2], [500, 500, 3][seed as usize % 3]);
    (cluster.tick, cluster.max_latency) = (Duration::from_millis(100), Duration::from_millis(10));
    cluster.fsync = Duration::from_millis(rng.random_range(0..25));
    config.faults = (0..6).map(|_| fault(&mut rng)).collect();
    let history = config.run(&Recording::Calls.into(), &|| Cast::new(write_and_read)).unwrap();
    assert_eq!(broken(&history), None, "seed {seed}");
    history
}

/// A call whose outcome is unknown stays open for ever, so it may take effect late or, in effect, never.
fn operations(history: &History, keep: impl Fn(&Request) -> bool) -> Vec<Operation<Root>> {
    let mut operations = Map::default();
    for (id, event) in history.iter() {
        match &event.kind {
            EventKind::Call { client, session, xid, request } if keep(request) => {
                let (client_id, call_time, op) = (Some(client.0), id.0 as i64, (*request.clone(), None));
                let operation = Operation::<Root> { client_id, call_time, return_time: i64::MAX, op, metadata: None };
                operations.insert((session, xid), operation);
            }
            EventKind::Return { session, xid, result, .. } => {
                if let Some(operation) = operations.get_mut(&(session, xid))
                    && !matches!(**result, Err(Error::ConnectionLoss | Error::SessionExpired))
                {
                    (operation.return_time, operation.op.1) = (id.0 as i64, Some(*result.clone()));
                }
            }
            _ => {}
        }
    }
    operations.into_values().collect()
}

#[test]
fn writes_are_linearizable() {
    let (mut writes, mut unknown) = (0, 0);
    for seed in 0..SEEDS {
        let operations = operations(&history(seed), |request| !request.ops().is_empty());
        writes += operations.len();
        unknown += operations.iter().filter(|operation| operation.op.1.is_none()).count();
        assert!(check_operations(&operations), "seed {seed}");
    }
    println!("{writes} writes, {unknown} of them with an unknown outcome");
    assert!(unknown as u64 > SEEDS, "the faults struck too few calls");
}

#[test]
fn reads_are_not() {
    let is_judged = |request: &Request| matches!(request, Request::Write(_) | Request::Read { .. });
    assert!((0..SEEDS).any(|seed| !check_operations(&operations(&history(seed), is_judged))));
}
