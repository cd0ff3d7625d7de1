//! zksim's commands, for its recipes on `RealClient` and for the lock of `zookeeper-client`.

use zksim::Catalogue;
use zksim_recipes::real::RealClient;

mod client_lock;
#[cfg(test)]
mod tests;

fn catalogue() -> Catalogue {
    [Catalogue::recipes_on::<RealClient>(), client_lock::catalogue()].into_iter().collect()
}

fn main() -> std::process::ExitCode {
    zksim::cli::run(catalogue())
}
