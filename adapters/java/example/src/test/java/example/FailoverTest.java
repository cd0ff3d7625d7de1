package example;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.retry.RetryOneTime;
import org.apache.curator.test.TestingCluster;
import org.junit.jupiter.api.Test;
import zksim.Simulated;

class FailoverTest {
    @Test
    @Simulated
    void aLeaderLeadsAgainAfterItsServerDies() throws Exception {
        try (TestingCluster cluster = new TestingCluster(3);
                CuratorFramework client =
                        CuratorFrameworkFactory.newClient(cluster.getConnectString(), new RetryOneTime(1000));
                LeaderLatch latch = new LeaderLatch(client, "/leader")) {
            cluster.start();
            client.start();
            latch.start();
            assertTrue(latch.await(30, SECONDS));
            cluster.killServer(
                    cluster.findConnectionInstance(client.getZookeeperClient().getZooKeeper()));
            SECONDS.sleep(1);
            assertTrue(latch.await(30, SECONDS));
        }
    }
}
