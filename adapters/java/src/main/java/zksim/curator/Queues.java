package zksim.curator;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.queue.DistributedDelayQueue;
import org.apache.curator.framework.recipes.queue.DistributedIdQueue;
import org.apache.curator.framework.recipes.queue.DistributedPriorityQueue;
import org.apache.curator.framework.recipes.queue.DistributedQueue;
import org.apache.curator.framework.recipes.queue.QueueBase;
import org.apache.curator.framework.recipes.queue.QueueBuilder;
import org.apache.curator.framework.recipes.queue.QueueConsumer;
import org.apache.curator.framework.recipes.queue.QueueSerializer;
import org.apache.curator.framework.recipes.queue.SimpleDistributedQueue;
import org.apache.curator.framework.state.ConnectionState;
import zksim.Actor;
import zksim.family.Queue;

/** Curator's queues. */
final class Queues {
    private Queues() {}

    static final class Simple extends Connected implements Queue {
        private final SimpleDistributedQueue queue;

        Simple(Actor actor, String path) throws InterruptedException {
            super(actor, path);
            queue = new SimpleDistributedQueue(client, path);
        }

        @Override
        public boolean put(byte[] item) throws Exception {
            return queue.offer(item);
        }

        @Override
        public byte[] take() throws Exception {
            byte[] item = oneIn(3) && queue.peek() != null ? queue.poll() : null;
            return item == null ? queue.take() : item;
        }

        @Override
        public byte[] takeTimeout(Duration limit) throws Exception {
            return queue.poll(limit.toNanos(), NANOSECONDS);
        }
    }

    /** A queue that hands its items to a consumer. The workload's even clients only put. */
    abstract static class Consumed<Q extends QueueBase<byte[]>> extends Connected
            implements Queue, QueueConsumer<byte[]>, QueueSerializer<byte[]> {
        Q queue;

        private final BlockingQueue<byte[]> consumed = new SynchronousQueue<>();
        /** Curator would take the next item as soon as the consumer has returned. */
        private final Semaphore asked = new Semaphore(0);

        Consumed(Actor actor, String path) throws Exception {
            super(actor, path);
            if (actor.number() % 2 == 0) {
                startOrClose(() -> start(null));
            }
        }

        private void start(QueueConsumer<byte[]> consumer) throws Exception {
            Q made = build(QueueBuilder.builder(client, consumer, this, path).putInBackground(false));
            made.start();
            queue = made;
        }

        abstract Q build(QueueBuilder<byte[]> builder);

        @Override
        public byte[] take() throws Exception {
            if (queue == null) {
                start(this);
            } else {
                asked.release();
            }
            return consumed.take();
        }

        @Override
        public void consumeMessage(byte[] item) throws InterruptedException {
            consumed.put(item);
            asked.acquire();
        }

        @Override
        public void stateChanged(CuratorFramework unused, ConnectionState state) {}

        @Override
        public byte[] serialize(byte[] item) {
            return item;
        }

        @Override
        public byte[] deserialize(byte[] bytes) {
            return bytes;
        }
    }

    static final class Distributed extends Consumed<DistributedQueue<byte[]>> {
        Distributed(Actor actor, String path) throws Exception {
            super(actor, path);
        }

        @Override
        DistributedQueue<byte[]> build(QueueBuilder<byte[]> builder) {
            return builder.buildQueue();
        }

        @Override
        public boolean put(byte[] item) throws Exception {
            if (oneIn(4)) {
                Deque<byte[]> items = new ArrayDeque<>(List.of(item));
                queue.putMulti(items::poll);
            } else {
                queue.put(item);
            }
            return true;
        }
    }

    static final class WithIds extends Consumed<DistributedIdQueue<byte[]>> {
        WithIds(Actor actor, String path) throws Exception {
            super(actor, path);
        }

        @Override
        DistributedIdQueue<byte[]> build(QueueBuilder<byte[]> builder) {
            return builder.buildIdQueue();
        }

        @Override
        public boolean put(byte[] item) throws Exception {
            queue.put(item, UUID.randomUUID().toString());
            return true;
        }
    }

    static final class WithPriorities extends Consumed<DistributedPriorityQueue<byte[]>> {
        WithPriorities(Actor actor, String path) throws Exception {
            super(actor, path);
        }

        @Override
        DistributedPriorityQueue<byte[]> build(QueueBuilder<byte[]> builder) {
            return builder.buildPriorityQueue(0);
        }

        @Override
        public boolean put(byte[] item) throws Exception {
            return putWithPriority(0, item);
        }

        @Override
        public boolean putWithPriority(int priority, byte[] item) throws Exception {
            queue.put(item, priority);
            return true;
        }
    }

    static final class WithDelays extends Consumed<DistributedDelayQueue<byte[]>> {
        WithDelays(Actor actor, String path) throws Exception {
            super(actor, path);
        }

        @Override
        DistributedDelayQueue<byte[]> build(QueueBuilder<byte[]> builder) {
            return builder.buildDelayQueue();
        }

        @Override
        public boolean put(byte[] item) throws Exception {
            return putWithDelay(Duration.ZERO, item);
        }

        @Override
        public boolean putWithDelay(Duration delay, byte[] item) throws Exception {
            // Both the clock and the delay are rounded down.
            queue.put(item, System.currentTimeMillis() + delay.toMillis() + 2);
            return true;
        }
    }
}
