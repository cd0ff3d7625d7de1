use super::Item;
use crate::{Data, NodePath};
use std::fmt;

/// What a client believes about the tree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields are explained with their variants")]
pub enum View {
    /// These are all the nodes below `root`, and their data.
    Nodes { root: NodePath, nodes: Vec<(NodePath, Data)> },
    /// These are all the items that nodes at or below `root` hold, whatever the layout.
    Items { root: NodePath, items: Vec<Item> },
    /// Some node holds this item, as a registrant believes of its record.
    Listed(Item),
    /// No node holds this item any more.
    Unlisted(Item),
}

impl fmt::Display for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nodes { root, nodes } => write!(f, "sees {} nodes below {root}", nodes.len()),
            Self::Items { root, items } => {
                write!(f, "sees the items {:?} in {root}", items.iter().map(|item| item.0).collect::<Vec<_>>())
            }
            Self::Listed(item) => write!(f, "believes that {item} is listed"),
            Self::Unlisted(item) => write!(f, "believes that {item} is no longer listed"),
        }
    }
}
