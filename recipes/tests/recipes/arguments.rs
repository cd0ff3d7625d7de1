use crate::{alone, pass};
use std::{fmt::Debug, time::Duration};
use zksim_models::{self as zk, Acl, CreateMode, Permissions};
use zksim_recipes::*;

#[track_caller]
fn error<T: Debug>(outcome: Result<T>) -> Error {
    outcome.unwrap_err()
}

#[test]
fn every_recipe_refuses_an_illegal_path() {
    pass(&alone(), async |actor| {
        let zk = actor.zk();
        for path in ["", "relative", "/trailing/", "/a//b", "/a/../b", "/nul\0", &"/long".repeat(1000)] {
            let errors = [
                error(SpinLock::new(zk, path)),
                error(HerdLock::new(zk, path)),
                error(FairLock::new(zk, path)),
                error(HandoffLock::new(zk, path).await),
                error(ReadWriteLock::new(zk, path)),
                error(Semaphore::new(zk, path, 1)),
                error(Election::new(zk, path, b"")),
                error(MasterElection::join(zk, path, "a").await),
                error(Barrier::new(zk, path, 1, "a")),
                error(DoubleBarrier::new(zk, path, 1, "a")),
                error(TreeBarrier::new(zk, path, 1, 0)),
                error(FifoQueue::new(zk, path)),
                error(PriorityQueue::new(zk, path)),
                error(SegmentedQueue::new(zk, path)),
                error(WorkQueue::new(zk, path)),
                error(Config::new(zk, path)),
                error(Registry::new(zk, path)),
                error(Group::new(zk, path)),
                error(Counter::new(zk, path)),
                error(TreeCache::start(zk, path).await),
            ];
            assert!(errors.iter().all(|error| matches!(error, Error::InvalidPath(..) | Error::TooLarge { .. })));
        }
        assert_eq!(actor.cluster().traffic().requests, 0);
        Ok(())
    });
}

#[test]
fn zeros_and_bad_names_are_refused() {
    pass(&alone(), async |actor| {
        let zk = actor.zk();
        let errors = [
            error(Semaphore::new(zk, "/a", 0)),
            error(SpinLock::new(zk, "/a")?.with_poll(Duration::ZERO)),
            error(Barrier::new(zk, "/a", 0, "a")),
            error(Barrier::new(zk, "/a", 1, "a/b")),
            error(TreeBarrier::new(zk, "/a", 2, 2)),
            error(TreeBarrier::new(zk, "/a", 2, 1)?.with_fanout(0)),
            error(SegmentedQueue::new(zk, "/a")?.with_segment_items(0)),
            error(IdGenerator::new(Counter::new(zk, "/a")?, 0)),
            error(Config::new(zk, "/a")?.set("", b"").await),
            error(Config::new(zk, "/a")?.delete(".writes").await),
            error(Group::new(zk, "/a")?.join("../b", b"").await),
            error(Registry::new(zk, "/a")?.discover("").await),
        ];
        assert!(errors.iter().all(|error| matches!(error, Error::InvalidArgument(_))), "{errors:?}");
        Ok(())
    });
}

#[test]
fn the_largest_payload_fits_and_a_larger_one_is_refused() {
    pass(&alone(), async |actor| {
        let (zk, path) = (actor.zk(), "/x".repeat(MAX_PATH_BYTES / 2));
        let mut queue = WorkQueue::new(zk, &path)?;
        queue.put(&vec![0; MAX_PAYLOAD_BYTES]).await?;
        queue.claim().await?.requeue().await?;

        let (huge, guard) = (&vec![0; MAX_PAYLOAD_BYTES + 1], FairLock::new(zk, "/lock")?.acquire().await?);
        let errors = [
            error(queue.put(huge).await),
            error(SegmentedQueue::new(zk, "/a")?.put(huge).await),
            error(Election::new(zk, "/a", huge)),
            error(Barrier::new(zk, "/a", 20_000, "me")),
            error(Config::new(zk, "/a")?.set("key", huge).await),
            error(Group::new(zk, "/a")?.join("me", huge).await),
            error(guard.multi([Op::set_data("/a", huge, None), Op::set_data("/b", huge, None)]).await),
        ];
        assert!(errors.iter().all(|error| matches!(error, Error::TooLarge { .. })), "{errors:?}");
        Ok(())
    });
}

#[test]
fn a_tree_that_forbids_the_recipe_is_an_error_and_no_endless_retry() {
    pass(&alone(), async |actor| {
        let zk = actor.zk();
        let admin_only = vec![Acl::anyone(Permissions::ADMIN)].into();
        zk.create_with_acls("/shut", b"", CreateMode::Persistent, admin_only).await?;
        zk.create("/leaf", b"junk", CreateMode::Ephemeral).await?;
        for (path, cause) in [("/shut", zk::Error::NoAuth), ("/leaf/a", zk::Error::NoChildrenForEphemerals)] {
            let errors = [
                error(HerdLock::new(zk, path)?.acquire().await),
                error(FairLock::new(zk, path)?.acquire().await),
                error(FifoQueue::new(zk, path)?.put(b"").await),
                error(SegmentedQueue::new(zk, path)?.take().await),
                error(Barrier::new(zk, path, 1, "a")?.wait(0).await),
                error(Counter::new(zk, path)?.add(1).await),
                error(Config::new(zk, path)?.set("key", b"").await),
                error(Group::new(zk, path)?.join("a", b"").await),
            ];
            assert!(errors.iter().all(|error| *error == Error::ZooKeeper(cause)), "{errors:?}");
        }
        assert_eq!(error(TreeCache::start(zk, "/shut").await), Error::ZooKeeper(zk::Error::NoAuth));
        assert!(matches!(error(Counter::new(zk, "/leaf")?.get().await), Error::Incompatible(..)));

        let _lease = Semaphore::new(zk, "/leases", 2)?.acquire().await?;
        assert!(matches!(error(Semaphore::new(zk, "/leases", 3)?.acquire().await), Error::Incompatible(..)));
        Ok(())
    });
}
