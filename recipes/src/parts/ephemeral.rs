//! An ephemeral node that is created at most once, and goes when its owner is dropped.

use super::{
    Tries, catch_up, data, found, is_passing, narrowed, prepare_parent, restore_parent, retry, witness::Witness,
};
use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};
use zksim_models::{
    Acl, Acls, Client, CreateMode, Data, Error, MultiError, NodePath, Op, Permissions, Reply, Request, Response,
    Result, Zxid,
};

/// How long a node is there before its owner watches it for a delete from outside. Shorter lives save that request.
pub(crate) const UNWATCHED_TIME: Duration = Duration::from_secs(1);

/// An ephemeral node, from before its create until after its delete.
///
/// Either its path or its data must hold a [`Tag`](super::Tag). That tells it from the session's other nodes when a
/// reply is lost. Every method may be cancelled at any await.
#[derive(Debug)]
pub(crate) struct Ephemeral<C: Client> {
    claim: Claim<C>,
    /// Whether a drop must first make sure that the name has not passed to another node.
    pub verify_on_drop: bool,
}

/// The part of an [`Ephemeral`] that a cleanup task takes over.
#[derive(Clone, Debug)]
struct Claim<C> {
    client: C,
    /// The path, without the counter if the node is sequential.
    stem: NodePath,
    data: Data,
    mode: CreateMode,
    parent_mode: CreateMode,
    writers: Writers,
    tag_in_name: bool,
    witness: Option<Witness>,
    state: State,
    /// Transactions to try, from the last, in place of a plain delete. Each begins by proving that the node is ours.
    removals: Vec<Vec<Op>>,
    /// Raised when this session has made another node of the same name, which those transactions take for this one.
    replaced: Option<Arc<AtomicBool>>,
}

/// Who may write to the node. Those who may read its parent may read it.
#[derive(Clone, Debug)]
pub(crate) enum Writers {
    AsParent,
    Nobody,
    Only(Acl),
}

#[derive(Clone, Debug)]
enum State {
    Absent,
    /// A create or delete was sent and not answered.
    Unsure,
    Present(NodePath, Zxid),
}

impl<C: Client> Ephemeral<C> {
    /// A node that is known by its data, which holds a tag.
    pub fn new(client: &C, stem: NodePath, data: &[u8], mode: CreateMode) -> Self {
        let claim = Claim {
            client: client.clone(),
            stem,
            data: data.into(),
            mode,
            parent_mode: CreateMode::Persistent,
            writers: Writers::AsParent,
            tag_in_name: false,
            witness: None,
            state: State::Absent,
            removals: Vec::new(),
            replaced: None,
        };
        Self { claim, verify_on_drop: false }
    }

    /// A node with a fixed name, which a [`Witness`] tells from later ones. Its data holds a tag.
    pub fn witnessed(client: &C, path: NodePath, data: &[u8]) -> Self {
        let witness = Witness::of(client, &path);
        let mut node = Self::new(client, path, data, CreateMode::Ephemeral).written_by(Writers::Nobody);
        node.claim.witness = Some(witness);
        node
    }

    /// A node that is known by the tag in its name, whatever is written to it.
    pub fn tagged(client: &C, stem: NodePath, data: &[u8], mode: CreateMode) -> Self {
        let mut node = Self::new(client, stem, data, mode);
        node.claim.tag_in_name = true;
        node
    }

    pub fn written_by(mut self, writers: Writers) -> Self {
        self.claim.writers = writers;
        self
    }

    /// Sets how a missing parent is created.
    pub fn with_parent(mut self, mode: CreateMode) -> Self {
        self.claim.parent_mode = mode;
        self
    }

    pub fn client(&self) -> &C {
        &self.claim.client
    }

