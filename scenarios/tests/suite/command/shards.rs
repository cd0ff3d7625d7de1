//! `run --shard` and `merge`.

use super::{Desk, SOMETIMES_UNFAIR};
use serde_json::Value;
use std::{fs, ops::RangeInclusive};

fn run_shards(desk: &Desk, campaign: &str, numbers: RangeInclusive<u32>, count: u32, folder: &str) {
    for number in numbers {
        let ran = desk.zksim(&format!("run {campaign} --shard {number}/{count} --out {folder}"));
        assert!(matches!(ran.status, Some(0 | 1 | 3)), "{ran:?}");
    }
}

#[test]
fn merging_gives_exactly_the_unsplit_result() {
    let desk = Desk::with("fails.toml", SOMETIMES_UNFAIR);
    desk.write("idle.toml", "recipe = 'lock/fair'\nfaults = [{ kind = 'reset', on = 'granted', nth = 999 }]");
    // Start a few seeds short of a failure, so that it falls in a later shard.
    let failing = |first: u64| {
        let found = desk.zksim(&format!("run fails.toml --seed {first} --json")).exits(1).json();
        found["failure"]["seed"].as_u64().unwrap()
    };
    let mut first = 0;
    while let seed = failing(first)
        && seed < first + 6
    {
        first = seed + 1;
    }
    let campaign = format!("lock/fair fails.toml idle.toml --seed {} --seeds 14", failing(first) - 6);
    run_shards(&desk, &campaign, 1..=2, 4, "one");
    run_shards(&desk, &campaign, 3..=4, 4, "two");
    let merged = desk.zksim("merge two one --json").exits(1).json();
    assert_eq!(merged, desk.zksim(&format!("run {campaign} --out one --json")).exits(1).json());
    assert_eq!(merged[1]["runs"], 7);
    let elsewhere = desk.zksim("merge one two --out all").exits(1).stdout;
    assert_eq!(elsewhere, desk.zksim(&format!("run {campaign} --out all")).stdout);
}

#[test]
fn there_may_be_more_shards_than_seeds() {
    let desk = Desk::new();
    for number in 1..=4 {
        let result =
            desk.zksim(&format!("run lock/fair --seeds 2 --shard {number}/4 --out out --json")).exits(0).json();
        assert_eq!(result["runs"], u32::from(number <= 2));
    }
    assert_eq!(desk.zksim("merge out --json").exits(0).json(), desk.zksim("run lock/fair --seeds 2 --json").json());
}

#[test]
fn missing_repeated_and_unfinished_shards_are_refused_by_name() {
    let (desk, campaign) = (Desk::new(), "lock/fair --seeds 8");
    run_shards(&desk, campaign, 2..=3, 4, "out");
    desk.zksim("merge out").refuses("shards 1/4, 4/4 are missing");
    run_shards(&desk, campaign, 1..=2, 4, "out");
    desk.zksim("merge out").refuses("shard 4/4 is missing");
    run_shards(&desk, campaign, 3..=4, 4, "more");
    desk.zksim("merge out more").refuses("shard 3/4 in out/3-of-4.shard.json is repeated in more/3-of-4.shard.json");
    fs::remove_file(desk.path("out/3-of-4.shard.json")).unwrap();
    desk.zksim("merge out more").exits(0);
    let whole = desk.read("more/4-of-4.shard.json");
    desk.write("more/4-of-4.shard.json", whole.replace("\"runs\": 2", "\"runs\": 1"));
    desk.zksim("merge out more").refuses("shard 4/4 does not cover its seeds");
    desk.write("more/4-of-4.shard.json", &whole[..whole.len() / 2]);
    desk.zksim("merge out more").refuses("more/4-of-4.shard.json: it is not a shard's result");
    desk.zksim("merge absent").refuses("absent");
    desk.zksim("run lock/fair --seeds 1000000000 --time 1ms --shard 1/1 --out late").exits(3);
    desk.zksim("merge late").refuses("no finished shard");
}

#[test]
fn shards_of_different_campaigns_are_refused() {
    let desk = Desk::with("it.toml", "recipe = 'lock/fair'");
    run_shards(&desk, "it.toml --seeds 4", 1..=1, 2, "first");
    desk.write("edited.toml", "recipe = 'lock/fair'\nname = 'it'\nclients = 2");
    let mut others = vec![
        ("it.toml --seeds 4", 3, "number of shards (2 against 3)"),
        ("it.toml --seeds 5", 2, "seeds (4 from 0 against 5 from 0)"),
        ("it.toml --seeds 4 --seed 1", 2, "seeds (4 from 0 against 4 from 1)"),
        ("lock/spin --seeds 4", 2, "scenarios (it against lock/spin)"),
        ("edited.toml --seeds 4", 2, "settings of it"),
    ];
    others.extend(cfg!(madsim).then_some(("it.toml --seeds 4 --engine madsim", 2, "engine (builtin against madsim)")));
    for (campaign, count, difference) in others {
        run_shards(&desk, campaign, 2..=2, count, "other");
        let named = format!("shard 2/{count} in other/2-of-{count}.shard.json are mismatched");
        desk.zksim("merge first other").refuses(&format!("{named}: they differ in the {difference}"));
        fs::remove_dir_all(desk.path("other")).unwrap();
    }
    run_shards(&desk, "it.toml --seeds 4", 2..=2, 2, "other");
    let mut rebuilt: Value = serde_json::from_str(&desk.read("other/2-of-2.shard.json")).unwrap();
    rebuilt["parts"][0]["probe"] = "1234".into();
    desk.write("other/2-of-2.shard.json", rebuilt.to_string());
    desk.zksim("merge first other").refuses("build of zksim");
}

#[test]
#[cfg(unix)]
#[ignore = "needs GNU parallel"]
fn gnu_parallel_runs_again_the_shard_that_was_killed() {
    let (desk, campaign) = (Desk::new(), "zksim run lock/fair --seeds 8000");
    // The first time, shard 3 is killed as soon as it has made its folder, with its seeds still before it.
    let job = format!(
        "{campaign} --jobs 1 --shard $1/4 --out out/$1 &
        if [ $1 = 3 ] && mkdir killed; then until [ -d out/3 ]; do sleep 0.01; done; kill -KILL $!; fi
        wait $!"
    );
    desk.write("job.sh", job);
    let parallel = "PARALLEL_HOME=$PWD parallel --joblog jobs.log --resume-failed bash job.sh ::: 1 2 3 4";
    desk.shell(parallel).exits(1);
    desk.shell("zksim merge out/*").refuses("shard 3/4 is missing");
    assert_eq!(desk.shell(parallel).exits(0).stdout.matches("lock/fair: pass").count(), 1);
    let merged = desk.shell("zksim merge out/* --json").exits(0).json();
    assert_eq!(merged, desk.shell(&format!("{campaign} --json")).json());
}
