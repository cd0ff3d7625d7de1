//! What the HTML pages hold. How they behave is tested in a browser, by `reports/browser-test`.

use serde_json::Value;
use std::time::Duration;
use zksim::{
    Client, CreateMode, Scenario, catalogue,
    compare::comparison_html,
    compare::{Comparison, LockKind},
    history::{EventId, Mirror},
    sim::Recording,
};

fn page(scenario: &Scenario, seed: u64) -> String {
    let case = scenario.case(seed);
    scenario.replay(&case, Recording::Messages).unwrap().timeline(&case)
}

fn data(page: &str) -> Value {
    let (_, json) = page.split_once(r#"id="run">"#).unwrap();
    serde_json::from_str(json.split_once("</script>").unwrap().0).unwrap()
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap() as usize
}

#[test]
fn the_tree_at_any_event_is_what_the_commits_make_it() {
    for name in ["lock/handoff", "queue/work", "cache/tree"] {
        let scenario = catalogue::find(name).unwrap().scenario();
        for case in (0..5).map(|seed| scenario.case(seed)) {
            let replay = scenario.replay(&case, Recording::Calls).unwrap();
            let run = data(&replay.timeline(&case));
            for at in (0..replay.history.events.len()).step_by(7) {
                let lives = |node: &&Value| number(&node[3]) <= at && (node[4].is_null() || at < number(&node[4]));
                let nodes = run["nodes"].as_array().unwrap().iter().filter(lives);
                let mut paths: Vec<_> = nodes.map(|node| run["words"][number(&node[0])].as_str().unwrap()).collect();
                paths.sort_unstable();
                let mirror = Mirror::at(&replay.history, EventId(at));
                assert_eq!(paths, mirror.nodes.keys().map(|path| &**path).collect::<Vec<_>>(), "{name} at {at}");
            }
        }
    }
}

#[test]
fn every_scenario_can_be_drawn_with_bars_that_run_forwards() {
    for entry in catalogue::all() {
        let run = data(&page(&entry.scenario(), 1));
        let (events, lanes) = (run["events"].as_array().unwrap(), run["lanes"].as_array().unwrap());
        assert!(events.iter().all(|event| number(&event[1]) < lanes.len()));
        let spans = run["spans"].as_array().unwrap();
        assert!(spans.iter().all(|span| number(&span[2]) <= number(&span[3]) && number(&span[3]) < events.len()));
        assert!(spans.iter().any(|span| span[1] == "leads"));
    }
}

#[test]
fn names_data_and_verdicts_stay_text() {
    const MARKUP: &str = "<!--<script><b onclick='x'>&";
    let scenario = Scenario::script(async |actor| {
        actor.zk().create(&format!("/{MARKUP}"), b"</script>", CreateMode::Persistent).await?;
        actor.say("</script>");
        actor.always("</h1></script>", false);
        Ok(())
    });
    let page = page(&scenario.named(format!("</title></script>{MARKUP}")), 0);
    assert_eq!(
        ["<script", "</script", "</title", "</h1", "<!--"].map(|tag| page.matches(tag).count()),
        [2, 2, 1, 1, 0]
    );
    let run = data(&page);
    assert!(
        [format!("/{MARKUP}"), "</script>".into()]
            .iter()
            .all(|text| { run["words"].as_array().unwrap().iter().any(|words| words == text) })
    );
}

#[test]
fn a_timeline_grows_no_faster_than_its_events() {
    // Each client lists the whole line, and the tree holds it.
    let bytes_per_event = |clients| {
        let fair = catalogue::find("lock/fair").unwrap().scenario();
        let page = page(&fair.clients(clients).rounds(1).hold(Duration::from_millis(1)).scripted_faults([]), 0);
        page.len() / data(&page)["events"].as_array().unwrap().len()
    };
    assert!(bytes_per_event(400) <= bytes_per_event(100));
}

#[test]
fn a_chart_does_not_grow_with_the_acquires() {
    let bytes = |rounds| {
        let comparison =
            Comparison { locks: vec![LockKind::Fair], clients: vec![10], rounds, seeds: 1, ..Comparison::default() };
        comparison_html("", &comparison.run().unwrap()).len()
    };
    assert!(bytes(400) < bytes(20) * 11 / 10);
}