    /// Creates the node, and its parents if need be, unless it is there already. `None` if the name is taken.
    pub async fn create(&mut self) -> Result<Option<(NodePath, Zxid)>> {
        let (claim, mut tries) = (&mut self.claim, Tries::default());
        loop {
            claim.resolve().await?;
            if let State::Present(path, czxid) = &claim.state {
                return Ok(Some((path.clone(), *czxid)));
            }
            let acls = prepare_parent(&claim.client, claim.stem.parent(), claim.parent_mode).await?;
            claim.client.connected().await?;
            claim.state = State::Unsure;
            let request = claim.creation(acls);
            let MultiError { index, error } = match answer(claim.client.call(request).await) {
                Ok(Response::Created(path, stat)) => return Ok(Some(claim.created(path, stat.czxid))),
                Ok(Response::Multi(Ok(responses))) => match responses.last() {
                    Some(Response::Stat(stat)) => return Ok(Some(claim.created(claim.stem.clone(), stat.mzxid))),
                    _ => return Err(Error::MarshallingError),
                },
                Ok(_) => return Err(Error::MarshallingError),
                Err(refusal) => refusal,
            };
            if is_passing(error) {
                tries.failed(&claim.client, error).await?;
                continue;
            }
            claim.state = State::Absent;
            match (index, error, &mut claim.witness) {
                (Some(1..), Error::NodeExists | Error::NoNode | Error::NotEmpty, Some(witness)) => {
                    Box::pin(witness.find_leftovers(&claim.client)).await?;
                }
                (_, Error::NodeExists, _) => return Ok(None),
                (_, Error::NoNode, _) => restore_parent(&claim.client, claim.stem.parent(), claim.parent_mode).await?,
                _ => return Err(error),
            }
        }
    }

    /// The checks that pass only while the node at `path` is this one, if its name or its witness can show that.
    pub fn checks(&self, path: &str) -> impl Iterator<Item = Op> + use<C> {
        let witness = self.claim.witness.as_ref().map(|witness| Op::check(&witness.path, None));
        witness.into_iter().chain([Op::check(path, None)])
    }

    /// The deletes that remove the node at `path` on the same terms.
    pub fn deletes(&self, path: &str) -> Vec<Op> {
        self.claim.deletes(path)
    }

    /// Makes the next call find out whether the node is still there.
    pub fn doubt(&mut self) {
        self.claim.state = State::Unsure;
    }

    /// Takes the caller's word that the node is gone.
    pub fn forget(&mut self) {
        self.claim.state = State::Absent;
    }

    /// Sets the data for later creates.
    pub fn set_payload(&mut self, data: &[u8]) {
        self.claim.data = data.into();
    }

    /// Has the removal try `ops` before whatever it would have tried. The first must fail on another's node.
    pub fn remove_by(&mut self, ops: Vec<Op>) {
        self.claim.removals.push(ops);
    }

    /// Makes the removal do nothing once `replaced` is raised.
    pub fn spare_if(&mut self, replaced: Arc<AtomicBool>) {
        self.claim.replaced = Some(replaced);
    }

    /// Returns once the node is gone or the session has ended.
    pub async fn remove(&mut self) -> Result<()> {
        let sent = self.claim.send_delete();
        self.claim.finish_removal(sent).await
    }
}

impl<C: Client> Drop for Ephemeral<C> {
    fn drop(&mut self) {
        if matches!(self.claim.state, State::Absent) || self.claim.client.session().state.is_terminal() {
            return;
        }
        if self.verify_on_drop {
            self.doubt();
        }
        // Sent here, so that it precedes whatever the owner does next.
        let sent = self.claim.send_delete();
        let mut claim = self.claim.clone();
        self.claim.client.spawn(async move {
            if let Err(error) = claim.finish_removal(sent).await {
                tracing::warn!(path = %claim.stem, %error, "a dropped node stays until its session ends");
            }
        });
    }
}

/// Makes a refused multi an error like any other.
fn answer(outcome: Result<Reply>) -> Result<Response, MultiError> {
    match outcome?.response {
        Response::Multi(Err(refusal)) => Err(refusal),
        response => Ok(response),
    }
}

impl<C: Client> Claim<C> {
    fn creation(&mut self, inherited: Acls) -> Request {
        let entries = || narrowed(&inherited, Permissions::READ);
        let acls = match &self.writers {
            Writers::AsParent => inherited.clone(),
            // A list must not be empty.
            Writers::Nobody if entries().is_empty() => inherited.clone(),
            Writers::Nobody => entries().into(),
            Writers::Only(writer) => entries().into_iter().chain([writer.clone()]).collect::<Vec<_>>().into(),
        };
        let create = Op::Create { path: self.stem.clone(), data: self.data.clone(), acls, mode: self.mode };
        match &mut self.witness {
            Some(witness) => Request::Multi([create].into_iter().chain(witness.creates(&inherited)).collect()),
            None => Request::Write(create),
        }
    }

