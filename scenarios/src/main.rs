//! The `zksim` command.

fn main() -> std::process::ExitCode {
    zksim::cli::run(zksim::Catalogue::built_in())
}
