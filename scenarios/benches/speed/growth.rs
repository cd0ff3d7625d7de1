//! Time and peak memory as a job grows tenfold. Each job runs in a process of its own.

use std::{
    process::Command,
    time::{Duration, Instant},
};
use zksim::{
    Actor, Campaign, Client, CreateMode, Engine, Fallible, Property, Scenario, Verdict, catalogue,
    compare::{Comparison, LockKind},
    zk::Op,
};

pub const CHILD: &str = "child";

/// A name, the smaller of its two sizes, and the job.
type Job = (&'static str, u32, fn(u32));

const GROWTH: &[Job] = &[
    ("writes a client", 20_000, |rounds| run_once(built_in("bench/writes").rounds(rounds))),
    ("acquires a client, fair lock", 2_000, |rounds| run_once(built_in("bench/failover").rounds(rounds))),
    ("puts a producer, FIFO queue", 5_000, |rounds| run_once(steady_queue().rounds(rounds))),
    ("acquires before a failure, shrunk and told", 1_000, fail_late),
    ("nodes, with a follower resyncing", 100_000, |nodes| {
        run_once(Scenario::script(async move |actor| resync(actor, nodes).await))
    }),
    ("watches, restored and fired", 5_000, |count| {
        run_once(Scenario::script(async move |actor| watches(actor, count).await))
    }),
    ("minutes of virtual time", 1_000, idle),
    ("clients on the handoff lock", 1_000, handoff),
];

const MEMORY: &[Job] = &[
    ("seeds of lock/fair", 100_000, |seeds| expect(&built_in("lock/fair"), seeds, Verdict::Pass)),
    #[cfg(madsim)]
    ("seeds of lock/fair on madsim", 10_000, |seeds| {
        expect(&built_in("lock/fair").on(Engine::Madsim), seeds, Verdict::Pass)
    }),
];

fn built_in(name: &str) -> Scenario {
    catalogue::find(name).expect("it is built in").scenario().on(Engine::Builtin)
}

fn expect(scenario: &Scenario, seeds: u32, verdict: Verdict) {
    let summary = Campaign::new(1, seeds.into()).run(scenario).expect("the job is valid").summary;
    assert_eq!(summary.verdict(), verdict, "{summary}");
}

fn run_once(scenario: Scenario) {
    expect(&scenario, 1, Verdict::Pass);
}

/// Consumers keep up, so that the queue stays short.
fn steady_queue() -> Scenario {
    let scenario = built_in("queue/fifo").clients(4).hold(Duration::ZERO).scripted_faults([]);
    scenario.with(|definition| definition.load.think = Some(Duration::from_millis(20)))
}

/// The spin lock starves a waiter for nearly all of the run.
fn fail_late(rounds: u32) {
    let scenario = built_in("lock/spin").clients(2).rounds(rounds).scripted_faults([]).demand([Property::Fairness]);
    let scenario = scenario.with(|definition| {
        definition.demands.max_overtakes = rounds as usize / 2;
        definition.load.poll = Some(Duration::from_secs(60));
        definition.load.hold = Some(Duration::from_millis(1));
    });
    expect(&scenario, 1, Verdict::Fail);
}

async fn resync(actor: Actor, nodes: u32) -> Fallible {
    let (zk, cluster) = (actor.zk(), actor.cluster());
    let follower =
        cluster.followers().into_iter().find(|follower| *follower != zk.server()).ok_or("no idle follower")?;
    let crash = cluster.crash(follower);
    for folder in 0..nodes / 1000 {
        let children = (1..1000).map(|child| format!("/tree-{folder}/child-{child}"));
        let paths = std::iter::once(format!("/tree-{folder}")).chain(children);
        zk.multi(paths.map(|path| Op::create(&path, b"data", CreateMode::Persistent)).collect()).await?;
        // Enough transactions that the follower needs a snapshot.
        for _ in 0..6 {
            zk.set_data("/", b"", None).await?;
        }
        actor.progress();
    }
    crash.lift();
    actor
        .eventually("the follower has every node", async || cluster.status()[follower.index()].nodes > nodes as usize)
        .await;
    Ok(())
}

async fn watches(actor: Actor, count: u32) -> Fallible {
    let (zk, paths) = (actor.zk(), (0..count).map(|node| format!("/{node}")));
    let mut watchers = Vec::new();
    for path in paths.clone() {
        watchers.push(zk.check_and_watch_stat(&path).await?.1);
    }
    actor.cluster().reset(zk);
    zk.disconnected().await;
    zk.connected().await?;
    for (path, watcher) in paths.zip(watchers) {
        zk.create(&path, b"", CreateMode::Persistent).await?;
        watcher.await;
        actor.progress();
    }
    Ok(())
}

fn idle(minutes: u32) {
    let span = Duration::from_secs(60) * minutes;
    let scenario = Scenario::actors(5, async move |actor| {
        actor.sleep(span).await;
        Ok(())
    });
    run_once(scenario.scripted_faults([]).with(|definition| definition.limits.time = 2 * span));
}

fn handoff(clients: u32) {
    let comparison = Comparison {
        locks: vec![LockKind::Handoff],
        clients: vec![clients as usize],
        seeds: 1,
        ..Comparison::default()
    };
    comparison.run().expect("the handoff lock passes");
}

/// Prints the seconds that a job takes, and the process's peak megabytes where Linux tells them.
pub fn run_as_child(name: &str, size: u32) {
    let (.., job) = GROWTH.iter().chain(MEMORY).find(|(known, ..)| *known == name).expect("the parent names a job");
    let start = Instant::now();
    job(size);
    let seconds = start.elapsed().as_secs_f64();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse().ok());
    println!("{seconds} {}", kilobytes.unwrap_or(f64::NAN) / 1024.0);
}

/// The least seconds and megabytes of several tries.
fn measure(name: &str, size: u32, tries: usize) -> [f64; 2] {
    let once = |_| {
        let program = std::env::current_exe().expect("this program has a path");
        let output = Command::new(program).args([CHILD, name, &size.to_string()]).output().expect("it can be run");
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
        let figures: Vec<f64> =
            String::from_utf8_lossy(&output.stdout).split_whitespace().flat_map(str::parse).collect();
        [figures[0], figures[1]]
    };
    (0..tries)
        .map(once)
        .reduce(|best, next| [0, 1].map(|figure| best[figure].min(next[figure])))
        .expect("there is a try")
}

fn print_table(jobs: &[Job], tries: usize) {
    println!(
        "\n| Size | Of | Seconds | MB | Time against a tenth | Memory against a tenth |\n|--:|---|--:|--:|--:|--:|"
    );
    for &(name, size, _) in jobs {
        let ([small_time, small_memory], [time, memory]) =
            (measure(name, size, tries), measure(name, 10 * size, tries));
        println!(
            "| {} | {name} | {time:.2} | {memory:.0} | {:.1} | {:.1} |",
            10 * size,
            time / small_time,
            memory / small_memory
        );
    }
}

pub fn print_growth() {
    print_table(GROWTH, 3);
}

pub fn print_memory() {
    print_table(MEMORY, 1);
}
