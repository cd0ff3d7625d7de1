//! A deterministic simulation testbed for ZooKeeper recipes.
//!
//! This code takes a create that ends in an error for one that did not happen. A campaign finds the fault that shows
//! otherwise, and the failure replays exactly:
//!
//! ```
//! use zksim::{Campaign, Client, CreateMode, Scenario, sim::Recording};
//!
//! let scenario = Scenario::actors(2, async |actor| {
//!     let (zk, path) = (actor.zk(), format!("/order-{}-{}", actor.id().0, actor.restarts()));
//!     if zk.create(&path, b"", CreateMode::Persistent).await.is_err() && zk.connected().await.is_ok() {
//!         actor.always("a failed order is not stored", !matches!(zk.check_stat(&path).await, Ok(Some(_))));
//!     }
//!     Ok(())
//! });
//!
//! let saved = Campaign::new(0, 1000).run(&scenario)?.saved.expect("a lost reply shows the bug");
//! println!("{}", saved.failure);
//! assert_eq!(saved.failure.faults, 1);
//! assert_eq!(saved.replay(&scenario, Recording::Calls)?.summary.trace_hash, saved.trace_hash);
//! # Ok::<(), zksim::Error>(())
//! ```
//!
//! In a test, [`Scenario::check`] does all that, and panics with the story and the command that replays it.
//!
//! | To | Start at |
//! |---|---|
//! | Test your own lock, queue, election, barrier, cache or registry | [`families`], such as [`LockRecipe`] |
//! | Write your own actors and properties | [`Scenario::cast`] and [`Actor`] |
//! | Test a protocol with roles and services | [`Protocol`] |
//! | Give your scenarios the command line | [`Catalogue`], and `cli::run` with the feature `cli` |
//! | Add a family, with notes and checkers of its own | [`Workload`], [`history::Note`] and [`check::Checker`] |
//! | Script a race by hand | [`Scenario::script`] and [`Cluster`] |
//! | Run a proptest campaign | [`Scenario::cases`] and [`search`] |
//! | Use a recipe that passes | [`recipes`] |

pub mod catalogue;
#[cfg(feature = "cli")]
pub mod cli;
pub mod compare;
pub mod families;
mod harness;

pub use families::{
    barrier::BarrierRecipe,
    cache::CacheRecipe,
    config::ConfigRecipe,
    counter::CounterRecipe,
    election::{Candidate, ElectionRecipe},
    free_form::{ProcessState, Protocol},
    lease::LeaseRecipe,
    lock::{FencedStore, LockRecipe},
    partitioner::PartitionerRecipe,
    queue::{QueueRecipe, WorkQueueRecipe},
    registry::RegistryRecipe,
    shipped::Connect,
    ttl_node::TtlNodeRecipe,
};
pub use harness::{
    campaign::{Campaign, Findings, Seeds},
    case::{Case, Load},
    catalogue::Catalogue,
    definition::{ClusterChoices, Definition, Demands, Faults, LoadChoices, StepDown},
    error::Error,
    logging::init_logging,
    run::Run,
    saved::SavedFailure,
    scenario::Scenario,
    workload::{Fallible, Rate, Workload},
};
pub use zksim_models::{Client, CreateMode, check::Property, history::FaultKind};
pub use zksim_reports::{Failure, Summary, Verdict};
pub use zksim_sim::{
    Action, Actor, Cast, ClientPick, Cluster, ClusterConfig, Condition, Engine, Fault, FaultPlan, Moment, NodePick,
    ServerPick, SimClient, Trigger, equal,
};

/// ZooKeeper's vocabulary, as a test needs it. Code that also runs in production takes it from `zksim-models`.
pub mod zk {
    pub use zksim_models::{
        Acl, Acls, AddWatchMode, Client, CreateMode, Data, Elapsed, Error, EventType, MAX_FRAME_BYTES, Map, MultiError,
        NodePath, OneshotWatcher, Op, Permissions, PersistentWatcher, Read, Reply, Request, Response, Result, Session,
        SessionId, SessionState, Set, Stat, Token, WatchedEvent, Xid, Zxid, sequence_number,
    };
}