    fn created(&mut self, path: NodePath, czxid: Zxid) -> (NodePath, Zxid) {
        self.state = State::Present(path.clone(), czxid);
        (path, czxid)
    }

    fn deletes(&self, path: &str) -> Vec<Op> {
        self.witness.iter().flat_map(Witness::deletes).chain([Op::delete(path, None)]).collect()
    }

    /// Turns `Unsure` into one of the other states.
    async fn resolve(&mut self) -> Result<()> {
        if matches!(self.state, State::Unsure) {
            self.state = Box::pin(self.search()).await?;
        }
        Ok(())
    }

    async fn search(&self) -> Result<State> {
        let client = &self.client;
        catch_up(client, self.stem.parent()).await?;
        let own = retry(client, || client.list_ephemerals(&self.stem)).await?;
        for path in &own {
            if (self.mode.is_sequential() || *path == self.stem)
                && let Some((data, stat)) = data(client, path).await?
                && (self.tag_in_name || data == *self.data)
            {
                return Ok(State::Present(path.clone(), stat.czxid));
            }
        }
        if let Some(witness) = self.witness.as_ref().filter(|witness| own.contains(&witness.path)) {
            found(retry(client, || client.delete(&witness.path, None)).await)?;
        }
        Ok(State::Absent)
    }

    /// Sends the delete of a node that is known to be there. Returns the call, and the state that it left.
    fn send_delete(&mut self) -> Option<(impl Future<Output = Result<Reply>> + Send + use<C>, State)> {
        if self.replaced.as_ref().is_some_and(|replaced| replaced.load(Ordering::Relaxed)) {
            self.state = State::Absent;
        }
        let State::Present(path, _) = &self.state else { return None };
        let request = match self.removals.pop() {
            Some(ops) => Request::Multi(ops),
            None if self.witness.is_some() => Request::Multi(self.deletes(path)),
            None => Request::Write(Op::Delete { path: path.clone(), version: None }),
        };
        Some((self.client.call(request), mem::replace(&mut self.state, State::Unsure)))
    }

    /// A delete is never simply repeated, since the name may be a successor's by then.
    async fn finish_removal(&mut self, sent: Option<(impl Future<Output = Result<Reply>>, State)>) -> Result<()> {
        let removal = async {
            let mut tries = Tries::default();
            if let Some((call, before)) = sent {
                self.note_removal(answer(call.await).err(), before, &mut tries).await?;
            }
            loop {
                match self.resolve().await {
                    // To give up would leave a lock held.
                    Err(Error::ConnectionLoss) => continue,
                    outcome => outcome?,
                }
                let Some((call, before)) = self.send_delete() else { return Ok(()) };
                self.note_removal(answer(call.await).err(), before, &mut tries).await?;
            }
        };
        let outcome = removal.await;
        self.state = State::Absent;
        if outcome == Err(Error::SessionExpired) { Ok(()) } else { outcome }
    }

    async fn note_removal(&mut self, refusal: Option<MultiError>, before: State, tries: &mut Tries) -> Result<()> {
        self.state = match refusal {
            None | Some(MultiError { index: None, error: Error::NoNode }) => State::Absent,
            Some(MultiError { error, .. }) if is_passing(error) => {
                _ = tries.failed(&self.client, error).await;
                State::Unsure
            }
            Some(MultiError { index: None, error }) => return Err(error),
            Some(MultiError { error, .. }) if self.witness.is_some() => {
                if error != Error::NoNode {
                    return Err(error);
                }
                // Someone deleted the node or its witness. If the node is still there, its tag shows it.
                self.resolve().await?;
                self.witness = None;
                return Ok(());
            }
            Some(MultiError { index: Some(0), .. }) => State::Unsure,
            Some(_) => before,
        };
        Ok(())
    }
}
