//! Every version of every node with its lifetime, so that the page can show the tree at any event without a copy each.

use super::{Words, lane};
use serde::Serialize;
use zksim_models::{
    Map, NodePath,
    history::{Change, History, MirrorNode, NodeId},
};

/// The most of a node's data that is shown.
const SHOWN_BYTES: usize = 200;

/// The words of a path and of its data, the owner's lane if it is ephemeral, the event that wrote it, and the event
/// that replaced or deleted it.
#[derive(Serialize)]
pub(super) struct Version(usize, usize, Option<usize>, usize, Option<usize>);

fn shown(data: &[u8]) -> String {
    let head = &data[..data.len().min(SHOWN_BYTES)];
    let text = match str::from_utf8(data) {
        Ok(text) if !text.contains(char::is_control) => text[..text.floor_char_boundary(SHOWN_BYTES)].into(),
        _ => head.escape_ascii().to_string(),
    };
    if head.len() == data.len() { text } else { format!("{text}… ({} bytes)", data.len()) }
}

pub(super) fn versions(history: &History, words: &mut Words) -> Vec<Version> {
    let (owners, mut mirror) = (history.session_owners(), history.initial.clone());
    let mut versions: Vec<Version> = Vec::new();
    let mut newest: Map<NodePath, usize> = Map::default();
    let mut update = |path: &NodePath, node: Option<&MirrorNode>, at: usize| {
        if let Some(index) = newest.swap_remove(path) {
            let Version(.., until) = &mut versions[index];
            *until = Some(at);
        }
        if let Some(node) = node {
            let owner = node.owner.and_then(|session| owners.get(&session));
            let owner = owner.map(|client| lane(history, NodeId::Client(*client)));
            newest.insert(path.clone(), versions.len());
            versions.push(Version(words.id(path), words.id(shown(&node.data)), owner, at, None));
        }
    };
    mirror.nodes.iter().for_each(|(path, node)| update(path, Some(node), 0));
    for (id, txn) in history.commits() {
        mirror.apply(id, txn);
        let writes = txn.changes().iter().filter(|change| !matches!(change, Change::Check { .. }));
        writes.for_each(|change| update(change.path(), mirror.nodes.get(change.path()), id.0));
    }
    versions
}

#[cfg(test)]
mod tests {
    use super::shown;

    #[test]
    fn data_is_shown_as_text_escaped_or_cut() {
        assert_eq!(shown("größe".as_bytes()), "größe");
        assert_eq!(shown(b"\x00a\xff"), r"\x00a\xff");
        assert_eq!(shown("€".repeat(100).as_bytes()), format!("{}… (300 bytes)", "€".repeat(66)));
    }
}