/// The recipes that pass. Code that also runs in production takes them from `zksim-recipes`.
pub mod recipes {
    #[cfg(feature = "zookeeper")]
    pub use zksim_recipes::real::RealClient;
    pub use zksim_recipes::{
        Barrier, CacheEvent, CachedNode, Chroot, Config, Contender, Counter, DelayQueue, Discovery, DoubleBarrier,
        Election, Error, FairLock, FifoQueue, Group, GroupEvent, GroupView, Guard, Habits, Habitual, HandoffLock,
        HerdLock, IdGenerator, Leadership, Lease, Lock, ManualBarrier, MasterElection, Membership, MultiGuard,
        MultiLock, Partitioner, PriorityQueue, ReadLock, ReadWriteLock, Reentrant, ReentrantGuard, Registration,
        Registry, Result, Revision, SegmentedQueue, Semaphore, ServiceInstance, Sessions, Setting, Share, Signal,
        SpinLock, Subscription, Task, TreeBarrier, TreeCache, TtlNode, Wait, WithAcl, WorkQueue, create_once, retry,
    };
}

/// Scenarios whose code runs in another program, such as Python.
pub mod adapter {
    pub use crate::harness::adapter::{Adapter, Bytes, Offer, Remote};
}

/// The record of a run, which workloads write to and checkers read.
pub mod history {
    pub use zksim_models::{
        Token,
        history::{
            Activity, AnyNote, Change, ClientId, Disturbances, Ending, Event, EventId, EventKind, FaultId, History,
            Item, Mirror, NodeId, Note, Outcome, ProcessChange, Remark, Roles, ServerId, Shown, Time, Traffic, Txn,
            TxnBody, View,
        },
    };
}

/// What a checker is made of, and the checkers that families share.
pub mod check {
    pub use zksim_models::check::{
        Checker, Convergence, Coverage, Identity, NoOrphans, StaleCause, TimeLimit, Violation,
    };
}

/// The finer settings and controls of the simulator.
pub mod sim {
    #[cfg(madsim)]
    pub use zksim_sim::Ensemble;
    pub use zksim_sim::{
        ActiveFault, ClientAtWork, ConfigError, Costs, Direction, Limits, Link, MAX_CLIENTS, Placement, Preset,
        Process, Recording, Socket, Timers, WriteKind, Zone, protocol, wire,
    };
}

/// How seeds become runs, as proptest strategies and as a systematic search.
pub mod search {
    pub use crate::harness::{
        campaign::Nearby,
        search::{Covered, Exploration, Technique, cluster_configs, fault_plans},
    };
}

/// The parts that workloads are built from, and those of the built-in families.
pub mod workload {
    pub use crate::{
        families::{
            barrier::{BARRIER_PATH, BarrierRecipe, Member},
            cache::{CACHE_PATH, CacheRecipe},
            config::{CONFIG_PATH, ConfigRecipe},
            counter::{COUNTER_PATH, CounterRecipe},
            election::ElectionRecipe,
            lock::{LOCK_PATH, LockRecipe, LockWorkload, ShippedLock},
            queue::{QUEUE_PATH, QueueRecipe, QueueWorkload, WorkQueueRecipe},
            registry::{REGISTRY_PATH, RegistryRecipe},
        },
        harness::workload::*,
    };
}

/// Recipes that are wrong on purpose: bugs that were reported against real libraries, and defects of the listings in
/// popular tutorials.
///
/// Each is one plain textbook recipe with a `Flaw` enum. A flaw is a branch that names it, and with no flaw the recipe
/// is right. They get their family's ordinary workload and faults.
pub mod pitfalls {
    pub use crate::harness::pitfall::{Pitfall, Version};

    /// Every built-in pitfall, family by family.
    pub fn all() -> impl Iterator<Item = &'static Pitfall> {
        crate::catalogue::all().into_iter().filter_map(|entry| entry.pitfall)
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/testing.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
