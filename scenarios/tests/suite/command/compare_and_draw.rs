//! `compare`, `draw` and `replay --html`.

use super::{Desk, UNFAIR};

#[test]
fn compare_gives_the_same_figures_in_each_format() {
    let desk = Desk::new();
    let json = desk.zksim("compare --clients 1,50 --json --html locks.html").exits(0).json();
    let locks: Vec<_> = json.as_array().unwrap().iter().map(|row| row["lock"].as_str().unwrap()).collect();
    assert_eq!(locks, ["spin", "herd", "fair", "handoff"].repeat(2));
    let csv = desk.zksim("compare --clients 50 --locks fair --csv").exits(0).stdout;
    let [keys, values] = csv.lines().collect::<Vec<_>>()[..] else { panic!("{csv}") };
    assert!(keys.contains("requests_per_acquire,notifications_per_acquire,reply_bytes_per_acquire"));
    for (key, value) in keys.split(',').zip(values.split(',')) {
        assert_eq!(json[6][key].to_string().trim_matches('"'), value, "{key}");
    }
    let requests = format!("{:.2}", json[6]["requests_per_acquire"].as_f64().unwrap());
    assert!(desk.zksim("compare --clients 50 --locks fair").exits(0).stdout.contains(&requests));
    assert!(desk.read("locks.html").contains(&format!("<td>{requests}</td>")));
}

#[test]
fn compare_refuses_bad_options_by_name() {
    let desk = Desk::with("file", "");
    for (options, cause) in [
        ("--clients 0", "`clients`"),
        ("--clients 2,x", "--clients"),
        ("--locks mutex", "handoff"),
        ("--hold 5", "--hold"),
        ("--rounds 0", "`rounds`"),
        ("--clients 10000", "too large"),
        ("--csv --json", "--csv"),
        ("--html file/locks.html", "file/locks.html"),
    ] {
        desk.zksim(&format!("compare {options}")).refuses(cause);
    }
}

#[test]
fn drawing_a_replay_does_not_change_it() {
    let desk = Desk::with("unfair.toml", UNFAIR);
    desk.zksim("run unfair.toml --out out").exits(1);
    let replay = format!("replay out/{} --json", desk.files_in("out")[0]);
    let drawn = desk.zksim(&format!("{replay} --html run.html")).exits(1).json();
    assert_eq!(drawn, desk.zksim(&replay).json());
    assert!(desk.read("run.html").contains("<h1>fairness is broken"));
}

#[test]
fn draw_shows_the_run_that_run_makes_of_that_seed() {
    let desk = Desk::new();
    let run = desk.zksim("run lock/fair --seed 7 --seeds 1 --json").exits(0).json();
    let drawn = desk.zksim("draw lock/fair --seed 7 --html run.html").exits(0);
    assert!(drawn.stdout.contains(run["trace_hash"].as_str().unwrap()));
    assert!(desk.read("run.html").contains("lock/fair, seed 7"));
    desk.zksim("draw lock --html run.html").refuses("family");
}
