//! Scenario files: the examples, `show`, and what people get wrong.

use super::{Desk, in_crate, meets_expectation};
use std::fs;
use zksim::{Scenario, catalogue};

fn load(contents: impl AsRef<[u8]>) -> Result<Scenario, String> {
    Scenario::load(&Desk::with("it.toml", contents).path("it.toml")).map_err(|error| error.to_string())
}

#[test]
fn every_example_does_what_it_says() {
    let paths = fs::read_dir(in_crate("examples")).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|extension| extension == "toml")).collect();
    assert!(paths.len() >= 6);
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.starts_with("# Expect: "), "{path:?}");
        let result = meets_expectation(&text, 30);
        let shown = match path.file_stem().unwrap().to_str().unwrap() {
            "paused-holder" => vec!["/stale_holds/paused", "/sometimes/fencing refuses a stale holder"],
            "cut-off-server" => vec!["/stale_holds/cut-off-server"],
            _ => vec![],
        };
        for count in shown {
            assert!(result.pointer(count).and_then(|count| count.as_u64()) > Some(0), "{count} in {result}");
        }
        let scenario = load(text).unwrap();
        assert_eq!(load(scenario.to_toml().unwrap()).unwrap().definition, scenario.definition);
    }
}

#[test]
fn every_built_in_scenario_prints_as_a_file_that_draws_the_same_runs() {
    for scenario in catalogue::all().iter().map(catalogue::Entry::scenario) {
        let read = load(scenario.to_toml().unwrap()).unwrap();
        assert_eq!((&read.name, &read.definition), (&scenario.name, &scenario.definition));
        assert_eq!(read.case(5), scenario.case(5));
    }
    let desk = Desk::new();
    desk.write("it.toml", desk.zksim("show lock/fair").exits(0).stdout);
    assert_eq!(desk.zksim("run it.toml --seeds 9 --json").json(), desk.zksim("run lock/fair --seeds 9 --json").json());
}

#[test]
fn the_commented_settings_of_a_printed_file_can_be_switched_on() {
    let text = catalogue::find("lock/fair").unwrap().scenario().to_toml().unwrap();
    let lines = text.lines().map(|line| if line.contains(" = ") { line.trim_start_matches("# ") } else { line });
    let case = load(lines.collect::<Vec<_>>().join("\n")).unwrap().case(1);
    assert_eq!((case.run.cluster.tick, case.load), (zksim::ClusterConfig::default().tick, zksim::Load::default()));
}

#[test]
fn spelling_and_encoding_make_no_difference() {
    let plain = "recipe = 'lock/read-write'\nsession_timeout = '1m 30s'\nproperties = ['no-orphans']\n\
        [[presets]]\npath = '/A b'\ndata = ' Zoë_'\n\
        [[faults]]\nkind = 'cut-off'\nclient = 'holder'\nat = '250ms'\nlasts = '5m'\n";
    let typed = " Recipe=' Lock/Read_Write'\n\tSession-Timeout = '90 S' \nPROPERTIES = ['No Orphans ',]\n\
        [[Presets]]\nPath = '/A b'\nData = ' Zoë_'\n\
        [[ Faults ]]\nKind = 'CUT_OFF'\nclient = 'Holder'\nAt = '0.25s'\nlasts = ' 5M'";
    let utf16: Vec<u8> = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let expected = load(plain).unwrap();
    let preset = &expected.definition.cluster.presets.as_ref().unwrap()[0];
    assert_eq!((&*preset.path, &*preset.data), ("/A b", " Zoë_"));
    for variant in [typed.into(), plain.replace('\n', "\r\n").into(), format!("\u{feff}{plain}").into(), utf16] {
        let read = load(variant).unwrap();
        assert_eq!((&read.recipe, &read.definition), (&expected.recipe, &expected.definition));
    }
}

/// The mistake is on the last line of `text`.
#[track_caller]
fn refuses(text: &str, fix: &str) {
    let error = load(format!("{text}\n\n# The end.\n")).unwrap_err();
    assert!(error.contains(&format!("it.toml:{}: ", text.lines().count())) && error.contains(fix), "{text}\n{error}");
}

