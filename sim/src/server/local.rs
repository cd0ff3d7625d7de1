//! What a server does from its own replica, which may be stale: reads, and the setting and firing of watches.

use super::frontend::{Frontend, send};
use crate::{net::LinkId, protocol::ToClient, tree::Tree, world::Env};
use zksim_models::{
    Acls, Error, EventType, NodePath, Permissions, Read, Request, Response, Result, WatchKind, WatchSet, WatchedEvent,
    Xid, Zxid, history::Change,
};

impl Frontend {
    pub fn answer_locally(&mut self, link: LinkId, xid: Xid, request: Request, tree: &Tree, env: &mut Env) {
        let connection = &self.connections[link];
        let read_tree = |read, path: &str| tree.read(read, path, connection.session, &connection.identity);
        let found = |found: bool| if found { Ok(Response::Done) } else { Err(Error::NoWatcher) };
        let result: Result<Response> = match request {
            Request::Ping | Request::Sync { .. } => Ok(Response::Done),
            Request::Read { read, path, watch } => read_tree(read, &path).inspect(|_| match read {
                Read::Exists | Read::GetData if watch => self.watches.add(&path, link, WatchKind::Data),
                Read::GetChildren | Read::GetChildren2 if watch => self.watches.add(&path, link, WatchKind::Child),
                _ => {}
            }),
            Request::MultiRead(reads) => {
                Ok(Response::MultiRead(reads.iter().map(|(read, path)| read_tree(*read, path)).collect()))
            }
            Request::AddWatch { path, mode } => {
                self.watches.add(&path, link, mode.into());
                Ok(Response::Done)
            }
            Request::CheckWatches { path, kind } => found(self.watches.has(&path, link, kind)),
            Request::RemoveWatches { path, kind } => {
                found(self.watches.has(&path, link, kind)).inspect(|_| self.watches.remove(&path, link, kind))
            }
            Request::SetWatches(watches) => {
                self.restore_watches(link, *watches, tree, env);
                Ok(Response::Done)
            }
            _ => Err(Error::Unimplemented),
        };
        send(link, ToClient::Reply(xid, self.last_zxid, result), env);
    }

    /// Fires the watches whose change the client missed, as far as the tree still shows it, and sets the rest.
    fn restore_watches(&mut self, link: LinkId, watches: WatchSet, tree: &Tree, env: &mut Env) {
        let identity = &self.connections[link].identity;
        let mut missed = |event_type, path: NodePath| {
            if tree.get(&path).is_none_or(|node| identity.may(Permissions::READ, &node.acls)) {
                send(link, ToClient::Event(WatchedEvent { event_type, path }, None), env);
            }
        };
        for path in watches.data {
            match tree.get(&path) {
                None => missed(EventType::NodeDeleted, path),
                Some(node) if node.mzxid > watches.seen => missed(EventType::NodeDataChanged, path),
                Some(_) => self.watches.add(&path, link, WatchKind::Data),
            }
        }
        for path in watches.exist {
            match tree.get(&path) {
                Some(_) => missed(EventType::NodeCreated, path),
                None => self.watches.add(&path, link, WatchKind::Data),
            }
        }
        for path in watches.child {
            match tree.get(&path) {
                None => missed(EventType::NodeDeleted, path),
                Some(node) if node.pzxid > watches.seen => missed(EventType::NodeChildrenChanged, path),
                Some(_) => self.watches.add(&path, link, WatchKind::Child),
            }
        }
        for path in watches.persistent {
            self.watches.add(&path, link, WatchKind::Persistent);
        }
        for path in watches.recursive {
            self.watches.add(&path, link, WatchKind::PersistentRecursive);
        }
    }

    /// Fires the watches of a change that is about to be applied to `tree`.
    pub fn fire_watches(&mut self, change: &Change, zxid: Zxid, tree: &Tree, env: &mut Env) {
        let (event_type, new_acls) = match change {
            Change::Create { acls, .. } => (EventType::NodeCreated, Some(acls)),
            Change::Delete { .. } => (EventType::NodeDeleted, None),
            Change::SetData { .. } => (EventType::NodeDataChanged, None),
            Change::SetAcl { .. } | Change::Check { .. } => return,
        };
        let mut fire = |event_type, path: &NodePath, new_acls: Option<&Acls>| {
            let woken = self.watches.trigger(event_type, path);
            if woken.is_empty() {
                return;
            }
            let acls = new_acls.or_else(|| tree.get(path).map(|node| &node.acls));
            let event = WatchedEvent { event_type, path: path.clone() };
            for link in woken {
                if acls.is_none_or(|acls| self.connections[link].identity.may(Permissions::READ, acls)) {
                    send(link, ToClient::Event(event.clone(), Some(zxid)), env);
                }
            }
        };
        fire(event_type, change.path(), new_acls);
        if event_type != EventType::NodeDataChanged {
            fire(EventType::NodeChildrenChanged, &change.path().parent().into(), None);
        }
    }
}
