//! `list`, `run` and `replay`, and the JSON that scripts rely on.

use super::{Desk, SOMETIMES_UNFAIR, UNFAIR};
use serde_json::{Value, json};
use std::{fs, path::Path};
use zksim::{Engine, catalogue};

#[test]
fn list_names_every_scenario_and_what_to_expect() {
    let desk = Desk::new();
    let (rows, text) = (desk.zksim("list --json").exits(0).json(), desk.zksim("list").exits(0).stdout);
    assert_eq!(rows.as_array().unwrap().len(), catalogue::all().len());
    for (row, entry) in rows.as_array().unwrap().iter().zip(catalogue::all()) {
        let expect = entry.expect.map_or("pass".into(), |property| property.to_string());
        assert_eq!((&row["name"], &row["expect"]), (&json!(entry.name), &json!(expect)));
        assert!(text.contains(entry.name));
    }
}

#[test]
fn a_pass_has_the_promised_keys_and_leaves_no_files() {
    let desk = Desk::new();
    let ran = desk.zksim("run lock/fair --seed 7 --seeds 30 --json").exits(0);
    let result = ran.json();
    assert_eq!((&result["verdict"], &result["runs"]), (&json!("pass"), &json!(30)));
    assert_eq!(result.get("failure"), Some(&Value::Null));
    assert_eq!(result["trace_hash"].as_str().unwrap().len(), 16);
    assert!(result["faults_fired"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum::<u64>() > 9);
    assert_eq!((desk.files_in("."), ran.stderr), (vec![], String::new()));
}

#[test]
fn one_seed_gives_one_trace_in_any_process_with_any_jobs() {
    let desk = Desk::with("it.toml", SOMETIMES_UNFAIR);
    for &engine in Engine::AVAILABLE {
        for (scenario, status) in [("lock/fair --seeds 20", 0), ("it.toml --seeds 500", 1)] {
            let run =
                |jobs| desk.zksim(&format!("run {scenario} --engine {engine} --jobs {jobs} --json")).exits(status);
            assert_eq!(run(1).json(), run(5).json());
        }
        let printed = |seed| desk.zksim(&format!("run lock/fair --seed {seed} --seeds 1 --engine {engine} --json"));
        let here = zksim::Campaign::new(3, 1).run(&catalogue::find("lock/fair").unwrap().scenario().on(engine));
        assert_eq!(printed(3).json()["trace_hash"], here.unwrap().summary.trace_hash.to_string());
        assert_ne!(printed(3).json()["trace_hash"], printed(4).json()["trace_hash"]);
    }
}

#[test]
fn a_failure_replays_without_its_scenario_file() {
    for engine in Engine::AVAILABLE {
        let desk = Desk::with("it.toml", SOMETIMES_UNFAIR);
        let found = desk.zksim(&format!("run it.toml --seed 100 --engine {engine} --json")).exits(1).json();
        let failure = &found["failure"];
        assert_eq!((&found["verdict"], &failure["property"]), (&json!("fail"), &json!("fairness")));
        assert_eq!(found["runs"], failure["seed"].as_u64().unwrap() - 99);
        let file = Path::new(failure["file"].as_str().unwrap());
        assert!(file.is_absolute() && file.parent().unwrap().ends_with("zksim-failures"));
        let elsewhere = Desk::with("saved.json", fs::read(file).unwrap());
        drop(desk);
        let again = elsewhere.zksim("replay saved.json --json").exits(1).json();
        assert_eq!((&again["trace_hash"], &again["diverged"]), (&found["trace_hash"], &json!(false)));
        for key in ["seed", "property", "faults", "story"] {
            assert_eq!(again["failure"][key], failure[key]);
        }
    }
}

#[test]
fn replay_tells_of_divergence_and_of_a_fix() {
    let desk = Desk::with("it.toml", UNFAIR);
    desk.zksim("run it.toml --out .").exits(1);
    assert!(desk.zksim("replay it-seed-0.json").exits(1).stdout.contains("The trace is the saved one"));
    desk.write("fixed.json", desk.read("it-seed-0.json").replace("lock/spin", "lock/fair"));
    assert!(desk.zksim("replay fixed.json").exits(0).stdout.contains("The trace has diverged"));
    assert_eq!(desk.zksim("replay fixed.json --json").json()["diverged"], true);
}

#[test]
fn one_failure_never_overwrites_another() {
    let desk = Desk::new();
    for overtakes in [0, 1, 0] {
        desk.write("it.toml", format!("{UNFAIR}max_overtakes = {overtakes}"));
        desk.zksim("run it.toml --out kept").exits(1);
    }
    assert_eq!(desk.files_in("kept"), ["it-seed-0-2.json", "it-seed-0.json"]);
}

#[test]
fn several_scenarios_give_the_worst_status() {
    let desk = Desk::with("fails.toml", UNFAIR);
    desk.write("idle.toml", "recipe = 'lock/fair'\nfaults = [{ kind = 'reset', on = 'granted', nth = 999 }]");
    desk.zksim("run idle.toml lock/fair --seeds 2").exits(3);
    let results = desk.zksim("run fails.toml idle.toml lock/fair --seeds 2 --json --junit ci/out.xml").exits(1).json();
    let verdicts: Vec<_> = results.as_array().unwrap().iter().map(|result| &result["verdict"]).collect();
    assert_eq!(verdicts, ["fail", "inconclusive", "pass"]);
    let xml = desk.read("ci/out.xml");
    assert!(xml.contains(r#"tests="3""#) && xml.contains(r#"failures="1""#) && xml.contains(r#"errors="1""#), "{xml}");
}

#[test]
fn a_family_can_be_written_three_ways() {
    let locks = catalogue::all().into_iter().filter(|entry| entry.name.starts_with("lock/"));
    let locks: Vec<_> = locks.map(|entry| entry.name).collect();
    for family in ["lock", "Lock/", "lock/*"] {
        let results = Desk::new().zksim(&format!("run {family} --seeds 5 --json")).exits(0).json();
        assert_eq!(results.as_array().unwrap().iter().map(|result| &result["scenario"]).collect::<Vec<_>>(), locks);
    }
}

#[test]
fn a_name_stays_text_in_xml_and_out_of_paths() {
    let desk = Desk::with("it.toml", format!("{UNFAIR}name = '../<b a=\"1\">&]]>'"));
    desk.zksim("run it.toml --out kept --junit out.xml").exits(1);
    let xml = desk.read("out.xml");
    assert!(xml.contains("&lt;b a=&quot;1&quot;&gt;&amp;]]&gt;") && !xml.contains("<b "), "{xml}");
    assert_eq!((desk.files_in("kept").len(), desk.files_in(".").len()), (1, 3));
}

#[test]
fn time_alone_means_as_many_seeds_as_fit() {
    let desk = Desk::new();
    let timed = desk.zksim("run bench/writes --time 100ms --json").exits(0).json();
    let counted = desk.zksim(&format!("run bench/writes --seeds {} --json", timed["runs"])).exits(0).json();
    assert_eq!(timed, counted);
    assert_eq!(desk.zksim("run bench/writes --time 1h --seeds 3 --json").json()["runs"], 3);
    assert_eq!(desk.zksim(&format!("run bench/writes --time 1h --seed {} --json", u64::MAX - 1)).json()["runs"], 2);
}

#[test]
fn bad_arguments_are_refused_before_anything_runs() {
    let desk = Desk::with("file", "");
    for (arguments, cause) in [
        ("run lock/fair lock/fiar", "did you mean `lock/fair`"),
        ("run locks", "did you mean `lock`"),
        ("run lock/fair absent.toml", "absent.toml"),
        ("run saved.json", "zksim replay"),
        ("run lock/fair --seeds 0", "--seeds must be at least 1"),
        ("run lock/fair --seeds -1", "--seeds"),
        ("run lock/fair --seed 18446744073709551615 --seeds 2", "past the highest seed"),
        ("run lock/fair --jobs 0", "`jobs` must be from 1 to 1024"),
        ("run lock/fair --time 30", "time unit needed"),
        ("run lock/fair --time 0s", "above zero"),
        ("run lock/fair --engine tokio", "builtin, madsim"),
        ("run lock/fair --out file/inside", "cannot use the --out folder"),
        ("run lock/fair --shard 0/2", "shards count from 1"),
        ("run lock/fair --shard 3/2", "from 1 to 2"),
        ("run lock/fair --shard 3", "K/N"),
        ("run lock/fair --shard 1/2 --time 1s", "add --seeds"),
        ("show spin", "did you mean `lock/spin`"),
        ("replay absent.json", "absent.json"),
    ] {
        desk.zksim(arguments).refuses(cause);
    }
}

#[test]
#[cfg(not(madsim))]
fn a_build_without_madsim_says_how_to_get_it() {
    Desk::new().zksim("run lock/fair --engine madsim").refuses("RUSTFLAGS=\"--cfg madsim\"");
}
