use crate::{WHILE, alone, pass, stays_pending, with_node};
use futures_lite::future::{try_zip, zip};
use std::time::Duration;
use zksim_models::CreateMode;
use zksim_recipes::*;

#[test]
fn a_release_whose_reply_is_lost_spares_the_successor() {
    for same_session in [false, true] {
        pass(&alone(), async move |actor| {
            let holder = actor.cluster().connect().await;
            let guard = HerdLock::new(&holder, "/lock")?.acquire().await?;
            let rival = HerdLock::new(if same_session { &holder } else { actor.zk() }, "/lock")?;
            actor.cluster().lose_reply(&holder);
            let ((), guard) = try_zip(guard.release(), rival.acquire()).await?;
            actor.sleep(WHILE).await;
            guard.multi([]).await?;
            Ok(())
        });
    }
}

#[test]
fn a_guard_is_lost_with_its_connection_and_fenced_by_its_node() {
    pass(&alone(), async |actor| {
        let lock = Reentrant::new(FairLock::new(actor.zk(), "/lock")?);
        let guard = lock.acquire().await?;
        stays_pending(&actor, &mut Box::pin(guard.lost())).await;
        actor.cluster().reset(actor.zk());
        guard.lost().await;
        actor.zk().connected().await?;
        assert!(guard.is_lost());
        assert_eq!(lock.acquire().await.unwrap_err(), Error::LockLost);
        actor.zk().delete(guard.path(), None).await?;
        assert_eq!(guard.multi([Op::set_data("/", b"late", None)]).await, Err(Error::LockLost));
        Ok(())
    });
}

#[test]
fn two_tasks_of_one_owner_share_a_reentrant_lock() {
    pass(&alone(), async |actor| {
        let lock = Reentrant::new(HerdLock::new(actor.zk(), "/lock")?);
        let (one, other) = try_zip(lock.acquire(), lock.acquire()).await?;
        assert_eq!(one.token(), other.token());
        Ok(())
    });
}

#[test]
fn a_take_that_is_dropped_at_any_moment_loses_nothing() {
    pass(&alone(), async |actor| {
        let zk = actor.zk();
        for (step, keeps_handle) in (0..100).flat_map(|step| [(step, true), (step, false)]) {
            let (mut plain, mut segmented) = (FifoQueue::new(zk, "/plain")?, SegmentedQueue::new(zk, "/segmented")?);
            try_zip(plain.put(b"a"), segmented.put(b"b")).await?;
            let limit = Duration::from_micros(100 * step);
            let (a, b) = zip(zk.timeout(limit, plain.take()), zk.timeout(limit, segmented.take())).await;
            if !keeps_handle {
                (plain, segmented) = (FifoQueue::new(zk, "/plain")?, SegmentedQueue::new(zk, "/segmented")?);
                actor.sleep(WHILE).await;
            }
            let a: Vec<_> = [a.ok().transpose()?, plain.try_take().await?].into_iter().flatten().collect();
            let b: Vec<_> = [b.ok().transpose()?, segmented.try_take().await?].into_iter().flatten().collect();
            assert_eq!((a, b), (vec![b"a".to_vec()], vec![b"b".to_vec()]), "after {limit:?}");
        }
        Ok(())
    });
}

#[test]
fn a_counter_loses_no_update_as_its_version_wraps() {
    for version in [i32::MAX - 1, -2, -1] {
        pass(&with_node(alone(), "/count", 0, version), async |actor| {
            let counter = Counter::new(actor.zk(), "/count")?;
            for _ in 0..3 {
                try_zip(counter.add(1), counter.add(1)).await?;
            }
            assert_eq!(counter.get().await?, 6);
            assert!(matches!(counter.add(i64::MAX).await, Err(Error::InvalidArgument(_))));
            Ok(())
        });
    }
}

#[test]
fn compare_and_set_notices_a_setting_that_was_deleted_and_set_again() {
    pass(&alone(), async |actor| {
        let slow = actor.cluster().connect().await;
        let (config, rival) = (Config::new(&slow, "/config")?, Config::new(actor.zk(), "/config")?);
        config.set("key", b"old").await?;
        let revision = config.get("key").await?.unwrap().revision;
        let held = actor.cluster().hold_requests(&slow);
        let mut write = Box::pin(config.compare_and_set("key", Some(revision), b"late"));
        // Its two reads get through, and its write waits.
        for _ in 0..2 {
            stays_pending(&actor, &mut write).await;
            held.release_one();
        }
        stays_pending(&actor, &mut write).await;
        rival.delete("key").await?;
        rival.set("key", b"new").await?;
        held.lift();
        assert!(!write.await?);
        Ok(())
    });
}

