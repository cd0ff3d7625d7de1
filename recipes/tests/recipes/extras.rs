//! What Curator's and kazoo's users can do beyond taking and releasing.

use crate::{WHILE, alone, pass, stays_pending};
use futures_lite::future::zip;
use std::{pin::pin, time::Duration};
use zksim_recipes::*;

#[test]
fn contenders_are_listed_in_order_with_their_names() {
    pass(&alone(), async |actor| {
        let named = |name: &[u8]| FairLock::new(actor.zk(), "/lock")?.with_name(name);
        let (first, second) = (named(b"held")?, named(b"with\0a zero")?);
        assert_eq!(first.contenders().await?, []);
        let guard = first.acquire().await?;
        let mut waiting = pin!(second.acquire());
        stays_pending(&actor, &mut waiting).await;
        let contenders = first.contenders().await?;
        assert_eq!(Vec::from_iter(contenders.iter().map(|it| &it.name[..])), [&b"held"[..], b"with\0a zero"]);
        assert_eq!(&contenders[0].path, guard.path());
        Ok(())
    });
}

#[test]
fn a_holder_learns_of_a_revocation_from_before_or_after_it_listens() {
    pass(&alone(), async |actor| {
        let lock = FairLock::new(actor.zk(), "/lock")?;
        assert!(!lock.revoke().await?);
        for listens_first in [true, false] {
            let guard = lock.acquire().await?;
            let mut revoked = pin!(guard.revoked());
            if listens_first {
                stays_pending(&actor, &mut revoked).await;
            }
            assert!(lock.revoke().await?);
            revoked.await;
            assert!(!guard.is_lost() && lock.try_acquire().await?.is_none());
        }
        Ok(())
    });
}

#[test]
fn a_downgrade_admits_readers_and_no_writer() {
    pass(&alone(), async |actor| {
        let lock = ReadWriteLock::new(actor.zk(), "/lock")?;
        let writer = lock.write().acquire().await?;
        let (mut reader, mut next_writer) = (pin!(lock.read().acquire()), pin!(lock.write().acquire()));
        stays_pending(&actor, &mut reader).await;
        stays_pending(&actor, &mut next_writer).await;
        lock.downgrade(&writer).await?;
        reader.await?.release().await?;
        stays_pending(&actor, &mut next_writer).await;
        writer.release().await?;
        Ok(next_writer.await?.release().await?)
    });
}

#[test]
fn several_leases_come_together_or_not_at_all() {
    pass(&alone(), async |actor| {
        let semaphore = Semaphore::new(actor.zk(), "/leases", 3)?;
        let two = semaphore.acquire_several(2).await?;
        assert!(semaphore.acquire_several_timeout(2, WHILE).await?.is_none());
        let one = semaphore.acquire().await?;
        assert!(semaphore.try_acquire().await?.is_none());
        drop((one, two));
        semaphore.acquire_several(3).await?.release().await?;
        assert!(semaphore.acquire_several(0).await.is_err() && semaphore.acquire_several(4).await.is_err());
        Ok(())
    });
}

#[test]
fn a_multi_lock_that_times_out_keeps_none_of_its_locks() {
    pass(&alone(), async |actor| {
        let zk = actor.zk();
        let _last = FairLock::new(zk, "/b")?.acquire().await?;
        assert!(MultiLock::new(zk, ["/b", "/a"])?.acquire_timeout(WHILE).await?.is_none());
        actor.sleep(WHILE).await;
        assert!(FairLock::new(zk, "/a")?.try_acquire().await?.is_some());
        assert!(MultiLock::new(zk, []).is_err());
        Ok(())
    });
}

#[test]
fn a_short_renewal_does_not_shorten_a_lease() {
    pass(&alone(), async |actor| {
        let (ours, theirs) = (Lease::new(actor.zk(), "/lease", "us")?, Lease::new(actor.zk(), "/lease", "them")?);
        assert!(ours.try_acquire(4 * WHILE).await? && ours.try_acquire(Duration::from_millis(1)).await?);
        actor.sleep(3 * WHILE).await;
        assert!(!theirs.try_acquire(WHILE).await?);
        actor.sleep(2 * WHILE).await;
        assert!(theirs.try_acquire(WHILE).await?);
        Ok(())
    });
}

#[test]
fn a_waiter_passes_a_barrier_that_is_removed_and_at_once_set_again() {
    pass(&alone(), async |actor| {
        let barrier = ManualBarrier::new(actor.zk(), "/barrier")?;
        barrier.set().await?;
        assert!(!barrier.wait_timeout(WHILE).await?);
        let mut waiting = pin!(barrier.wait());
        stays_pending(&actor, &mut waiting).await;
        barrier.remove().await?;
        let (set, waited) = zip(barrier.set(), waiting).await;
        Ok(set.and(waited)?)
    });
}
