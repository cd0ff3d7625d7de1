//! What to add to a build in which code has left the simulation.

pub(super) const RENAME_TOKIO: &str = "Give each crate that uses tokio this line, with its features:
tokio = { package = \"madsim-tokio\", version = \"0.2\" }";

const PATCH_THE_CLIENT: &str =
    "If it uses zookeeper-client, call `with_sockets` on the scenario, and run `cargo update` \
with these lines in Cargo.toml, and the path of your checkout in them:
[patch.crates-io]
ahash = { path = \"zksim/adapters/rust/ahash\" }
async-io = { path = \"zksim/adapters/rust/async-io\" }
async-net = { path = \"zksim/adapters/rust/async-net\" }
async-select = { path = \"zksim/adapters/rust/async-select\" }";

/// For a panic at `site`.
pub(super) fn for_panic(site: &str, message: &str) -> Option<&'static str> {
    let starts_a_thread = site.contains("/thread/") && site.contains("library") || site.contains("async-io-");
    match () {
        _ if starts_a_thread || message == "no spawner" => Some(PATCH_THE_CLIENT),
        _ if message.contains("Tokio 1.x") => Some(RENAME_TOKIO),
        _ => None,
    }
}
