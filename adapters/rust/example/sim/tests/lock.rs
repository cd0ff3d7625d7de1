use jobs::{Guard, JobLock};
use zksim::{
    Fallible, Load, LockRecipe, Scenario,
    sim::Process,
    workload::{LOCK_PATH, LockWorkload},
};

struct Tested(JobLock);
#[rustfmt::skip]
impl LockRecipe for Tested {
    type Guard = Guard;
    async fn acquire(&self) -> Fallible<Guard> { Ok(self.0.acquire().await?) }
    async fn lost(&self, _: &Guard) { self.0.lost().await }
    async fn release(&self, _: Guard) -> Fallible { Ok(()) }
}

#[test]
fn job_lock() {
    let connect = async |it: Process| JobLock::connect(&it.hosts(), it.session_timeout(), LOCK_PATH).await;
    let open = async move |zk, _: &Load| Ok(Tested(connect(Process::of(&zk)).await?));
    Scenario::new(LockWorkload::new(1, open)).with_sockets().check();
}