#[test]
fn a_wrong_setting_gets_its_line_and_its_fix() {
    refuses("clients = 3", "`recipe` is missing");
    refuses("\nrecipie = 'lock/fair'", "did you mean `recipe`?");
    refuses("\nrecipe = 'fair'", "did you mean `lock/fair`?");
    for (lines, fix) in [
        ("version = 2", "version 2, and this zksim reads version 1"),
        ("client = 3", "did you mean `clients`?"),
        ("zzz = 3", "the keys here are"),
        ("seeds = 3", "an option of `zksim run`"),
        ("[cluster]", "with no heading"),
        ("[limits]\nclients = 3", "goes above"),
        ("clients = 3\nClients = 4", "given twice"),
        ("clients = '3'", "leave out the quotes"),
        ("clients = -3", "a whole number"),
        ("clients = 5001", "at most 5000 for this workload"),
        ("clients = 100001", "from 1 to 100000"),
        ("servers = 4", "1, 3, 5 or 7"),
        ("rounds = 10000001", "from 1 to 10000000"),
        ("hold = 250", "such as \"250ms\""),
        ("hold = 250ms", "go in quotes: \"250ms\""),
        ("clients\u{a0}= 3", "U+00A0"),
        ("```", "remove this line"),
        ("clients = 3\rrounds = 2", "LF or CRLF"),
        ("hold = “1s”", "straight quotes"),
        ("hold = '25h'", "at most 24h"),
        ("tick = '500000000000years'", "`tick` must be from 10ms to 1m"),
        ("min_latency = '1s'", "a quarter of `tick`"),
        ("varied = True", "write true"),
        ("name = ''", "one line"),
        ("placement = 'folowers'", "did you mean `followers`?"),
        ("properties = ['fairnes']", "did you mean `fairness`?"),
        ("properties = ['barrier']", "cannot judge"),
        ("properties = [3]", "expected a string"),
        ("properties = 'fifo'", "square brackets"),
        ("random_faults = [\n'pause',\n'partiton']", "did you mean `partition`?"),
        ("faults = ['pause']", "`random_faults`"),
        ("faults = []\nrandom_faults = []", "either random or scripted"),
        ("[limits]\ntime = '31days'", "at most 30days"),
        ("[[presets]]\npath = '/a'\n[[presets]]\npath = 'b'", "must start with `/`"),
    ] {
        refuses(&format!("recipe = 'lock/fair'\n{lines}"), fix);
    }
}

#[test]
fn a_wrong_fault_gets_its_line_and_its_fix() {
    for (lines, fix) in [
        ("kind = 'paus'", "did you mean `pause`?"),
        ("kind = 'leader-crash'", "server = \"leader\""),
        ("kind = 'pause'\nclient = 2", "there is no client 2"),
        ("kind = 'pause'\nclient = 'owner'", "\"holder\""),
        ("kind = 'pause'\nlast = '1s'", "did you mean `lasts`?"),
        ("kind = 'pause'\nservers = [0]", "unknown key `servers`"),
        ("kind = 'crash'\nserver = 3", "there is no server 3"),
        ("kind = 'partition'\nservers = ['leader', 3]", "they are 0 to 2"),
        ("kind = 'cut-off'\ndirection = 'in'", "did you mean `inbound`?"),
        ("kind = 'latency-spike'\nby = 5", "such as \"250ms\""),
        ("kind = 'clock-drift'\npercent = 5", "from 10 to 1000"),
        ("kind = 'pause'\n[[faults]]", "missing key `kind`"),
    ] {
        refuses(&format!("recipe = 'lock/fair'\nclients = 2\n[[faults]]\nat = '1s'\nlasts = '1s'\n{lines}"), fix);
    }
}

#[test]
fn files_past_the_limits_are_refused() {
    let faults = |count| format!("recipe = 'lock/fair'\n{}", "[[faults]]\nkind = 'reset'\nat = '1s'\n".repeat(count));
    assert!(load(faults(1000)).is_ok());
    for (contents, cause) in [
        (faults(1001).into_bytes(), "it.toml:3002: there may be at most 1000 faults"),
        (vec![b'#'; (4 << 20) + 1], "limit of 4 MiB"),
        (b"name = 'Zo\xeb'".to_vec(), "save it as UTF-8"),
        (format!("faults = {}", "[".repeat(100_000)).into_bytes(), "it.toml:1: this is not TOML"),
    ] {
        Desk::with("it.toml", contents).zksim("run it.toml").refuses(cause);
    }
}
