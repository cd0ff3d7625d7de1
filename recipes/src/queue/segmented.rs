use super::{
    folder::Folder,
    taker::{Order, Taker, take_methods},
};
use crate::{
    Error, Result, Wait,
    parts::{
        catch_up, check_payload, create_path, fired_or_reconnected, found, in_order, inherited, prepare_parent, retry,
    },
};
use std::collections::VecDeque;
use zksim_models::{self as zk, Acls, Client, CreateMode, NodePath, Op, Response, Zxid, sequence_number};

const DEFAULT_SEGMENT_ITEMS: u32 = 500;
/// The data version of a segment that still takes puts. Sealing it is its only write.
const OPEN: i32 = 0;
/// Starts the name of an item that was put back. The rest of that name sorts as the item first stood.
const RETURNED: &str = "back-";

/// A [`FifoQueue`](super::FifoQueue) that stays cheap when it is long, with the same guarantees.
///
/// Items live in numbered segments. A producer seals the last segment when it is full and opens the next, and a
/// consumer deletes a sealed segment when it is empty. So a listing is of one segment's items, or of the segments.
///
/// ```
/// # use zksim_recipes::{Client, Result, SegmentedQueue};
/// # async fn example(client: impl Client) -> Result<()> {
/// let mut queue = SegmentedQueue::new(&client, "/queues/clicks")?.with_segment_items(2)?;
/// for click in [b"a", b"b", b"c"] {
///     queue.put(click).await?;
/// }
/// assert_eq!(queue.take().await?, b"a");
/// # Ok(()) }
/// # include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run_example.rs.in"));
/// ```
#[derive(Debug)]
pub struct SegmentedQueue<C: Client> {
    taker: Taker<C, Head>,
    tail: Tail,
}

impl<C: Client> SegmentedQueue<C> {
    /// The queue at `path`, with 500 items a segment.
    pub fn new(client: &C, path: &str) -> Result<Self> {
        Ok(Self { taker: Taker::new(Folder::new(client, path)?, Head::default()), tail: Tail::default() })
    }

    /// Sets after how many items this producer seals a segment. Puts that are in flight then may add a few more.
    pub fn with_segment_items(mut self, items: u32) -> Result<Self> {
        if items == 0 {
            return Err(Error::InvalidArgument("a segment must hold at least one item"));
        }
        self.tail.capacity = items;
        Ok(self)
    }

    /// Adds an item at the back, as [`FifoQueue::put`](super::FifoQueue::put) does.
    pub async fn put(&mut self, payload: &[u8]) -> Result<()> {
        self.tail.put(&self.taker.folder, payload).await
    }

    take_methods!();
}

fn segment_path<C>(folder: &Folder<C>, number: u64) -> NodePath {
    folder.path.child(&format!("segments/{number}"))
}

fn empty_node(path: &NodePath, acls: &Acls) -> Op {
    Op::Create { path: path.clone(), data: b"".as_slice().into(), acls: acls.clone(), mode: CreateMode::Persistent }
}

