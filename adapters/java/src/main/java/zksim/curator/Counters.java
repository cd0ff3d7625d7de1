package zksim.curator;

import java.nio.ByteBuffer;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.atomic.AtomicValue;
import org.apache.curator.framework.recipes.atomic.DistributedAtomicLong;
import org.apache.curator.framework.recipes.atomic.PromotedToLock;
import org.apache.curator.framework.recipes.shared.SharedCount;
import org.apache.curator.framework.recipes.shared.VersionedValue;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.KeeperException;
import zksim.Actor;
import zksim.family.Counter;

/** Curator's counters. */
final class Counters {
    private Counters() {}

    /** The workload's old node has no data, which these counters cannot read. Only the first client's write counts. */
    private static void writeZero(CuratorFramework client, String path, int bytes) throws Exception {
        byte[] zero = ByteBuffer.allocate(bytes).array();
        try {
            if (client.getData().forPath(path).length == 0) {
                client.transaction()
                        .forOperations(
                                client.transactionOp().create().forPath(path + "-has-zero"),
                                client.transactionOp().setData().forPath(path, zero));
            }
        } catch (KeeperException.NoNodeException | KeeperException.NodeExistsException done) {
            // The recipe makes the node, or another client has been first.
        }
    }

    static final class Shared extends Connected implements Counter {
        private final SharedCount count;

        Shared(Actor actor, String path) throws Exception {
            super(actor, path);
            count = new SharedCount(client, path, 0);
            startOrClose(() -> {
                writeZero(client, path, Integer.BYTES);
                count.start();
            });
        }

        @Override
        public Long increment() throws Exception {
            VersionedValue<Integer> seen = count.getVersionedValue();
            // ZooKeeper reads that version as "any", and since 5.7.0 Curator refuses it.
            boolean isSet = seen.getVersion() != -1 && count.trySetCount(seen, seen.getValue() + 1);
            return isSet ? seen.getValue() + 1L : null;
        }

        @Override
        public long get() {
            return count.getCount();
        }
    }

    static final class Atomic extends Connected implements Counter {
        private final DistributedAtomicLong number;

        Atomic(Actor actor, String path) throws Exception {
            super(actor, path);
            PromotedToLock lock = oneIn(2)
                    ? null
                    : PromotedToLock.builder().lockPath(path + "-lock").build();
            number = new DistributedAtomicLong(client, path, new RetryNTimes(2, 10), lock);
            startOrClose(() -> writeZero(client, path, Long.BYTES));
        }

        @Override
        public Long increment() throws Exception {
            AtomicValue<Long> result;
            if (oneIn(3)) {
                long seen = get();
                result = number.compareAndSet(seen, seen + 1);
            } else {
                result = oneIn(2) ? number.increment() : oneIn(2) ? number.add(1L) : number.subtract(-1L);
            }
            return result.succeeded() ? result.postValue() : null;
        }

        @Override
        public long get() throws Exception {
            return number.get().postValue();
        }
    }
}
