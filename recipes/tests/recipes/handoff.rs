//! Each way in which a write to the node ahead could be mistaken for a grant.

use crate::{WHILE, alone, pass, stays_pending, with_node};
use zksim_models as zk;
use zksim_recipes::{Client, HandoffLock, Lock};
use zksim_sim::{Actor, ActorError, SimClient};

async fn contenders<const N: usize>(actor: &Actor) -> Result<[HandoffLock<SimClient>; N], ActorError> {
    let mut locks = Vec::new();
    for _ in 0..N {
        locks.push(HandoffLock::new(&actor.cluster().connect().await, "/other").await?.at("/lock")?);
    }
    Ok(locks.try_into().unwrap())
}

#[test]
fn nobody_else_can_write_to_the_holders_node() {
    pass(&alone(), async |actor| {
        let [holder, waiter] = contenders(&actor).await?;
        let guard = holder.acquire().await?;
        let mut waiting = Box::pin(waiter.acquire());
        stays_pending(&actor, &mut waiting).await;
        for outsider in [actor.zk(), waiter.client()] {
            assert_eq!(outsider.set_data(guard.path(), b"", None).await, Err(zk::Error::NoAuth));
            assert_eq!(outsider.set_acl(guard.path(), Default::default(), None).await, Err(zk::Error::NoAuth));
        }
        stays_pending(&actor, &mut waiting).await;
        Ok(())
    });
}

#[test]
fn a_waiter_whose_node_was_deleted_is_not_handed_the_lock() {
    pass(&alone(), async |actor| {
        let [holder, evicted, third] = contenders(&actor).await?;
        // The holder is itself handed the lock, so that it means to hand it on.
        let (opener, mut holding) = (third.acquire().await?, Box::pin(holder.acquire()));
        stays_pending(&actor, &mut holding).await;
        opener.release().await?;
        let guard = holding.await?;
        let (mut second_in_line, mut third_in_line) = (Box::pin(evicted.acquire()), Box::pin(third.acquire()));
        stays_pending(&actor, &mut second_in_line).await;
        stays_pending(&actor, &mut third_in_line).await;
        actor.zk().delete("/lock/h-0000000002", None).await?;
        guard.release().await?;
        let guard = third_in_line.await?;
        stays_pending(&actor, &mut second_in_line).await;
        guard.release().await?;
        Ok(second_in_line.await?.release().await?)
    });
}

#[test]
fn a_waiter_neither_adopts_nor_deletes_a_new_node_with_its_name() {
    for gives_up in [false, true] {
        pass(&alone(), async move |actor| {
            let [first, evicted, newcomer] = contenders(&actor).await?;
            let guard = first.acquire().await?;
            let mut waiting = Box::pin(evicted.acquire());
            stays_pending(&actor, &mut waiting).await;
            actor.zk().delete("/lock/h-0000000001", None).await?;
            guard.release().await?;
            actor.zk().delete("/lock", None).await?;
            newcomer.acquire().await?.release().await?;
            let guard = newcomer.acquire().await?;
            assert_eq!(guard.path().name(), "h-0000000001");
            if !gives_up {
                stays_pending(&actor, &mut waiting).await;
            }
            drop(waiting);
            actor.sleep(WHILE).await;
            guard.multi([]).await?;
            Ok(())
        });
    }
}

#[test]
fn a_lost_create_reply_keeps_the_ticket() {
    pass(&with_node(alone(), "/lock", 7, 0), async |actor| {
        let [lock] = contenders(&actor).await?;
        actor.cluster().lose_reply(lock.client());
        assert_eq!(lock.acquire().await?.path().name(), "h-0000000007");
        assert_ne!(lock.client().session().changes, actor.zk().session().changes);
        Ok(())
    });
}

#[test]
fn the_order_holds_across_the_counters_limit() {
    pass(&with_node(alone(), "/lock", i32::MAX - 2, 0), async |actor| {
        let locks: [_; 6] = contenders(&actor).await?;
        let mut guard = locks[0].acquire().await?;
        let mut line: Vec<_> = locks[1..].iter().map(|lock| Box::pin(lock.acquire())).collect();
        while !line.is_empty() {
            for waiter in &mut line {
                stays_pending(&actor, waiter).await;
            }
            guard.release().await?;
            guard = line.remove(0).await?;
        }
        Ok(())
    });
}
