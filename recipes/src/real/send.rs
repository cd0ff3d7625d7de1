//! Requests as calls of `zookeeper-client`.

use super::convert::{self, CreateArguments};
use futures_lite::future::{poll_once, ready};
use futures_lite::{FutureExt, Stream, StreamExt, stream};
use std::pin::Pin;
use std::sync::{Arc, Mutex, Weak};
use tokio::sync::watch;
use zksim_models::{
    Error, MultiError, NodePath, Op, Read, Reply, Request, Response, Result, Session, WatchedEvent, Watcher,
};
use zookeeper_client as zk;

/// A request that is on its way.
pub(super) type Sent<'a> = Pin<Box<dyn Future<Output = Result<Reply>> + Send + 'a>>;

type Outcome<T = Response> = Result<T, zk::Error>;
type LastingWatch = (NodePath, zk::AddWatchMode);

pub(super) struct Sender<'a> {
    client: &'a zk::Client,
    session: watch::Receiver<Session>,
    /// Each lives as long as its watcher.
    lasting: Mutex<Vec<Weak<LastingWatch>>>,
}

impl<'a> Sender<'a> {
    pub(super) fn new(client: &'a zk::Client, session: watch::Receiver<Session>) -> Self {
        Self { client, session, lasting: Mutex::default() }
    }

