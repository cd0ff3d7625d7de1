//! `zksim completions`

use super::output;
use super::status::Status;
use anyhow::Result;

const HELP: &str = "\
Examples:
  source <(zksim completions bash)
  zksim completions fish > ~/.config/fish/completions/zksim.fish";

/// Print a script that makes a shell complete zksim's commands and options
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Which shell
    #[arg(ignore_case = true)]
    shell: clap_complete::Shell,
}

impl Args {
    pub fn execute(self, mut command: clap::Command) -> Result<Status> {
        // The generator panics if a write fails, so it writes to memory.
        let mut script = Vec::new();
        let program = std::env::current_exe()?;
        clap_complete::generate(
            self.shell,
            &mut command,
            program.file_stem().unwrap_or_default().to_string_lossy(),
            &mut script,
        );
        output::print(String::from_utf8(script)?.trim_end())?;
        Ok(Status::Pass)
    }
}
