//! A user's own program, with every command for the scenarios of their own family.

mod once;

use zksim::{Catalogue, Client, CreateMode, Fallible, SimClient, zk::Error};

async fn claim(zk: &SimClient, path: &str, mode: CreateMode) -> Fallible<bool> {
    match zk.create(path, b"", mode).await {
        Err(Error::NodeExists) => Ok(false),
        created => Ok(created.map(|_| true)?),
    }
}

fn main() -> std::process::ExitCode {
    let with_node = |mode| once::scenario(async move |zk, path| claim(zk, path, mode).await);
    let catalogue = Catalogue::new()
        .with("once/persistent", "The claim stays", with_node(CreateMode::Persistent))
        .with("once/ephemeral", "The claim goes with its session", with_node(CreateMode::Ephemeral));
    zksim::cli::run(catalogue)
}
