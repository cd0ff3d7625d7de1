//! The trait that recipes are written against.

use crate::api::*;
use futures_lite::FutureExt;
use std::time::Duration;

/// The future of a call. It borrows none of the call's arguments.
macro_rules! answer {
    ($value:ty) => { impl Future<Output = Result<$value>> + Send + 'static + use<Self> };
}

/// Sends a call now, and later picks its value out of the kind of reply that belongs to it.
macro_rules! expect {
    ($call:expr, $($reply:pat => $value:expr),+) => {{
        let call = $call;
        async move {
            let reply = call.await?;
            match (reply.response, reply.watcher) {
                $($reply => Ok($value),)+
                _ => Err(Error::MarshallingError),
            }
        }
    }};
}

/// The answer to a [`Client::call`].
#[derive(Debug)]
pub struct Reply {
    /// What the server said.
    pub response: Response,
    /// The watch, if the request set one.
    pub watcher: Option<Watcher>,
}

/// The time ran out in [`Client::timeout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the time ran out")]
pub struct Elapsed;

/// A handle on one ZooKeeper session, with the clock, tasks and randomness of its process.
///
/// Code that takes all of these from its `Client` runs unchanged on a real ensemble, and repeats exactly in
/// simulation. A backend or wrapper writes the first nine methods; the rest are built on them.
///
/// A request is sent when its method is called, not when its future is first polled, and requests are answered in
/// the order of the calls. Dropping a future does not take its request back. [`Error::ConnectionLoss`] leaves the
/// outcome of a write unknown. After the session ends, every call fails with [`Error::SessionExpired`].
pub trait Client: Clone + Send + Sync + 'static {
    /// Sends any request. An illegal path fails with [`Error::BadArguments`].
    fn call(&self, request: Request) -> impl Future<Output = Result<Reply>> + Send + 'static + use<Self>;

    /// What the client knows about its session now.
    fn session(&self) -> Session;

    /// Waits until [`Client::session`] differs from `seen`, and returns it.
    fn session_changed(&self, seen: Session) -> impl Future<Output = Session> + Send + 'static + use<Self>;

    /// Opens another session with the same settings and logins, waiting as long as it takes to find a server.
    fn new_session(&self) -> impl Future<Output = Result<Self>> + Send + 'static + use<Self>;

    /// Ends the session for every clone of this handle. If no server can be told, the session is left to expire.
    fn close(&self) -> impl Future<Output = ()> + Send + 'static + use<Self>;

    /// The process's monotonic clock, from an arbitrary start.
    fn now(&self) -> Duration;

    /// Waits on the process's clock.
    fn sleep(&self, duration: Duration) -> impl Future<Output = ()> + Send + 'static + use<Self>;

    /// Runs a task in the background until it ends or the process does.
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static);

    /// A random number. In simulation it comes from the seed.
    fn random(&self) -> u64;

    /// The ACL that recipes give to the children of `parent`, if it is known without asking a server.
    fn known_acl(&self, _parent: &str) -> Option<Acls> {
        None
    }

    /// Sets what [`Client::known_acl`] says for a while. A backend keeps it in an [`AclCache`], and a wrapper passes
    /// both calls on; otherwise a recipe reads the parent's ACL before each create.
    fn remember_acl(&self, _parent: &str, _acls: Option<Acls>) {}

    /// Runs `future` for at most `limit`, and drops it if the time runs out.
    fn timeout<F: Future>(&self, limit: Duration, future: F) -> impl Future<Output = Result<F::Output, Elapsed>> {
        let expiry = self.sleep(limit);
        async { Ok(future.await) }.or(async {
            expiry.await;
            Err(Elapsed)
        })
    }

    /// Waits until the client is connected. Fails if the session ends first.
    fn connected(&self) -> impl Future<Output = Result<Session>> + Send {
        async {
            let mut session = self.session();
            while session.state == SessionState::Disconnected {
                session = self.session_changed(session).await;
            }
            if session.state.is_terminal() { Err(Error::SessionExpired) } else { Ok(session) }
        }
    }

    /// Waits until the client is not connected, or has been disconnected since this call.
    fn disconnected(&self) -> impl Future<Output = ()> + Send {
        let session = self.session();
        async move {
            if session.state == SessionState::Connected {
                self.session_changed(session).await;
            }
        }
    }

    /// Creates a node that anyone may use. Returns its path, with the counter if it is sequential.
    fn create(&self, path: &str, data: &[u8], mode: CreateMode) -> answer!((NodePath, Stat)) {
        self.create_with_acls(path, data, mode, Acls::default())
    }

    /// Creates a node with an access control list.
    fn create_with_acls(&self, path: &str, data: &[u8], mode: CreateMode, acls: Acls) -> answer!((NodePath, Stat)) {
        let op = Op::Create { path: path.into(), data: data.into(), acls, mode };
        expect!(self.call(Request::Write(op)), (Response::Created(path, stat), _) => (path, stat))
    }

    /// Deletes a node, if it has this version.
    fn delete(&self, path: &str, version: Option<i32>) -> answer!(()) {
        expect!(self.call(Request::Write(Op::delete(path, version))), (Response::Done, _) => ())
    }

    /// Sets a node's data, if it has this version.
    fn set_data(&self, path: &str, data: &[u8], version: Option<i32>) -> answer!(Stat) {
        expect!(self.call(Request::Write(Op::set_data(path, data, version))), (Response::Stat(stat), _) => stat)
    }

    /// Sets a node's ACL, if that has this version.
    fn set_acl(&self, path: &str, acls: Acls, version: Option<i32>) -> answer!(Stat) {
        let op = Op::SetAcl { path: path.into(), acls, version };
        expect!(self.call(Request::Write(op)), (Response::Stat(stat), _) => stat)
    }

    /// Makes all of the writes or none.
    fn multi(&self, ops: Vec<Op>) -> impl Future<Output = Result<Vec<Response>, MultiError>> + Send + use<Self> {
        let outcome = expect!(self.call(Request::Multi(ops)), (Response::Multi(outcome), _) => outcome);
        async { outcome.await? }
    }

    /// Reads the data or children of several nodes at one point in time.
    fn multi_read(&self, reads: Vec<(Read, NodePath)>) -> answer!(Vec<Result<Response>>) {
        expect!(self.call(Request::MultiRead(reads)), (Response::MultiRead(items), _) => items)
    }

    /// A node's `Stat`, if it exists. That needs the right to read the node.
    fn check_stat(&self, path: &str) -> answer!(Option<Stat>) {
        expect!(self.call(read(Read::Exists, path, false)),
            (Response::Stat(stat), _) => Some(stat),
            (Response::Missing, _) => None)
    }

    /// As [`Client::check_stat`], with a watch that is set whether or not the node exists.
    fn check_and_watch_stat(&self, path: &str) -> answer!((Option<Stat>, OneshotWatcher)) {
        expect!(self.call(read(Read::Exists, path, true)),
            (Response::Stat(stat), Some(watcher)) => (Some(stat), OneshotWatcher(watcher)),
            (Response::Missing, Some(watcher)) => (None, OneshotWatcher(watcher)))
    }

    /// A node's data.
    fn get_data(&self, path: &str) -> answer!((Vec<u8>, Stat)) {
        expect!(self.call(read(Read::GetData, path, false)), (Response::Data(data, stat), _) => (data.to_vec(), stat))
    }

    /// As [`Client::get_data`], with a watch. A missing node is an error and sets none.
    fn get_and_watch_data(&self, path: &str) -> answer!((Vec<u8>, Stat, OneshotWatcher)) {
        expect!(self.call(read(Read::GetData, path, true)),
            (Response::Data(data, stat), Some(watcher)) => (data.to_vec(), stat, OneshotWatcher(watcher)))
    }

    /// The names of a node's children, in no promised order.
    fn list_children(&self, path: &str) -> answer!(Vec<String>) {
        expect!(self.call(read(Read::GetChildren, path, false)), (Response::Children(names), _) => names)
    }

    /// As [`Client::list_children`], with a watch. A missing node is an error and sets none.
    fn list_and_watch_children(&self, path: &str) -> answer!((Vec<String>, OneshotWatcher)) {
        expect!(self.call(read(Read::GetChildren, path, true)),
            (Response::Children(names), Some(watcher)) => (names, OneshotWatcher(watcher)))
    }

    /// As [`Client::list_children`], with the parent's `Stat`.
    fn get_children(&self, path: &str) -> answer!((Vec<String>, Stat)) {
        expect!(self.call(read(Read::GetChildren2, path, false)), (Response::Children2(names, stat), _) => (names, stat))
    }

    /// As [`Client::get_children`], with a watch.
    fn get_and_watch_children(&self, path: &str) -> answer!((Vec<String>, Stat, OneshotWatcher)) {
        expect!(self.call(read(Read::GetChildren2, path, true)),
            (Response::Children2(names, stat), Some(watcher)) => (names, stat, OneshotWatcher(watcher)))
    }

    /// A node's access control list.
    fn get_acl(&self, path: &str) -> answer!((Acls, Stat)) {
        expect!(self.call(read(Read::GetAcl, path, false)), (Response::Acls(acls, stat), _) => (acls, stat))
    }

    /// This session's ephemeral nodes whose paths start with `prefix`.
    fn list_ephemerals(&self, prefix: &str) -> answer!(Vec<NodePath>) {
        expect!(self.call(read(Read::GetEphemerals, prefix, false)), (Response::Paths(paths), _) => paths)
    }

    /// How many nodes lie below `path`.
    fn count_descendants_number(&self, path: &str) -> answer!(usize) {
        expect!(self.call(read(Read::GetAllChildrenNumber, path, false)), (Response::Count(count), _) => count)
    }

    /// Sets a watch that outlasts its events. The node need not exist.
    fn watch(&self, path: &str, mode: AddWatchMode) -> answer!(PersistentWatcher) {
        expect!(self.call(Request::AddWatch { path: path.into(), mode }), (_, Some(watcher)) => PersistentWatcher(watcher))
    }

    /// Lets this client's server catch up with its leader. That leader may itself be cut off and out of date.
    fn sync(&self, path: &str) -> answer!(()) {
        expect!(self.call(Request::Sync { path: path.into() }), (Response::Done, _) => ())
    }

    /// Logs in, as in `auth("digest", b"user:password")`. The login is repeated after each reconnect, and in
    /// each [new session](Client::new_session).
    fn auth(&self, scheme: &str, credentials: &[u8]) -> answer!(()) {
        let request = Request::Auth { scheme: scheme.into(), credentials: credentials.into() };
        expect!(self.call(request), (Response::Done, _) => ())
    }
}

fn read(read: Read, path: &str, watch: bool) -> Request {
    Request::Read { read, path: path.into(), watch }
}
