//! An ephemeral node that is created at most once, and goes when its owner is dropped.

use super::{catch_up, create_path, data, is_loss, retry};
use std::mem;
use zksim_models::{Acls, Client, CreateMode, Data, Error, NodePath, Op, Reply, Request, Response, Result, Zxid};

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
    acls: Acls,
    mode: CreateMode,
    tag_in_name: bool,
    state: State,
    /// The node whose owner is to be handed the lock.
    heir: Option<NodePath>,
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
        let (client, data, acls) = (client.clone(), data.into(), Acls::default());
        Self {
            claim: Claim { client, stem, data, acls, mode, tag_in_name: false, state: State::Absent, heir: None },
            verify_on_drop: false,
        }
    }

    /// A node that is known by the tag in its name, whatever is written to it.
    pub fn tagged(client: &C, stem: NodePath, data: &[u8], mode: CreateMode) -> Self {
        let mut node = Self::new(client, stem, data, mode);
        node.claim.tag_in_name = true;
        node
    }

    pub fn with_acls(mut self, acls: Acls) -> Self {
        self.claim.acls = acls;
        self
    }

    pub fn client(&self) -> &C {
        &self.claim.client
    }

    /// Creates the node, and its parents if need be, unless it is there already. `None` if the name is taken.
    pub async fn create(&mut self) -> Result<Option<(NodePath, Zxid)>> {
        let claim = &mut self.claim;
        loop {
            claim.resolve().await?;
            if let State::Present(path, czxid) = &claim.state {
                return Ok(Some((path.clone(), *czxid)));
            }
            claim.client.connected().await?;
            claim.state = State::Unsure;
            let (path, data, acls) = (claim.stem.clone(), claim.data.clone(), claim.acls.clone());
            let create = claim.client.call(Request::Write(Op::Create { path, data, acls, mode: claim.mode }));
            match create.await.map(|reply| reply.response) {
                Ok(Response::Created(path, stat)) => claim.state = State::Present(path, stat.czxid),
                Ok(_) => return Err(Error::MarshallingError),
                Err(error) if is_loss(error) => {}
                Err(error) => {
                    claim.state = State::Absent;
                    match error {
                        Error::NodeExists => return Ok(None),
                        Error::NoNode => create_path(&claim.client, claim.stem.parent()).await?,
                        _ => return Err(error),
                    }
                }
            }
        }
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

    /// Makes the delete also write to the node, in one transaction that needs `heir` to exist.
    pub fn bequeath(&mut self, heir: NodePath) {
        self.claim.heir = Some(heir);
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
            // Nobody is left to hear of a refusal, and the node still goes with its session.
            let _ = claim.finish_removal(sent).await;
        });
    }
}

impl<C: Client> Claim<C> {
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
        for path in retry(client, || client.list_ephemerals(&self.stem)).await? {
            if (self.mode.is_sequential() || path == self.stem)
                && let Some((data, stat)) = data(client, &path).await?
                && (self.tag_in_name || data == *self.data)
            {
                return Ok(State::Present(path, stat.czxid));
            }
        }
        Ok(State::Absent)
    }

    /// Sends the delete of a node that is known to be there. Returns the call, and the state that it left.
    fn send_delete(&mut self) -> Option<(impl Future<Output = Result<Reply>> + Send + use<C>, State)> {
        let State::Present(path, _) = &self.state else { return None };
        let delete = Op::Delete { path: path.clone(), version: None };
        let request = match self.heir.take() {
            Some(heir) => Request::Multi(vec![Op::set_data(path, b"", None), Op::check(&heir, None), delete]),
            None => Request::Write(delete),
        };
        Some((self.client.call(request), mem::replace(&mut self.state, State::Unsure)))
    }

    /// A delete is never simply repeated, since the name may be a successor's by then.
    async fn finish_removal(&mut self, sent: Option<(impl Future<Output = Result<Reply>>, State)>) -> Result<()> {
        let removal = async {
            if let Some((call, before)) = sent {
                self.note_removal(call.await, before)?;
            }
            loop {
                self.resolve().await?;
                let Some((call, before)) = self.send_delete() else { return Ok(()) };
                self.note_removal(call.await, before)?;
            }
        };
        let outcome = removal.await;
        self.state = State::Absent;
        if outcome == Err(Error::SessionExpired) { Ok(()) } else { outcome }
    }

    fn note_removal(&mut self, outcome: Result<Reply>, before: State) -> Result<()> {
        const HEIR_CHECK: usize = 1;
        self.state = match outcome.map(|reply| reply.response) {
            Ok(Response::Multi(Err(refusal))) if refusal.index == Some(HEIR_CHECK) => before,
            Ok(Response::Multi(Err(_))) => State::Unsure,
            Ok(_) | Err(Error::NoNode) => State::Absent,
            Err(error) if is_loss(error) => State::Unsure,
            Err(error) => return Err(error),
        };
        Ok(())
    }
}
