//! Signals, pipes, terminals and shells.

#![cfg(unix)]

use super::{Desk, Ran, UNFAIR};
use std::{
    io::{BufRead, BufReader, Read, Write},
    process::Stdio,
};

/// Sends `signal` once the first scenario has been reported, which shows that the handler is in place.
fn interrupt(desk: &Desk, arguments: &str, signal: &str) -> Ran {
    let mut child = desk.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut reader, mut stdout) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    reader.read_line(&mut stdout).unwrap();
    desk.shell(&format!("kill -{signal} {}", child.id())).exits(0);
    reader.read_to_string(&mut stdout).unwrap();
    Ran { stdout, ..child.wait_with_output().unwrap().into() }
}

#[test]
fn an_interrupt_reports_what_ran_and_keeps_the_failures() {
    for signal in ["INT", "TERM"] {
        let desk = Desk::with("it.toml", UNFAIR);
        let arguments = "run it.toml lock/fair queue/fifo --seeds 1000000000 --shard 1/2 --out kept --junit out.xml";
        let ran = interrupt(&desk, arguments, signal).exits(1);
        assert!(ran.stdout.contains("the campaign was interrupted"), "{ran:?}");
        assert!(ran.stdout.contains("0 passed, 1 failed, 2 inconclusive"), "{ran:?}");
        assert!(desk.read("out.xml").contains(r#"errors="2""#));
        assert_eq!(desk.files_in("kept"), ["it-seed-0.json"]);
        desk.zksim("merge kept").refuses("no finished shard");
    }
}

#[test]
fn a_campaign_under_nohup_outlasts_a_hangup() {
    let script = "mkfifo report; nohup zksim run lock/fair lock/herd --seeds 300 > report &
        { read -r first; kill -HUP $!; cat; } < report; wait $!";
    assert!(Desk::new().shell(script).exits(0).stdout.contains("lock/herd: pass, 300 runs"));
}

#[test]
fn a_closed_pipe_is_a_message() {
    for arguments in ["list", "show lock/fair", "run lock/fair --seeds 1 --json", "completions bash"] {
        let (reader, mut writer) = std::io::pipe().unwrap();
        drop(reader);
        // A process that another test is just starting may hold the reading end a little longer.
        while writer.write_all(b"?").is_ok() {}
        let ran: Ran = Desk::new().command(arguments).stdout(writer).output().unwrap().into();
        ran.refuses("cannot write to standard output: Broken pipe");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_a_message() {
    let desk = Desk::new();
    desk.shell("zksim list > /dev/full").refuses("No space left on device");
    let ran = desk.zksim("run lock/fair --seeds 1 --json --junit /dev/full").exits(2);
    assert!(ran.json()["verdict"] == "pass" && ran.stderr.contains("/dev/full: No space left on device"), "{ran:?}");
}

#[test]
fn a_failure_that_cannot_be_saved_is_still_told_and_leaves_no_part_behind() {
    let desk = Desk::with("it.toml", UNFAIR);
    let ran = desk.shell("trap '' XFSZ; ulimit -f 1; zksim run it.toml --out kept").exits(2);
    assert!(ran.stdout.contains("fairness is broken") && ran.stderr.contains("cannot write: kept"), "{ran:?}");
    assert_eq!(desk.files_in("kept"), [""; 0]);
}

#[test]
fn the_printed_command_replays_the_failure() {
    let desk = Desk::with("it.toml", UNFAIR);
    let report = desk.shell(r#"zksim run it.toml --out "it's a \$folder""#).exits(1).stdout;
    let command = report.lines().last().unwrap().strip_prefix("Replay it: ").unwrap();
    assert!(desk.shell(command).exits(1).stdout.contains("The trace is the saved one"));
}

#[test]
fn bash_completes_options() {
    let script = "source <(zksim completions bash); COMP_WORDS=(zksim run --sh); COMP_CWORD=2
        _zksim zksim --sh run; echo ${COMPREPLY[@]}";
    assert_eq!(Desk::new().shell(script).exits(0).stdout, "--shard\n");
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_gets_a_bar_and_colour_unless_it_asks_for_none() {
    let on_terminal = |command| {
        let script = format!("script -qec 'stty cols 100; unset NO_COLOR; TERM=xterm {command}' /dev/null");
        Desk::new().shell(&script).exits(0).stdout
    };
    let campaign = on_terminal("zksim run lock/fair --time 1s");
    assert!(campaign.contains("/s, ") && campaign.contains(" left") && !campaign.contains("\x1b[0m"), "{campaign}");
    assert!(on_terminal("zksim --help").contains('\x1b'));
    assert!(!on_terminal("NO_COLOR=1 zksim --help").contains('\x1b'));
}
