package example;

import static org.apache.curator.framework.CuratorFrameworkFactory.newClient;

import org.apache.curator.retry.RetryForever;
import org.junit.jupiter.api.Test;
import zksim.Actor;
import zksim.Scenario;
import zksim.family.Lock;

class JobLockTest {
    static class Tested extends JobLock implements Lock {
        Tested(Actor actor, String path) {
            super(newClient(actor.hosts(), actor.sessionTimeoutMs(), 5000, new RetryForever(1000)), path);
            client.start();
        }

        @Override
        public boolean holds() {
            return client.getZookeeperClient().isConnected();
        }
    }

    @Test
    void jobLock() {
        Scenario.of(Tested.class).check();
    }
}
