package zksim.curator;

import java.util.concurrent.ThreadLocalRandom;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.ExponentialBackoffRetry;
import zksim.Actor;

/** A recipe's own client, with the retries that Curator's manual starts from. */
abstract class Connected {
    final Actor actor;
    final String path;
    final CuratorFramework client;

    Connected(Actor actor, String path) throws InterruptedException {
        this.actor = actor;
        this.path = path;
        client = CuratorFrameworkFactory.builder()
                .connectString(actor.hosts())
                .sessionTimeoutMs(actor.sessionTimeoutMs())
                .connectionTimeoutMs(actor.sessionTimeoutMs())
                .retryPolicy(new ExponentialBackoffRetry(1000, 3))
                .defaultData(new byte[0])
                .build();
        client.start();
        client.blockUntilConnected();
    }

    /** Curator's locks do not report a loss. Its manual tells holders to watch the connection. */
    final boolean isConnected() {
        return client.getZookeeperClient().isConnected();
    }

    interface Start {
        void run() throws Exception;
    }

    /** An object whose constructor throws is not closed, and its recipe would run on. */
    final void startOrClose(Start start) throws Exception {
        try {
            start.run();
        } catch (Exception error) {
            client.close();
            throw error;
        }
    }

    /** For a choice between calls that mean the same. */
    static boolean oneIn(int odds) {
        return ThreadLocalRandom.current().nextInt(odds) == 0;
    }
}
