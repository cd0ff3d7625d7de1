//! Every command of `zksim`, for the scenarios of any catalogue.
//!
//! ```no_run
//! # fn my_scenario() -> zksim::Scenario { zksim::Scenario::script(async |_| Ok(())) }
//! fn main() -> std::process::ExitCode {
//!     zksim::cli::run(zksim::Catalogue::new().with("mine", "What it tests", my_scenario()))
//! }
//! ```

mod compare;
mod completions;
mod draw;
mod duration;
mod explore;
mod list;
mod merge;
mod output;
mod progress;
mod replay;
mod results;
mod run;
mod serve;
mod show;
mod source;
mod status;

use crate::Catalogue;
use clap::{CommandFactory, FromArgMatches, Parser};
use status::Status;
use std::process::ExitCode;
use zksim_reports::printable;

const HELP: &str = "\
Examples:
  zksim list                       The built-in scenarios
  zksim run lock/fair              1,000 seeds of the fair lock under random faults
  zksim show lock/fair > my.toml   A scenario file to edit and run
  zksim replay FAILURE.json        Run a saved failure again
  zksim compare                    Which lock suits a load

Exit status: 0 pass, 1 a property failed, 2 bad input or output that cannot be written, 3 inconclusive.";

/// A deterministic simulation testbed for ZooKeeper recipes.
#[derive(Parser)]
#[command(name = "zksim", version, after_help = HELP, max_term_width = 120)]
enum Command {
    List(list::Args),
    Show(show::Args),
    Run(run::Args),
    Explore(explore::Args),
    Replay(replay::Args),
    Draw(draw::Args),
    Compare(Box<compare::Args>),
    Serve(serve::Args),
    Merge(merge::Args),
    Completions(completions::Args),
}

/// The examples in the help are of built-in scenarios, so a program without those has none.
fn command(catalogue: &Catalogue) -> clap::Command {
    if catalogue.find("lock/fair").is_ok() {
        return Command::command();
    }
    let exit_statuses = HELP.lines().next_back().unwrap_or_default();
    Command::command().after_help(exit_statuses).mut_subcommands(|command| command.after_help(None::<&str>))
}

/// clap quotes a bad argument as it is, so a message that would act on the terminal is printed without colour.
fn parse_arguments(command: clap::Command) -> Command {
    command.try_get_matches().and_then(|matches| Command::from_arg_matches(&matches)).unwrap_or_else(|error| {
        let is_printable = |argument: &str| printable(argument) == argument;
        if !error.use_stderr() || std::env::args_os().all(|argument| is_printable(&argument.to_string_lossy())) {
            error.exit()
        }
        output::note(error.render().to_string().trim_end());
        std::process::exit(error.exit_code())
    })
}

/// Carries out the command in this process's arguments, and returns its exit status.
pub fn run(catalogue: Catalogue) -> ExitCode {
    crate::init_logging();
    let outcome = match parse_arguments(command(&catalogue)) {
        Command::List(args) => args.execute(catalogue),
        Command::Show(args) => args.execute(catalogue),
        Command::Run(args) => args.execute(catalogue),
        Command::Explore(args) => args.execute(catalogue),
        Command::Replay(args) => args.execute(catalogue),
        Command::Serve(args) => args.execute(),
        Command::Draw(args) => args.execute(catalogue),
        Command::Compare(args) => args.execute(catalogue),
        Command::Merge(args) => args.execute(),
        Command::Completions(args) => args.execute(command(&catalogue)),
    };
    let status = outcome.unwrap_or_else(|error| {
        output::note(format_args!("error: {error:#}"));
        Status::BadInput
    });
    status.into()
}
