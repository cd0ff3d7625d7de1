use crate::{
    Error, Result, Sessions,
    parts::{Ephemeral, check_payload, found, retry, until_changed, until_ended},
};
use futures_channel::{mpsc, oneshot};
use futures_lite::{FutureExt, StreamExt};
use std::convert::Infallible;
use zksim_models::{Client, CreateMode, NodePath};

type Answer = oneshot::Sender<Result<()>>;

/// The new data, or `None` to leave.
type Command = (Option<Vec<u8>>, Answer);

/// A place on a list of the living: an ephemeral node that a background task keeps there until this is dropped.
///
/// The node is created again after an expiry, and after a delete from outside. While another session has a node of
/// that name, as a restarted process's old session does, the task waits for it to go.
#[derive(Debug)]
#[must_use = "dropping a membership leaves"]
pub struct Membership {
    commands: mpsc::UnboundedSender<Command>,
}

impl Membership {
    /// Returns once the node is there.
    pub(super) async fn start<C: Client>(sessions: &Sessions<C>, path: NodePath, data: &[u8]) -> Result<Self> {
        check_payload(data)?;
        let ((commands, received), (answer, listed)) = (mpsc::unbounded(), oneshot::channel());
        let node = Ephemeral::tagged(&sessions.newest(), path.clone(), data, CreateMode::Ephemeral);
        let keeper = Keeper { node, path, data: data.into(), unwritten: false, waiting: vec![answer] };
        sessions.newest().spawn(keeper.run(sessions.clone(), received));
        listed.await.unwrap_or(Err(Error::SessionEnded)).map(|()| Self { commands })
    }

    /// Replaces the node's data, and returns once that is stored. If this call is dropped, it still will be.
    pub async fn update(&self, data: &[u8]) -> Result<()> {
        check_payload(data)?;
        self.command(Some(data.into())).await
    }

    /// Leaves, and returns once the node is gone.
    pub async fn leave(self) -> Result<()> {
        self.command(None).await
    }

    async fn command(&self, data: Option<Vec<u8>>) -> Result<()> {
        let (answer, answered) = oneshot::channel();
        self.commands.unbounded_send((data, answer)).map_err(|_| Error::SessionEnded)?;
        answered.await.unwrap_or(Err(Error::SessionEnded))
    }
}

struct Keeper<C: Client> {
    node: Ephemeral<C>,
    path: NodePath,
    data: Vec<u8>,
    /// Whether an update has had no answer yet. A read cannot settle that, since it may be stale.
    unwritten: bool,
    waiting: Vec<Answer>,
}

impl<C: Client> Keeper<C> {
    async fn run(mut self, sessions: Sessions<C>, mut commands: mpsc::UnboundedReceiver<Command>) {
        loop {
            let kept = async { self.keep(&sessions).await.map(|never| match never {}) };
            let command = match async { Ok(commands.next().await) }.or(kept).await {
                Ok(command) => command,
                Err(failure) => {
                    // The next command tries again.
                    self.answer(Err(failure));
                    commands.next().await
                }
            };
            let Some((data, answer)) = command else { return };
            self.waiting.push(answer);
            let Some(data) = data else {
                let outcome = self.node.remove().await;
                return self.answer(outcome.map_err(Error::from));
            };
            self.node.set_payload(&data);
            (self.data, self.unwritten) = (data, true);
        }
    }

    fn answer(&mut self, outcome: Result<()>) {
        self.waiting.drain(..).for_each(|answer| drop(answer.send(outcome.clone())));
    }

    async fn keep(&mut self, sessions: &Sessions<C>) -> Result<Infallible> {
        loop {
            let client = sessions.live().await?;
            if client.session().id != self.node.client().session().id {
                self.node = Ephemeral::tagged(&client, self.path.clone(), &self.data, CreateMode::Ephemeral);
            }
            match self.mend_or_wait(&client).await {
                Err(Error::SessionEnded) => until_ended(&client).await,
                outcome => outcome?,
            }
        }
    }

    async fn mend_or_wait(&mut self, client: &C) -> Result<()> {
        let Some((path, czxid)) = self.node.create().await? else {
            return Ok(until_changed(client, &self.path).await?);
        };
        if self.unwritten {
            self.unwritten = found(retry(client, || client.set_data(&path, &self.data, None)).await)?.is_none();
        }
        let watched = found(retry(client, || client.get_and_watch_data(&path)).await)?;
        match watched.filter(|(_, stat, _)| stat.czxid == czxid) {
            None => self.node.doubt(),
            Some((data, ..)) if data != self.data => self.unwritten = true,
            Some((.., changed)) => {
                self.answer(Ok(()));
                changed.await;
            }
        }
        Ok(())
    }
}
