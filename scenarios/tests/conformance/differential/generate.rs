//! Random calls on a small tree, so that they collide.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use zksim_models::*;

pub const CLIENTS: usize = 4;

const BAD_PATHS: [&str; 6] = ["/", "//a", "/.", "/../a", "/a\0", "/\u{1}"];
const FIXED_PATHS: [&str; 3] = ["/", "/zookeeper", "/zookeeper/quota"];
const LOGINS: [&str; 2] = ["ann:one", "bob:two"];
/// `ann:one`, hashed.
const ANN: &str = "ann:grDcJ7OS1jCu/cG2TyJHw/I9L8o=";

#[derive(Clone, Debug)]
pub enum Step {
    /// Requests sent together, before any reply is read.
    Calls(Vec<Request>),
    /// Drops the socket, resumes the session and sets watches. `seen` counts back from the newest zxid.
    Reconnect(WatchSet),
    /// Closes the session, tries to resume it, and opens another.
    NewSession,
}

pub struct Generator {
    rng: Xoshiro256PlusPlus,
    root: NodePath,
    /// Nodes that were created lately, which is how sequential ones get used.
    recent: Vec<NodePath>,
}

impl Generator {
    pub fn new(seed: u64, root: NodePath) -> Self {
        Self { rng: Xoshiro256PlusPlus::seed_from_u64(seed), recent: vec![root.child("a")], root }
    }

    pub fn learn(&mut self, response: &Response) {
        match response {
            Response::Created(path, _) if path.is_within(&self.root) => {
                self.recent.insert(0, path.clone());
                self.recent.truncate(12);
            }
            Response::Multi(Ok(responses)) => responses.iter().for_each(|response| self.learn(response)),
            _ => {}
        }
    }

    pub fn step(&mut self) -> (usize, Step) {
        let step = match self.rng.random_range(0..100) {
            0 => Step::NewSession,
            1..=3 => Step::Reconnect(self.watch_set()),
            4..=9 => Step::Calls(self.several(2..6, Self::request)),
            10..=11 => Step::Calls(vec![self.login()]),
            12 => Step::Calls(vec![Request::Write(Op::check(&self.path(), self.version()))]),
            _ => Step::Calls(vec![self.request()]),
        };
        (self.rng.random_range(0..CLIENTS), step)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices.choose(&mut self.rng).unwrap().clone()
    }

