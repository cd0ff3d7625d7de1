//! The reference pages: their examples run, and they leave nothing out.

use super::{Desk, in_crate, meets_expectation};
use std::fs;
use strum::VariantArray;
use zksim::{FaultKind, Moment, catalogue, search::Technique};

fn page(name: &str) -> String {
    fs::read_to_string(in_crate(&format!("../docs/{name}.md"))).unwrap()
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    let blocks: Vec<_> = fenced.filter(|(tag, _)| tag.trim() == language).map(|(_, text)| text).collect();
    assert!(!blocks.is_empty(), "there is no {language} example");
    blocks
}

/// Runs each line of a page's examples in `language`. A comment may name the exit status.
#[cfg(unix)]
fn run_commands(name: &str, language: &str) {
    let desk = Desk::new();
    fs::create_dir(desk.path("scenarios")).unwrap();
    std::os::unix::fs::symlink(in_crate("examples"), desk.path("scenarios/examples")).unwrap();
    for line in blocks(&page(name), language).concat().lines() {
        let status = line.split_once("# exits ").map_or(0, |(_, rest)| rest[..1].parse().unwrap());
        let ran = desk.shell(&format!("export PARALLEL_HOME=$PWD; {line}"));
        assert_eq!(ran.status, Some(status), "{line}\n{ran:#?}");
    }
}

#[test]
fn the_scenario_files_do_what_they_say() {
    for name in ["scenario-files", "faults", "properties"] {
        blocks(&page(name), "toml").into_iter().for_each(|text| _ = meets_expectation(text, 5));
    }
}

#[test]
#[cfg(unix)]
fn the_commands_run() {
    ["command-line", "compare", "timeline"].into_iter().for_each(|name| run_commands(name, "sh"));
}

#[test]
#[cfg(unix)]
#[ignore = "needs GNU parallel"]
fn the_commands_for_gnu_parallel_run() {
    run_commands("command-line", "bash");
}

#[test]
fn the_guide_shows_the_controllers_test_as_it_is() {
    let (guide, example) = (page("testing"), fs::read_to_string(in_crate("examples/controller/main.rs")).unwrap());
    for block in blocks(&guide, "rust,ignore") {
        assert!(example.contains(block) && block.lines().count() <= 25, "{block}");
    }
}

#[test]
fn every_key_fault_and_property_is_explained() {
    let mentions = |name: &str, words: Vec<String>| {
        let page = page(name);
        words.iter().for_each(|word| assert!(page.contains(&format!("`{word}`")), "{name}.md lacks {word}"));
    };
    let printed = catalogue::find("lock/fair").unwrap().scenario().to_toml().unwrap();
    let keys = printed.lines().filter_map(|line| line.trim_start_matches("# ").split_once(" = "));
    mentions("scenario-files", keys.map(|(key, _)| key.into()).collect());
    mentions("faults", FaultKind::VARIANTS.iter().map(ToString::to_string).collect());
    mentions("faults", Moment::VARIANTS.iter().map(ToString::to_string).collect());
    mentions("faults", Technique::VARIANTS.iter().map(ToString::to_string).collect());
    let demanded = catalogue::all().into_iter().flat_map(|entry| entry.scenario().definition.demands.properties);
    mentions("properties", demanded.map(|property| property.to_string()).collect());
}
