package zksim.curator;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.List;
import org.apache.curator.framework.recipes.barriers.DistributedBarrier;
import org.apache.curator.framework.recipes.barriers.DistributedDoubleBarrier;
import org.apache.curator.utils.ZKPaths;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.data.Stat;
import zksim.Actor;
import zksim.Protocol;
import zksim.family.Barrier;

/** Curator's barriers. */
final class Barriers {
    private static final String GATE_PATH = "/gate";

    private Barriers() {}

    /** Each round has a path of its own. */
    static final class Double extends Connected implements Barrier {
        private DistributedDoubleBarrier barrier;
        private String entered;

        Double(Actor actor, String path) throws InterruptedException {
            super(actor, path);
        }

        /** An entry that has failed leaves its node, and cannot be made again on the same object. */
        private DistributedDoubleBarrier anew(long round) throws Exception {
            String node = ZKPaths.makePath(path, String.valueOf(round));
            if (node.equals(entered)) {
                deleteOwnNodes(node);
            }
            entered = node;
            barrier = new DistributedDoubleBarrier(client, node, actor.countOf("client"));
            return barrier;
        }

        private void deleteOwnNodes(String parent) throws Exception {
            boolean exists = client.checkExists().forPath(parent) != null;
            for (String child : exists ? client.getChildren().forPath(parent) : List.<String>of()) {
                Stat stat = client.checkExists().forPath(ZKPaths.makePath(parent, child));
                if (stat != null
                        && stat.getEphemeralOwner()
                                == client.getZookeeperClient().getZooKeeper().getSessionId()) {
                    client.delete().quietly().forPath(ZKPaths.makePath(parent, child));
                }
            }
        }

        @Override
        public void enter(long round) throws Exception {
            anew(round).enter();
        }

        @Override
        public void leave(long round) throws Exception {
            barrier.leave();
        }

        @Override
        public boolean leaveTimeout(long round, Duration limit) throws Exception {
            return barrier.leave(limit.toNanos(), NANOSECONDS);
        }

        @Override
        public boolean enterTimeout(long round, Duration limit) throws Exception {
            return anew(round).enter(limit.toNanos(), NANOSECONDS);
        }
    }

    static final class Gate {
        boolean isSet;
        boolean isBeingRemoved;
    }

    /** {@code DistributedBarrier} counts nobody, so it has no place in the barrier family. */
    static Protocol<Gate> gate() {
        return Protocol.sharing(Gate::new).role("keeper", 1, 1, Barriers::keep).role("waiter", 1, 3, Barriers::await);
    }

    private static void keep(Actor actor, Gate gate) throws Exception {
        DistributedBarrier barrier = new DistributedBarrier(new Connected(actor, GATE_PATH) {}.client, GATE_PATH);
        if (!gate.isBeingRemoved) {
            untilItWorks(barrier::setBarrier);
            gate.isSet = true;
            actor.sleep(Duration.ofSeconds(2));
        }
        gate.isBeingRemoved = true;
        untilItWorks(barrier::removeBarrier);
    }

    private static void await(Actor actor, Gate gate) throws Exception {
        while (!gate.isSet) {
            actor.sleep(Duration.ofMillis(100));
        }
        // A new session has seen every write before it.
        DistributedBarrier barrier = new DistributedBarrier(new Connected(actor, GATE_PATH) {}.client, GATE_PATH);
        untilItWorks(() -> {
            if (!barrier.waitOnBarrier(500, MILLISECONDS)) {
                barrier.waitOnBarrier();
            }
        });
        actor.always("nobody passes a barrier that stands", gate.isBeingRemoved);
    }

    private static void untilItWorks(Connected.Start call) throws Exception {
        while (true) {
            try {
                call.run();
                return;
            } catch (KeeperException.ConnectionLossException | KeeperException.SessionExpiredException outage) {
                // It has outlasted the retries.
            }
        }
    }
}
