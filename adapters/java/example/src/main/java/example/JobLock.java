package example;

import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Watcher;

/** A fair lock with two bugs: a create whose reply is lost leaves a second node, and an old session's node counts. */
public class JobLock {
    final CuratorFramework client;
    private final String path;
    private String node;

    public JobLock(CuratorFramework client, String path) {
        this.client = client;
        this.path = path;
    }

    public void acquire() throws Exception {
        if (node != null) {
            release();
        }
        node = client.create()
                .creatingParentsIfNeeded()
                .withMode(CreateMode.EPHEMERAL_SEQUENTIAL)
                .forPath(path + "/job-");
        while (true) {
            List<String> line =
                    client.getChildren().forPath(path).stream().sorted().toList();
            int place = line.indexOf(ZKPaths.getNodeFromPath(node));
            if (place == 0) {
                return;
            }
            if (place < 0) {
                throw new IllegalStateException("the session has expired");
            }
            CountDownLatch changed = new CountDownLatch(1);
            Watcher watcher = event -> changed.countDown();
            if (client.checkExists().usingWatcher(watcher).forPath(path + "/" + line.get(place - 1)) != null) {
                changed.await();
            }
        }
    }

    public void release() throws Exception {
        String held = node;
        node = null;
        client.delete().quietly().guaranteed().forPath(held);
    }
}