    fn several<T>(&mut self, count: std::ops::Range<usize>, one: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..self.rng.random_range(count)).map(|_| one(self)).collect()
    }

    fn legal_path(&mut self) -> NodePath {
        if self.rng.random_bool(0.3) {
            return self.recent.choose(&mut self.rng).unwrap().clone();
        }
        let depth = self.pick(&[1, 1, 1, 2, 2, 3]);
        (0..depth).fold(self.root.clone(), |path, _| path.child(self.pick(&["a", "ab", "é"])))
    }

    fn path(&mut self) -> NodePath {
        match self.rng.random_range(0..50) {
            0 => format!("{}{}", self.legal_path(), self.pick(&BAD_PATHS)).into(),
            1 if self.rng.random_bool(0.2) => self.pick(&["relative", "relative/a"]).into(),
            _ => self.legal_path(),
        }
    }

    /// Reads and watches may also aim at nodes that writes must leave alone.
    fn any_path(&mut self) -> NodePath {
        match self.rng.random_range(0..30) {
            0 => self.pick(&FIXED_PATHS).into(),
            1..=3 => self.root.clone(),
            _ => self.path(),
        }
    }

    fn version(&mut self) -> Option<i32> {
        self.pick(&[None, None, None, None, None, Some(0), Some(0), Some(1), Some(2), Some(-2)])
    }

    fn data(&mut self) -> Data {
        self.pick(&[Data::NULL, Data::default(), b"x"[..].into(), [0xff; 40][..].into()])
    }

    fn acl(&mut self) -> Acl {
        let (scheme, id) = match self.rng.random_range(0..12) {
            0 => self.pick(&[("world", "nobody"), ("digest", "ann"), ("ip", "host"), ("ip", "1.1.1.1/33"), ("x", "y")]),
            1..=2 => self.pick(&[("ip", "127.0.0.1"), ("ip", "127.0.0.0/8"), ("ip", "10.0.0.0/8")]),
            3..=4 => ("auth", ""),
            5..=6 => ("digest", ANN),
            _ => ("world", "anyone"),
        };
        Acl::new(Permissions(self.rng.random_range(0..32) | self.pick(&[0, 24, 31])), scheme, id)
    }

    fn acls(&mut self, chance: f64) -> Acls {
        if self.rng.random_bool(chance) { self.several(0..4, Self::acl).into() } else { Acls::default() }
    }

    fn mode(&mut self) -> CreateMode {
        const DAY: i64 = 86_400_000;
        let millis = self.pick(&[DAY, DAY, DAY, DAY, 0, -1, 1 << 40]);
        match self.rng.random_range(0..14) {
            0..=1 => CreateMode::Ephemeral,
            2 => CreateMode::PersistentSequential,
            3 => CreateMode::EphemeralSequential,
            4 => CreateMode::Container,
            5 => self.pick(&[CreateMode::Ttl { millis }, CreateMode::TtlSequential { millis }]),
            _ => CreateMode::Persistent,
        }
    }

    fn op(&mut self) -> Op {
        match self.rng.random_range(0..100) {
            0 => Op::delete(self.pick(&FIXED_PATHS), None),
            1..=39 => Op::Create { path: self.path(), data: self.data(), acls: self.acls(0.1), mode: self.mode() },
            40..=74 => Op::Delete { path: self.path(), version: self.version() },
            _ => Op::SetData { path: self.path(), data: self.data(), version: self.version() },
        }
    }

    fn op_or_check(&mut self) -> Op {
        if self.rng.random_bool(0.2) { Op::Check { path: self.any_path(), version: self.version() } } else { self.op() }
    }

    fn request(&mut self) -> Request {
        use Read::*;
        use WatchKind::{Any, Child, Data, Persistent, PersistentRecursive};
        let kind = self.pick(&[Child, Data, Any, Persistent, PersistentRecursive]);
        let mode = self.pick(&[AddWatchMode::Persistent, AddWatchMode::PersistentRecursive]);
        match self.rng.random_range(0..100) {
            0..=37 => Request::Write(self.op()),
            38..=40 => Request::Write(Op::SetAcl { path: self.path(), acls: self.acls(0.5), version: self.version() }),
            41..=50 => Request::Multi(self.several(0..4, Self::op_or_check)),
            51..=52 => Request::MultiRead(self.several(1..4, |me| (me.pick(&[GetData, GetChildren]), me.any_path()))),
            53..=55 => Request::AddWatch { path: self.any_path(), mode },
            56..=58 => Request::CheckWatches { path: self.any_path(), kind },
            59..=61 => Request::RemoveWatches { path: self.any_path(), kind },
            62 => Request::Sync { path: self.any_path() },
            63 => Request::Ping,
            64..=71 => {
                let read = self.pick(&[GetAcl, GetEphemerals, GetAllChildrenNumber]);
                Request::Read { read, path: self.any_path(), watch: false }
            }
            _ => {
                let read = self.pick(&[Exists, GetData, GetChildren, GetChildren2]);
                Request::Read { read, path: self.any_path(), watch: self.rng.random_bool(0.7) }
            }
        }
    }

    fn login(&mut self) -> Request {
        let scheme = self.pick(&["digest", "digest", "digest", "digest", "digest", "digest", "ip", "unknown"]);
        Request::Auth { scheme: scheme.into(), credentials: self.pick(&LOGINS).as_bytes().into() }
    }

    fn watch_set(&mut self) -> WatchSet {
        let seen = Zxid(self.rng.random_range(0..30));
        let [data, exist, child, persistent, recursive] =
            [4, 4, 4, 2, 2].map(|most| self.several(0..most, Self::legal_path));
        WatchSet { seen, data, exist, child, persistent, recursive }
    }
}
