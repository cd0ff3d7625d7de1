//! Someone at a ZooKeeper shell, who tampers with a lock's line.

use super::LOCK_PATH;
use crate::workload::{live_session, random_pause};
use crate::zk::{NodePath, Op, sequence_number};
use crate::{Actor, Client, Fallible, Load};

pub(super) async fn tamper(actor: &Actor, load: &Load) -> Fallible {
    let parent = NodePath::from(LOCK_PATH);
    for _ in 0..2 * load.rounds {
        random_pause(actor, load).await;
        let zk = live_session(actor).await?;
        let mut line = zk.list_children(&parent).await.unwrap_or_default();
        // Past the counter's limit, a name no longer says who is ahead.
        let place = |name: &String| sequence_number(name).filter(|_| !name.contains("--")).unwrap_or(u64::MAX);
        line.sort_by_key(place);
        let index = actor.random_below(line.len() as u64) as usize;
        let Some(victim) = line.get(index).map(|name| parent.child(name)) else { continue };
        if index > 0 && place(&line[0]) < i32::MAX as u64 && actor.random_below(2) == 0 {
            // The check makes sure that the victim still waits. No lock survives the delete of its holder's node.
            let eviction = vec![Op::check(&parent.child(&line[0]), None), Op::delete(&victim, None)];
            actor.sometimes("an operator deletes a waiter's node", zk.multi(eviction).await.is_ok());
        } else {
            _ = zk.set_data(&victim, b"touched", None).await;
            actor.sometimes("an operator tries to write to a lock node", true);
        }
    }
    Ok(())
}