/// Makes a transaction that others may have made already, or made needless.
async fn attempt(client: &impl Client, ops: Vec<Op>) -> Result<()> {
    use zk::Error::{BadVersion, NoNode, NodeExists, NotEmpty};
    match retry(client, || async { Ok(client.multi(ops.clone()).await?) }).await {
        Ok(_) | Err(BadVersion | NoNode | NodeExists | NotEmpty) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// The segments as one listing showed them.
struct Segments {
    first: u64,
    last: u64,
    /// Numbers come again if the queue is deleted and made anew. Such a segment is younger than this.
    changed: Zxid,
}

async fn segments<C: Client>(folder: &Folder<C>) -> Result<Segments> {
    let (client, parent) = (&folder.client, folder.path.child("segments"));
    loop {
        let Some((names, stat)) = found(retry(client, || client.get_children(&parent)).await)? else {
            // Together, so that a slow client cannot bring segment 0 back after it has been used up.
            create_path(client, &folder.path).await?;
            let acls = prepare_parent(client, &folder.path, CreateMode::Persistent).await?;
            let create = |path: &NodePath| empty_node(path, &acls);
            attempt(client, vec![create(&parent), create(&segment_path(folder, 0))]).await?;
            continue;
        };
        let numbers = || names.iter().filter_map(|name| name.parse::<u64>().ok());
        let (first, last) =
            numbers().min().zip(numbers().max()).ok_or(Error::Incompatible(parent, "has no segment"))?;
        return Ok(Segments { first, last, changed: stat.pzxid });
    }
}

#[derive(Debug)]
struct Tail {
    segment: Option<u64>,
    capacity: u32,
}

impl Default for Tail {
    fn default() -> Self {
        Self { segment: None, capacity: DEFAULT_SEGMENT_ITEMS }
    }
}

impl Tail {
    async fn put<C: Client>(&mut self, folder: &Folder<C>, payload: &[u8]) -> Result<()> {
        check_payload(payload)?;
        let mut listed = None;
        loop {
            let number = match self.segment {
                Some(number) => number,
                None => {
                    let Segments { last, changed, .. } = segments(folder).await?;
                    if listed.replace(changed) == Some(changed) {
                        let problem = "is sealed, yet no segment follows it";
                        return Err(Error::Incompatible(segment_path(folder, last), problem));
                    }
                    *self.segment.insert(last)
                }
            };
            let segment = segment_path(folder, number);
            let ops = [Op::check(&segment, Some(OPEN)), folder.new_item(&segment, "", payload)];
            match folder.receipt().commit(&ops).await? {
                Ok(responses) => {
                    if let Some(Response::Created(item, _)) = responses.last()
                        && sequence_number(item).is_some_and(|position| position + 1 >= self.capacity.into())
                    {
                        // The item is stored whatever happens here, and the next put tries to seal again.
                        self.segment = seal(folder, number).await.ok();
                    }
                    return Ok(());
                }
                Err(refusal) if refusal.index == Some(0) => self.segment = None,
                Err(refusal) => return Err(refusal.error.into()),
            }
        }
    }
}

/// Seals a segment and opens the next, whose number it returns.
async fn seal<C: Client>(folder: &Folder<C>, number: u64) -> Result<u64> {
    let segment = segment_path(folder, number);
    // A child that comes and goes wakes the consumers who wait on an empty segment.
    let bell = segment.child("bell");
    let acls = inherited(&folder.client, segment.parent()).await?.ok_or(zk::Error::NoNode)?;
    let ops = vec![
        Op::set_data(&segment, b"sealed", Some(OPEN)),
        empty_node(&segment_path(folder, number + 1), &acls),
        empty_node(&bell, &acls),
        Op::delete(&bell, None),
    ];
    attempt(&folder.client, ops).await.map(|()| number + 1)
}

/// The first segment, and the rest of its last listing.
#[derive(Debug, Default)]
struct Head {
    /// With the last change to the list that it was first in.
    segment: Option<(NodePath, Zxid)>,
    items: VecDeque<String>,
}

impl<C: Client> Order<C> for Head {
    async fn next(&mut self, folder: &Folder<C>, wait: Wait) -> Result<Option<NodePath>> {
        let client = &folder.client;
        let mut seen_empty = false;
        loop {
            let (segment, listed) = match &self.segment {
                Some(segment) => segment.clone(),
                None => {
                    let Segments { first, changed, .. } = segments(folder).await?;
                    self.segment.insert((segment_path(folder, first), changed)).clone()
                }
            };
            if let Some(name) = self.items.front() {
                return Ok(Some(segment.child(name)));
            }
            let listing = if seen_empty && wait == Wait::Yes {
                let session = client.connected().await?;
                let listing = retry(client, || client.get_and_watch_children(&segment)).await;
                listing
                    .map(|(names, stat, watcher)| (names, stat, Some(fired_or_reconnected(client, session, watcher))))
            } else {
                retry(client, || client.get_children(&segment)).await.map(|(names, stat)| (names, stat, None))
            };
            let Some((names, stat, watcher)) = found(listing)?.filter(|(_, stat, _)| stat.czxid <= listed) else {
                self.segment = None;
                continue;
            };
            if stat.version != OPEN && names.is_empty() {
                // By version, to spare an open segment of that number in a queue that has been made anew.
                attempt(client, vec![Op::delete(&segment, Some(stat.version))]).await?;
                self.segment = None;
            } else if names.iter().any(|name| sequence_number(name).is_none()) {
                return Err(Error::Incompatible(segment, "has a child that is not an item"));
            } else if !names.is_empty() {
                let (mut items, others): (Vec<_>, _) = names.into_iter().partition(|name| name.starts_with(RETURNED));
                items.sort_unstable();
                items.extend(in_order(client, &segment, others).await?);
                self.items = items.into();
            } else if let Some(watcher) = watcher {
                watcher.await;
                seen_empty = false;
            } else if seen_empty {
                return Ok(None);
            } else {
                if wait == Wait::No {
                    catch_up(client, &segment).await?;
                }
                seen_empty = true;
            }
        }
    }

    fn advance(&mut self) {
        self.items.pop_front();
    }

    /// At the front of the first segment, since the item's own may be gone.
    async fn put_back(folder: Folder<C>, path: NodePath, payload: Vec<u8>) -> Result<()> {
        let (segment, position) = (NodePath::from(path.parent()), sequence_number(&path).unwrap_or_default());
        let name = match path.name() {
            name if name.starts_with(RETURNED) => name.into(),
            _ => format!("{RETURNED}{:0>20}-{position:010}", segment.name()),
        };
        loop {
            let first = segment_path(&folder, segments(&folder).await?.first);
            match folder.receipt().commit(&[Op::create(&first.child(&name), &payload, CreateMode::Persistent)]).await? {
                Err(refusal) if refusal.error == zk::Error::NoNode => {}
                outcome => return Ok(outcome.map(drop).map_err(zk::Error::from)?),
            }
        }
    }
}
