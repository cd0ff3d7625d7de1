//! The parts that clients play, and the names that those give them.

use super::{ClientId, NodeId};
use serde::{Deserialize, Serialize};

/// How many clients play each role, in the order of their ids. A client past the last has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Roles(pub Vec<(String, usize)>);

impl Roles {
    /// Whether no client has a role.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many clients have one.
    pub fn clients(&self) -> usize {
        self.0.iter().fold(0, |sum, (_, count)| sum.saturating_add(*count))
    }

    /// The position of the client's role, and its number among those who play that.
    pub fn place(&self, client: ClientId) -> Option<(usize, usize)> {
        let mut number = client.index();
        let role =
            self.0.iter().position(|(_, count)| number.checked_sub(*count).map(|rest| number = rest).is_none())?;
        Some((role, number))
    }

    /// What reports call `node`, such as "broker 3".
    pub fn name(&self, node: impl Into<NodeId>) -> String {
        match node.into() {
            NodeId::Client(client) if let Some((role, number)) = self.place(client) => {
                format!("{} {number}", self.0[role].0)
            }
            node => node.to_string(),
        }
    }
}
