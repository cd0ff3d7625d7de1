use outside::MyLock;
use zksim::{Client, Fallible, LockRecipe, Scenario, SimClient, zk::Session};

struct Tested(MyLock<SimClient>);

impl LockRecipe for Tested {
    type Guard = Session;

    async fn acquire(&self) -> Fallible<Session> {
        Ok(self.0.lock().await?)
    }

    async fn lost(&self, granted: &Session) {
        self.0.zk.session_changed(*granted).await;
    }

    async fn release(&self, _: Session) -> Fallible {
        Ok(self.0.unlock().await?)
    }
}

#[test]
fn the_wrong_lock() {
    Scenario::lock(|zk, path| Tested(MyLock { zk, path: path.into(), checks_owner: false })).check();
}

#[test]
fn the_mended_lock() {
    Scenario::lock(|zk, path| Tested(MyLock { zk, path: path.into(), checks_owner: true })).check();
}
