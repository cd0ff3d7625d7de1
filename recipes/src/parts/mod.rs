//! What the recipes share: retries, nodes that survive lost replies, and waiting in line.

mod clock;
mod ephemeral;
mod limits;
mod line;
mod parents;
mod receipt;
mod retry;
mod sessions;
mod tag;
mod version;
mod witness;

pub(crate) use clock::{ensemble_time, time_after};
pub(crate) use ephemeral::{Ephemeral, UNWATCHED_TIME, Writers};
pub use limits::{MAX_PATH_BYTES, MAX_PAYLOAD_BYTES};
pub(crate) use limits::{check_ops, check_payload, checked_child, checked_path};
pub(crate) use line::{COUNTER_LIMIT, Place, in_order, rank, watch_ahead};
pub(crate) use parents::{create_path, inherited, narrowed, prepare_parent, read_acl_ahead, restore_parent};
pub(crate) use receipt::Receipt;
pub use retry::retry;
pub(crate) use retry::{
    MOST_LOSSES, Tries, catch_up, children, data, fired_or_reconnected, found, is_deferral, is_loss, is_passing,
    until_changed, watch_children, within,
};
pub use sessions::Sessions;
pub(crate) use sessions::until_ended;
pub(crate) use tag::Tag;
pub(crate) use version::set_at_version;

/// Whether a call waits for what it wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    /// It waits as long as it takes.
    Yes,
    /// It asks ZooKeeper, and gives up if it would have to wait for another client.
    No,
}
