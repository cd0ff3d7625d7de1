package zksim.curator;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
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
        private static final String READY = "ready";
        private static final long POLL_MILLIS = 200;

        private DistributedDoubleBarrier barrier;
        private String node;
        private boolean hasBegunToLeave;

        Double(Actor actor, String path) throws InterruptedException {
            super(actor, path);
        }

        @Override
        public void enter(long round) throws Exception {
            enterTimeout(round, null);
        }

        /** An entry cannot be made again once its node is there, so a member then waits by itself. */
        @Override
        public boolean enterTimeout(long round, Duration limit) throws Exception {
            String wanted = ZKPaths.makePath(path, String.valueOf(round));
            if (!wanted.equals(node)) {
                node = wanted;
                barrier = new DistributedDoubleBarrier(client, node, actor.countOf("client"));
                hasBegunToLeave = false;
            }
            long began = System.nanoTime();
            try {
                if (limit != null) {
                    return barrier.enter(limit.toNanos(), NANOSECONDS);
                }
                barrier.enter();
                return true;
            } catch (KeeperException.NodeExistsException arrived) {
                return poll(began, limit, this::opens);
            }
        }

        @Override
        public void leave(long round) throws Exception {
            leaveTimeout(round, null);
        }

        /** Nor can an exit, once its node is gone. */
        @Override
        public boolean leaveTimeout(long round, Duration limit) throws Exception {
            long began = System.nanoTime();
            boolean isRepeated = hasBegunToLeave;
            hasBegunToLeave = true;
            try {
                if (limit != null) {
                    return barrier.leave(limit.toNanos(), NANOSECONDS);
                }
                barrier.leave();
                return true;
            } catch (IllegalStateException gone) {
                if (!isRepeated) {
                    throw gone;
                }
                return poll(began, limit, () -> children().stream().allMatch(READY::equals));
            }
        }

        /** It counts the children that were ever made, since a member that leaves may delete the ready node. */
        private boolean opens() throws Exception {
            Stat parent = client.checkExists().forPath(node);
            int made = (parent.getCversion() + parent.getNumChildren()) / 2;
            if (made == actor.countOf("client")) {
                try {
                    client.create().forPath(ZKPaths.makePath(node, READY));
                } catch (KeeperException.NodeExistsException open) {
                    // Another member has been first.
                }
            }
            return made >= actor.countOf("client");
        }

        private List<String> children() throws Exception {
            try {
                return client.getChildren().forPath(node);
            } catch (KeeperException.NoNodeException empty) {
                return List.of();
            }
        }

        private static boolean poll(long began, Duration limit, Callable<Boolean> isOver) throws Exception {
            while (!isOver.call()) {
                long left = limit == null ? Long.MAX_VALUE : limit.toNanos() - (System.nanoTime() - began);
                if (left <= 0) {
                    return false;
                }
                NANOSECONDS.sleep(Math.min(left, MILLISECONDS.toNanos(POLL_MILLIS)));
            }
            return true;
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
