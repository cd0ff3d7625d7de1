use super::Entry;
use crate::{
    Load, Scenario,
    workload::{LOCK_PATH, LockWorkload, ShippedLock},
};
use zksim_models::check::Property;
use zksim_recipes::{FairLock, HerdLock, SpinLock};

const FAIR: [Property; 3] = [Property::Fifo, Property::Fairness, Property::Herd];

pub(super) fn entries() -> Vec<Entry> {
    vec![
        Entry::new("lock/spin", "One ephemeral node, which waiters poll for", || {
            Scenario::new(LockWorkload::new(1, async |zk, load: &Load| {
                Ok(ShippedLock(SpinLock::new(&zk, LOCK_PATH)?.with_poll(load.poll)?))
            }))
        }),
        Entry::new("lock/herd", "One ephemeral node, which all waiters watch", || {
            Scenario::new(LockWorkload::new(1, async |zk, _: &Load| Ok(ShippedLock(HerdLock::new(&zk, LOCK_PATH)?))))
        }),
        Entry::new("lock/fair", "A line of sequential nodes, each watching the one before it", fair),
    ]
}

pub(super) fn fair() -> Scenario {
    Scenario::new(LockWorkload::new(1, async |zk, _: &Load| Ok(ShippedLock(FairLock::new(&zk, LOCK_PATH)?))))
        .demand(FAIR)
}
