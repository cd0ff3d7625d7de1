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
        assert_eq!(json[6][key].to_string().replace("null", "").trim_matches('"'), value, "{key}");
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
        ("--locks queue/fifo", "not a lock"),
        ("--hold 5", "--hold"),
        ("--rounds 0", "--rounds"),
        ("--rate 0", "--rate"),
        ("--rate -1", "--rate"),
        ("--rate NaN", "--rate"),
        ("--rate 1000", "overloads any lock"),
        ("--latency 1s", "`latency`"),
        ("--zones 3", "SERVERS/CLIENTS@DELAY"),
        ("--zones 2/1@0ms+2/1@5ms", "have 4"),
        ("--zones 3/1@0ms --servers 5", "`servers` is 5"),
        ("--zones 3/1@0ms+0/1@1s", "`zones`"),
        ("--costs read=1ms", "kibibyte"),
        ("--costs write=1s", "`costs`"),
        ("missing.toml", "missing.toml"),
        ("--clients 10000", "too large"),
        ("--csv --json", "--csv"),
        ("--html file/locks.html", "file/locks.html"),
    ] {
        desk.zksim(&format!("compare {options}")).refuses(cause);
    }
}

#[test]
fn a_scenario_file_gives_compare_the_same_load_as_options_do() {
    let file = "recipe = 'lock/spin'\nclients = 6\nrounds = 5\nrate = 4\nthink = '1ms'\nhold = '9ms'\nhold_spread = 70\n\
        backoff = '2ms'\npoll = '40ms'\njitter = 10\nlatency = '3ms'\n\
        [costs]\nrequest = '1ms'\nwrite = '2ms'\nnotification = '3us'\nkibibyte = '4us'\n\
        [[zones]]\nservers = 4\nclients = 1\n[[zones]]\nservers = 1\nclients = 2\ndelay = '7ms'\n";
    let options = "--clients 6 --rounds 5 --think 1ms --hold 9ms --hold-spread 70% --backoff 2ms --poll 40ms --jitter 10 \
        --latency 3ms --costs request=1ms,write=2ms,notification=3us,kibibyte=4us --zones 4/1@0ms+1/2@7ms";
    let desk = Desk::with("load.toml", file);
    let json = |arguments: &str| desk.zksim(&format!("compare {arguments} --json")).exits(0).json();
    assert_eq!(json("load.toml"), json(&format!("{options} --rate 4")));
    assert_eq!(json("load.toml --rate 1,2"), json(&format!("{options} --rate 1,2")));
    assert_eq!((&json("load.toml")[0]["servers"], &json("load.toml --rate 1,2")[4]["rate"]), (&5.into(), &2.0.into()));

    desk.zksim("run load.toml --seeds 100").exits(0);
    let scenario = zksim::Scenario::load(&desk.path("load.toml")).unwrap();
    desk.write("printed.toml", scenario.to_toml().unwrap());
    assert_eq!(zksim::Scenario::load(&desk.path("printed.toml")).unwrap().definition, scenario.definition);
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
