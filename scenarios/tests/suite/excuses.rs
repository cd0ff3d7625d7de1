//! An excuse is as narrow as the fault that earns it, and is counted.

use crate::doubles::{LockFlaw, QueueFlaw, SECOND, built_in, campaign, failure, lock, queue};
use std::time::Duration;
use zksim::{
    Action, Client, ClientPick, Fallible, Fault, FaultKind, Moment, Property, Scenario, SimClient, Verdict,
    WorkQueueRecipe,
    history::Outcome,
    recipes::{Task, WorkQueue},
    sim::{Preset, WriteKind},
};

const CONSUMER: ClientPick = ClientPick::Number(1);

#[test]
fn only_a_counter_that_the_recipe_has_run_up_excuses_its_errors() {
    for sequence in [0, i32::MAX] {
        let presets = vec![Preset { path: "/unrelated".into(), sequence, ..Preset::default() }];
        let pitfall = built_in("pitfall/parent-checked-then-created").with(|it| it.cluster.presets = Some(presets));
        assert_eq!(failure(&pitfall, 50).property, Property::NoUnexpectedError);
    }
    let mended = zksim::pitfalls::all().next().unwrap().mended();
    let presets = vec![Preset { path: "/lock".into(), sequence: i32::MAX - 5, ..Preset::default() }];
    let summary = campaign(&mended.with(|it| it.cluster.presets = Some(presets)), 50);
    assert_eq!(summary.verdict(), Verdict::Pass);
    assert!(summary.coverage.excuses["an error at a sequence counter's limit"] > 0);
}

#[test]
fn a_blip_while_waiting_does_not_excuse_the_release() {
    let found = failure(&lock(LockFlaw::ReleaseFailsAfterABlip).random_faults([FaultKind::Reset]), 200);
    assert!(found.summary.contains("release failed on a sound connection: a count went wrong"), "{found}");
}

/// Fails to acknowledge if the connection dropped while it claimed.
struct Forgetful(WorkQueue<SimClient>, SimClient);

impl WorkQueueRecipe for Forgetful {
    type Task = (Task<SimClient>, bool);

    async fn put(&mut self, payload: &[u8]) -> Fallible<Outcome> {
        WorkQueueRecipe::put(&mut self.0, payload).await
    }

    async fn claim(&mut self) -> Fallible<Self::Task> {
        let before = self.1.session();
        Ok((self.0.claim().await?, self.1.session() != before))
    }

    fn payload(&self, task: &Self::Task) -> Vec<u8> {
        task.0.payload().into()
    }

    async fn acknowledge(&mut self, (task, had_a_blip): Self::Task) -> Fallible<Outcome> {
        task.acknowledge().await?;
        if had_a_blip { Err("a count went wrong".into()) } else { Ok(Outcome::Done) }
    }

    async fn requeue(&mut self, task: Self::Task) -> Fallible {
        Ok(task.0.requeue().await?)
    }
}

#[test]
fn a_blip_while_claiming_does_not_excuse_the_acknowledgement() {
    let scenario = Scenario::work_queue(async |zk, path| Ok(Forgetful(WorkQueue::new(&zk, path)?, zk)));
    let found = failure(&scenario.random_faults([FaultKind::Reset]), 200);
    assert!(found.summary.contains("acknowledge failed on a sound connection"), "{found}");
}

#[test]
fn a_later_expiry_does_not_excuse_a_lost_item() {
    let lost_reply =
        Fault::at(Duration::ZERO, Action::LostReply { client: CONSUMER, write: WriteKind::Delete }, SECOND);
    let expiry = Fault::at(30 * SECOND, Action::Expiry { client: CONSUMER }, Duration::ZERO);
    for (flaw, plan) in
        [(QueueFlaw::LosesItemAndFails, vec![lost_reply, expiry.clone()]), (QueueFlaw::LosesItemAndWaits, vec![expiry])]
    {
        let scenario = queue(flaw).clients(2).rounds(1).scripted_faults(plan);
        let replay = scenario.replay(&scenario.case(0), zksim::sim::Recording::Calls).unwrap();
        assert_eq!(replay.summary.coverage.faults_fired[&FaultKind::Expiry], 1);
        assert!(replay.violation.is_some_and(|found| found.summary.contains("item 0 is lost")), "{flaw:?}");
    }
}

#[test]
fn a_taker_that_dies_in_mid_take_is_excused_and_counted() {
    let crash = Fault::on(Moment::DeleteCommitted, 1, Action::ClientCrash { client: CONSUMER }, SECOND);
    let crashes = (1..=4).map(|nth| Fault {
        when: zksim::Trigger::On { moment: Moment::DeleteCommitted, nth, delay: Duration::ZERO },
        ..crash.clone()
    });
    let excused = crashes.map(|crash| {
        let summary = campaign(&built_in("queue/fifo").clients(2).scripted_faults([crash]), 5);
        assert_eq!(summary.failure, None);
        summary.coverage.excuses.get("a taker's session ended in mid-take").copied().unwrap_or(0)
    });
    assert!(excused.sum::<u64>() > 0);
}

#[test]
fn an_oversized_frame_excuses_nothing_and_is_told() {
    let crowd = built_in("lock/fair").clients(60).rounds(1).scripted_faults([]);
    let failure = failure(&crowd.with(|it| it.cluster.max_frame_bytes = Some(1024)), 5);
    assert!(failure.summary.contains("acquire failed after a frame was too large"), "{failure}");
    assert!(failure.story.iter().any(|line| line.ends_with("and the frame limit is 1024")), "{failure}");
}

#[test]
fn a_take_that_a_deposed_leader_holds_up_is_not_overdue() {
    let saved = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/suite/command/samples/take-on-a-deposed-leader.json");
    crate::doubles::built_in("queue/chroot").check_saved(saved);
}
