//! What the recipes share: retries, nodes that survive lost replies, and waiting in line.

mod ephemeral;
mod limits;
mod line;
mod receipt;
mod retry;
mod tag;

pub(crate) use ephemeral::Ephemeral;
pub use limits::{MAX_PATH_BYTES, MAX_PAYLOAD_BYTES};
pub(crate) use limits::{check_ops, check_payload, checked_path};
pub(crate) use line::{COUNTER_LIMIT, Place, in_order, rank};
pub(crate) use receipt::Receipt;
pub(crate) use retry::{catch_up, create_path, found, is_loss, retry, until_changed, within};
pub(crate) use tag::Tag;

/// Whether a call waits for what it wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// It waits as long as it takes.
    Yes,
    /// It asks ZooKeeper, and gives up if it would have to wait for another client.
    No,
}