    /// Sends a request now: the first poll of its future is what hands it over.
    pub(super) async fn send(&self, request: Request) -> Sent<'_> {
        let mut sent: Sent<'_> = Box::pin(async move {
            request.validate().map_err(|_| Error::BadArguments)?;
            self.call(request).await.map_err(convert::error)
        });
        poll_once(&mut sent).await.map_or(sent, |result| Box::pin(ready(result)))
    }

    /// `zookeeper-client` 0.11.2 leaves persistent watches out when it restores watches, so they would go silent
    /// after a reconnect. A request queued on each change of state sets them again; its own watcher is not needed.
    pub(super) fn restore_lasting_watches(&self) {
        for watch in self.lasting.lock().expect("no holder panics").iter().filter_map(Weak::upgrade) {
            drop(self.client.watch(&watch.0, watch.1));
        }
    }

    async fn call(&self, request: Request) -> Outcome<Reply> {
        let response = match request {
            Request::Write(op) => self.write(op).await?,
            Request::Multi(ops) => self.multi(ops).await?,
            Request::Read { read, path, watch: true } => return self.read_and_watch(read, &path).await,
            Request::Read { read, path, .. } => self.read(read, &path).await?,
            Request::MultiRead(reads) => self.multi_read(reads).await?,
            Request::AddWatch { path, mode } => return self.add_watch((path, convert::watch_mode(mode))).await,
            Request::Sync { path } => self.client.sync(&path).await.map(|()| Response::Done)?,
            Request::Auth { scheme, credentials } => {
                self.client.auth(&scheme, &credentials).await.map(|()| Response::Done)?
            }
            _ => return Err(zk::Error::Unimplemented),
        };
        Ok(Reply { response, watcher: None })
    }

    async fn write(&self, op: Op) -> Outcome {
        Ok(match op {
            Op::Create { path, data, acls, mode } => {
                let arguments = CreateArguments::new(&acls, mode);
                let (stat, counter) = self.client.create(&path, &data, &arguments.options()).await?;
                let path = if mode.is_sequential() { format!("{path}{counter}").into() } else { path };
                Response::Created(path, convert::stat(stat))
            }
            Op::Delete { path, version } => self.client.delete(&path, version).await.map(|()| Response::Done)?,
            Op::SetData { path, data, version } => {
                Response::Stat(convert::stat(self.client.set_data(&path, &data, version).await?))
            }
            Op::SetAcl { path, acls, version } => {
                Response::Stat(convert::stat(self.client.set_acl(&path, &convert::to_acls(&acls), version).await?))
            }
            Op::Check { .. } => return Err(zk::Error::Unimplemented),
        })
    }

    async fn multi(&self, ops: Vec<Op>) -> Outcome {
        let refused =
            |index, error| Response::Multi(Err(MultiError { index: Some(index), error: convert::error(error) }));
        let mut writer = self.client.new_multi_writer();
        for (index, op) in ops.iter().enumerate() {
            let added = match op {
                Op::Create { path, data, acls, mode } => {
                    writer.add_create(path, data, &CreateArguments::new(acls, *mode).options())
                }
                Op::Delete { path, version } => writer.add_delete(path, *version),
                Op::SetData { path, data, version } => writer.add_set_data(path, data, *version),
                Op::Check { path, version } => writer.add_check_version(path, version.unwrap_or(-1)),
                Op::SetAcl { .. } => Err(zk::Error::Unimplemented),
            };
            if let Err(error) = added {
                return Ok(refused(index, error));
            }
        }
        match writer.commit().await {
            Ok(results) => Ok(Response::Multi(Ok(results.into_iter().map(convert::write_result).collect()))),
            Err(zk::MultiWriteError::OperationFailed { index, source }) => Ok(refused(index, source)),
            Err(zk::MultiWriteError::RequestFailed { source }) => Err(source),
        }
    }

    async fn multi_read(&self, reads: Vec<(Read, NodePath)>) -> Outcome {
        let mut reader = self.client.new_multi_reader();
        for (read, path) in &reads {
            match read {
                Read::GetData => reader.add_get_data(path)?,
                Read::GetChildren => reader.add_get_children(path)?,
                _ => return Err(zk::Error::Unimplemented),
            }
        }
        Ok(Response::MultiRead(reader.commit().await?.into_iter().map(convert::read_result).collect()))
    }

    async fn read(&self, read: Read, path: &str) -> Outcome {
        let client = self.client;
        match read {
            Read::Exists => client.check_stat(path).await.map(convert::presence),
            Read::GetData => client.get_data(path).await.map(|(data, stat)| convert::data(&data, stat)),
            Read::GetChildren => client.list_children(path).await.map(Response::Children),
            Read::GetChildren2 => {
                client.get_children(path).await.map(|(names, stat)| Response::Children2(names, convert::stat(stat)))
            }
            Read::GetAcl => {
                client.get_acl(path).await.map(|(acls, stat)| Response::Acls(convert::acls(&acls), convert::stat(stat)))
            }
            Read::GetEphemerals => {
                Ok(Response::Paths(client.list_ephemerals(path).await?.into_iter().map(NodePath::from).collect()))
            }
            Read::GetAllChildrenNumber => client.count_descendants_number(path).await.map(Response::Count),
        }
    }

    async fn read_and_watch(&self, read: Read, path: &str) -> Outcome<Reply> {
        let (response, watcher) = match read {
            Read::Exists => {
                let (stat, watcher) = self.client.check_and_watch_stat(path).await?;
                (convert::presence(stat), watcher)
            }
            Read::GetData => {
                let (data, stat, watcher) = self.client.get_and_watch_data(path).await?;
                (convert::data(&data, stat), watcher)
            }
            Read::GetChildren => {
                let (names, watcher) = self.client.list_and_watch_children(path).await?;
                (Response::Children(names), watcher)
            }
            Read::GetChildren2 => {
                let (names, stat, watcher) = self.client.get_and_watch_children(path).await?;
                (Response::Children2(names, convert::stat(stat)), watcher)
            }
            _ => return Ok(Reply { response: self.read(read, path).await?, watcher: None }),
        };
        // The stream stays open after its one event, since its end would mean the end of the session.
        let events = stream::once_future(watcher.changed()).filter_map(convert::event).chain(stream::pending());
        Ok(Reply { response, watcher: Some(self.until_session_ends(events)) })
    }

    async fn add_watch(&self, watch: LastingWatch) -> Outcome<Reply> {
        let watch = Arc::new(watch);
        {
            let mut lasting = self.lasting.lock().expect("no holder panics");
            if lasting.len() == lasting.capacity() {
                lasting.retain(|watch| watch.strong_count() > 0);
            }
            lasting.push(Arc::downgrade(&watch));
        }
        let watcher = self.client.watch(&watch.0, watch.1).await?;
        let events = stream::unfold((watcher, watch), async |(mut watcher, watch)| {
            let event = watcher.changed().await;
            (!event.session_state.is_terminated()).then_some((event, (watcher, watch)))
        });
        let events = events.filter_map(convert::event).chain(stream::pending());
        Ok(Reply { response: Response::Done, watcher: Some(self.until_session_ends(events)) })
    }

    /// Ends `events` once `Client::session` says that the session is over, and no sooner.
    fn until_session_ends(&self, events: impl Stream<Item = WatchedEvent> + Send + Sync + 'static) -> Watcher {
        Watcher::new(
            stream::unfold((Box::pin(events), self.session.clone()), async |(mut events, mut session)| {
                let ended = async {
                    _ = session.wait_for(|session| session.state.is_terminal()).await;
                    None
                };
                let event = events.next().or(ended).await?;
                Some((event, (events, session)))
            })
            .fuse(),
        )
    }
}