#[test]
fn recipes_that_share_sessions_open_one_after_an_expiry_and_close_it() {
    let history = pass(&alone(), async |actor| {
        let group = Group::new(Sessions::from(actor.zk()), "/group")?;
        let (view, _a, _b) = (group.watch().await?, group.join("a", b"").await?, group.join("b", b"").await?);
        actor.cluster().expire(actor.zk());
        actor.settled().await;
        assert_eq!(view.members().len(), 2);
        Ok(())
    });
    assert_eq!((history.session_owners().len(), history.session_ends().len()), (2, 2));
}

#[test]
fn a_cache_stops_when_its_user_closes_the_session() {
    pass(&alone(), async |actor| {
        let cache = TreeCache::start(actor.zk(), "/tree").await?;
        let mut events = cache.events();
        actor.zk().close().await;
        assert_eq!(futures_lite::StreamExt::next(&mut events).await, None);
        assert_eq!(cache.failure(), Some(Error::SessionEnded));
        Ok(())
    });
}

#[test]
fn an_observer_hears_of_each_new_leader() {
    pass(&alone(), async |actor| {
        let candidate = |name| Election::new(actor.zk(), "/election", name);
        let (observer, first, second) = (candidate(b"")?, candidate(b"first")?, candidate(b"second")?);
        let mut change = Box::pin(observer.leader_changed(None));
        stays_pending(&actor, &mut change).await;
        let term = first.campaign().await?;
        assert_eq!(change.await?.unwrap(), b"first");
        let (mut change, mut next) = (Box::pin(observer.leader_changed(Some(b"first"))), Box::pin(second.campaign()));
        stays_pending(&actor, &mut next).await;
        stays_pending(&actor, &mut change).await;
        term.resign().await?;
        assert_eq!(try_zip(change, next).await?.0.unwrap(), b"second");
        Ok(())
    });
}

#[test]
fn a_member_restores_its_node_after_an_outsider_changes_it() {
    pass(&alone(), async |actor| {
        let (zk, group) = (actor.zk(), Group::new(actor.zk(), "/group")?);
        let _membership = group.join("me", b"mine").await?;
        for meddling in [Op::delete("/group/me", None), Op::set_data("/group/me", b"theirs", None)] {
            zk.multi(vec![meddling]).await?;
            actor.sleep(WHILE).await;
            assert_eq!(group.members().await?["me"], b"mine");
        }
        Ok(())
    });
}

#[test]
fn children_made_during_a_disconnect_are_seen_past_the_counters_limit() {
    pass(&with_node(alone(), "/queue", i32::MAX, 0), async |actor| {
        let (away, producer) = (actor.cluster().connect().await, FifoQueue::new(actor.zk(), "/queue")?);
        let (cache, mut consumer) = (TreeCache::start(&away, "/queue").await?, FifoQueue::new(&away, "/queue")?);
        let mut take = Box::pin(consumer.take());
        stays_pending(&actor, &mut take).await;
        let cut = actor.cluster().cut_off(&away);
        actor.cluster().reset(&away);
        producer.put(b"item").await?;
        cut.lift();
        actor.settled().await;
        assert!(cache.nodes().iter().any(|node| *node.data == *b"item"));
        assert_eq!(take.await?, b"item");
        Ok(())
    });
}

#[test]
fn a_segmented_taker_sees_a_put_that_its_restored_watch_misses() {
    pass(&with_node(alone(), "/q/segments/0", i32::MAX, 0), async |actor| {
        let (zk, cluster) = (actor.zk(), actor.cluster());
        let producer = cluster.connect().await;
        let mut queue = SegmentedQueue::new(zk, "/q")?;
        let mut take = Box::pin(queue.take());
        stays_pending(&actor, &mut take).await;
        cluster.reset(zk);
        producer.create("/q/segments/0/item-", b"late", CreateMode::PersistentSequential).await?;
        assert_eq!(take.await?, b"late");
        Ok(())
    });
}
