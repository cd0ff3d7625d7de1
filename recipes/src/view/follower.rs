//! Keeps a cache equal to the tree for the life of one session.
//!
//! Each node's data, and its list of children, goes round a loop: read and watch, wait, read again. A loop ends when
//! its node is missing, and the parent's loop starts another if it comes back. That is sound because answers are
//! handled in the order in which the server gave them.

use super::cache::{CachedNode, SharedContents};
use crate::{
    Error, Result,
    parts::{Tries, catch_up, is_passing},
};
use futures_lite::{FutureExt, StreamExt, future};
use futures_util::stream::FuturesUnordered;
use std::{collections::VecDeque, convert::Infallible};
use zksim_models::{self as zk, Client, NodePath, Read, Reply, Request, Response, Set, Watcher};

/// One of the loops.
type Interest = (Read, NodePath);

pub(super) async fn follow<C: Client>(
    client: C,
    root: &NodePath,
    depth: usize,
    contents: &SharedContents,
) -> Result<Infallible> {
    // This request is never too large, so its losses mean only a long wait for a quorum.
    while let Err(error) = catch_up(&client, root).await {
        if error != zk::Error::ConnectionLoss {
            return Err(error.into());
        }
    }
    let mut loops = Loops { root, depth, contents, running: Set::default(), due: Vec::new() };
    loops.start(Read::GetData, root.clone());
    contents.lock().nodes.keys().for_each(|path| loops.start(Read::GetData, path.clone()));
    let (mut sent, mut watches) = (VecDeque::new(), FuturesUnordered::new());
    let (mut tries, mut passing) = (Tries::default(), None);
    loop {
        // One drop fails all that was sent, and counts once.
        if let Some(error) = passing.take_if(|_| sent.is_empty()) {
            tries.failed(&client, error).await?;
        }
        if passing.is_none() && !loops.due.is_empty() {
            client.connected().await?;
            for (read, path) in loops.due.drain(..) {
                let call = client.call(Request::Read { read, path: path.clone(), watch: true });
                sent.push_back((call, client.session(), (read, path)));
            }
        }
        if let Some((call, session, interest)) = sent.pop_front() {
            let answer = call.await;
            match answer {
                Err(error) if is_passing(error) => passing = Some(error),
                _ => tries = Tries::default(),
            }
            let reconnect = misses_creates(&answer).then(|| client.session_changed(session));
            if let Some((watcher, next)) = loops.answered(interest, answer)? {
                watches.push(fired(watcher, reconnect, next));
            }
            continue;
        }
        if let Some(loaded) = contents.lock().loaded.take() {
            let _ = loaded.send(());
        }
        let mut woken = watches.next().await;
        while let Some(interest) = woken {
            loops.due.push(interest.ok_or(Error::SessionEnded)?);
            woken = future::poll_once(watches.next()).await.flatten();
        }
    }
}

/// Whether this lists a parent whose counter is at its limit. Creates then leave its `pzxid` alone, so a watch that is
/// restored after a reconnect misses them.
fn misses_creates(answer: &zk::Result<Reply>) -> bool {
    // `cversion` is twice the counter, less the number of children.
    matches!(answer, Ok(Reply { response: Response::Children2(_, stat), .. })
        if stat.cversion.wrapping_add(stat.num_children) == i32::MAX.wrapping_mul(2))
}

/// Gives `next` when the watch fires or `reconnect` ends, and `None` when the session does.
async fn fired(mut watcher: Watcher, reconnect: Option<impl Future>, next: Interest) -> Option<Interest> {
    let reconnected = async {
        match reconnect {
            Some(reconnect) => _ = reconnect.await,
            None => future::pending().await,
        }
        Some(())
    };
    async { watcher.next().await.map(drop) }.or(reconnected).await.and(Some(next))
}

struct Loops<'a> {
    root: &'a NodePath,
    depth: usize,
    contents: &'a SharedContents,
    running: Set<Interest>,
    /// The reads to send.
    due: Vec<Interest>,
}

impl Loops<'_> {
    fn start(&mut self, read: Read, path: NodePath) {
        if self.running.insert((read, path.clone())) {
            self.due.push((read, path));
        }
    }

    /// Handles an answer. Returns the watch that it set, and the read to make when that fires.
    fn answered(&mut self, (read, path): Interest, answer: zk::Result<Reply>) -> Result<Option<(Watcher, Interest)>> {
        let is_root = path == *self.root;
        let reply = match answer {
            Ok(reply) => reply,
            Err(error) => {
                match error {
                    _ if is_passing(error) => self.due.push((read, path)),
                    zk::Error::NoAuth if is_root => return Err(error.into()),
                    zk::Error::NoNode | zk::Error::NoAuth => self.missing(read, path),
                    _ => return Err(error.into()),
                }
                return Ok(None);
            }
        };
        match reply.response {
            Response::Data(data, stat) => {
                let level = path[self.root.len()..].split('/').filter(|segment| !segment.is_empty()).count();
                if level < self.depth {
                    self.start(Read::GetChildren2, path.clone());
                }
                self.contents.lock().store(CachedNode { path: path.clone(), data, stat });
            }
            Response::Children2(names, _) => names.iter().for_each(|name| self.start(Read::GetData, path.child(name))),
            // The root came back before the watch for that was set.
            Response::Stat(_) => {
                self.due.push((Read::GetData, path));
                return Ok(None);
            }
            _ => {}
        }
        let next = if read == Read::Exists { Read::GetData } else { read };
        Ok(Some((reply.watcher.ok_or(zk::Error::MarshallingError)?, (next, path))))
    }

    fn missing(&mut self, read: Read, path: NodePath) {
        if read == Read::GetData {
            self.contents.lock().remove(&path);
        }
        if read == Read::GetData && path == *self.root {
            self.due.push((Read::Exists, path));
        } else {
            self.running.swap_remove(&(read, path));
        }
    }
}
