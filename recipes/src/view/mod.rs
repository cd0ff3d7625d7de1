//! Local views of the tree, and the recipes that publish to them. All carry on after a session expires.

mod cache;
mod config;
mod follower;
mod group;
mod instance;
mod membership;
mod registry;
mod ttl_node;

pub use cache::{CacheEvent, CachedNode, TreeCache};
pub use config::{Config, Revision, Setting, Subscription};
pub use group::{Group, GroupEvent, GroupView};
pub use instance::ServiceInstance;
pub use membership::Membership;
pub use registry::{Discovery, Registration, Registry};
pub use ttl_node::TtlNode;
