import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.atomic.DistributedAtomicLong;
import org.apache.curator.framework.recipes.barriers.DistributedDoubleBarrier;
import org.apache.curator.framework.recipes.cache.CuratorCache;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.locks.InterProcessLock;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2;
import org.apache.curator.framework.recipes.locks.Lease;
import org.apache.curator.framework.recipes.nodes.PersistentNode;
import org.apache.curator.framework.recipes.queue.SimpleDistributedQueue;
import org.apache.curator.framework.recipes.shared.SharedCount;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.ZooKeeper;

/** Runs Apache Curator's recipes against the connect string in the first argument. Prints one line for each. */
public class CuratorRecipes {
    interface Task {
        void run(CuratorFramework client) throws Exception;
    }

    static final int ROUNDS = 10;
    static final int PATIENCE_SECONDS = 60;
    static final List<CuratorFramework> clients = new ArrayList<>();

    public static void main(String[] args) {
        try {
            for (int index = 0; index < 4; index++) {
                clients.add(CuratorFrameworkFactory.newClient(args[0], 20_000, 15_000, new RetryNTimes(20, 200)));
                clients.get(index).start();
            }
            mutex();
            readWriteLock();
            semaphore();
            leaderLatch();
            doubleBarrier();
            counters();
            queue();
            cache();
            persistentNode();
            clients.forEach(CuratorFramework::close);
            System.exit(0);
        } catch (Throwable failure) {
            failure.printStackTrace();
            System.exit(1);
        }
    }

    static void mutex() throws Exception {
        var inside = new AtomicInteger();
        onEveryClient(client -> {
            InterProcessLock lock = new InterProcessMutex(client, "/mutex");
            for (int round = 0; round < ROUNDS; round++) {
                lock.acquire();
                stayWithAtMost(1, inside);
                lock.release();
            }
        });
        passed("InterProcessMutex", List.of(), clients.get(0).getChildren().forPath("/mutex"));
    }

    static void readWriteLock() throws Exception {
        InterProcessLock first = new InterProcessReadWriteLock(clients.get(0), "/rw").readLock();
        InterProcessLock second = new InterProcessReadWriteLock(clients.get(1), "/rw").readLock();
        InterProcessLock writer = new InterProcessReadWriteLock(clients.get(2), "/rw").writeLock();
        first.acquire();
        second.acquire();
        boolean early = writer.acquire(200, TimeUnit.MILLISECONDS);
        first.release();
        second.release();
        boolean late = writer.acquire(PATIENCE_SECONDS, TimeUnit.SECONDS);
        passed("InterProcessReadWriteLock", List.of(false, true), List.of(early, late));
    }

    static void semaphore() throws Exception {
        var inside = new AtomicInteger();
        onEveryClient(client -> {
            var semaphore = new InterProcessSemaphoreV2(client, "/semaphore", 2);
            for (int round = 0; round < ROUNDS; round++) {
                try (Lease lease = semaphore.acquire()) {
                    stayWithAtMost(2, inside);
                }
            }
        });
        eventually(() -> clients.get(0).getChildren().forPath("/semaphore/leases").isEmpty());
        passed("InterProcessSemaphoreV2", 0, inside.get());
    }

    static void leaderLatch() throws Exception {
        var inside = new AtomicInteger();
        var terms = new AtomicInteger();
        onEveryClient(client -> {
            try (var latch = new LeaderLatch(client, "/leader")) {
                latch.start();
                latch.await();
                stayWithAtMost(1, inside);
                terms.incrementAndGet();
            }
        });
        passed("LeaderLatch", clients.size(), terms.get());
    }

    static void doubleBarrier() throws Exception {
        var arrived = new AtomicInteger();
        var through = new AtomicInteger();
        onEveryClient(client -> {
            var barrier = new DistributedDoubleBarrier(client, "/barrier", clients.size());
            arrived.incrementAndGet();
            barrier.enter();
            expect(clients.size(), arrived.get());
            through.incrementAndGet();
            eventually(() -> through.get() == clients.size());
            barrier.leave();
        });
        passed("DistributedDoubleBarrier", clients.size(), through.get());
    }

    static void counters() throws Exception {
        onEveryClient(client -> {
            var counter = new DistributedAtomicLong(client, "/counter", new RetryNTimes(1000, 1));
            for (int round = 0; round < ROUNDS; round++) {
                expect(true, counter.increment().succeeded());
            }
        });
        var counter = new DistributedAtomicLong(clients.get(0), "/counter", new RetryNTimes(1000, 1));
        passed("DistributedAtomicLong", (long) ROUNDS * clients.size(), counter.add(0L).postValue());

        try (var writer = new SharedCount(clients.get(0), "/count", 0);
                var reader = new SharedCount(clients.get(1), "/count", 0)) {
            writer.start();
            reader.start();
            writer.setCount(7);
            eventually(() -> reader.getCount() != 0);
            passed("SharedCount", 7, reader.getCount());
        }
    }

    static void queue() throws Exception {
        var producer = new SimpleDistributedQueue(clients.get(0), "/queue");
        var consumer = new SimpleDistributedQueue(clients.get(1), "/queue");
        var taken = new StringBuilder();
        for (String item : List.of("a", "b", "c")) {
            producer.offer(item.getBytes());
        }
        for (int index = 0; index < 3; index++) {
            taken.append(new String(consumer.take()));
        }
        passed("SimpleDistributedQueue", "abc", taken.toString());
    }

    static void cache() throws Exception {
        BlockingQueue<String> changes = new LinkedBlockingQueue<>();
        CuratorFramework writer = clients.get(1);
        writer.create().forPath("/cache");
        try (var cache = CuratorCache.build(clients.get(0), "/cache")) {
            cache.listenable().addListener((type, before, after) -> changes.add(type.name()));
            cache.start();
            expect("NODE_CREATED", changes.poll(PATIENCE_SECONDS, TimeUnit.SECONDS));
            writer.transaction().forOperations(writer.transactionOp().create().forPath("/cache/item"));
            expect("NODE_CREATED", changes.poll(PATIENCE_SECONDS, TimeUnit.SECONDS));
            writer.setData().forPath("/cache/item", new byte[] {1});
            expect("NODE_CHANGED", changes.poll(PATIENCE_SECONDS, TimeUnit.SECONDS));
            writer.delete().forPath("/cache/item");
            passed("CuratorCache", "NODE_DELETED", changes.poll(PATIENCE_SECONDS, TimeUnit.SECONDS));
        }
    }

    /** The node must come back under a new session once a second handle has closed the old one. */
    static void persistentNode() throws Exception {
        CuratorFramework client = clients.get(0);
        try (var node = new PersistentNode(client, CreateMode.EPHEMERAL, false, "/present", new byte[0])) {
            node.start();
            expect(true, node.waitForInitialCreate(PATIENCE_SECONDS, TimeUnit.SECONDS));
            ZooKeeper old = client.getZookeeperClient().getZooKeeper();
            String hosts = client.getZookeeperClient().getCurrentConnectionString();
            eventually(() -> {
                var twin = new ZooKeeper(hosts, 20_000, event -> {}, old.getSessionId(), old.getSessionPasswd());
                eventually(() -> twin.getState() != ZooKeeper.States.CONNECTING);
                twin.close();
                return !old.getState().isAlive();
            });
            eventually(() -> client.checkExists().forPath("/present") != null);
            long session = client.getZookeeperClient().getZooKeeper().getSessionId();
            passed("PersistentNode", session, client.checkExists().forPath("/present").getEphemeralOwner());
        }
    }

    static void onEveryClient(Task task) throws Exception {
        var pool = Executors.newCachedThreadPool();
        List<Future<?>> results = new ArrayList<>();
        for (CuratorFramework client : clients) {
            results.add(pool.submit(() -> {
                task.run(client);
                return null;
            }));
        }
        for (Future<?> result : results) {
            result.get(PATIENCE_SECONDS, TimeUnit.SECONDS);
        }
    }

    static void stayWithAtMost(int limit, AtomicInteger inside) throws InterruptedException {
        expect(true, inside.incrementAndGet() <= limit);
        Thread.sleep(5);
        inside.decrementAndGet();
    }

    static void eventually(Callable<Boolean> condition) throws Exception {
        for (int attempt = 0; !condition.call(); attempt++) {
            expect(true, attempt < PATIENCE_SECONDS * 20);
            Thread.sleep(50);
        }
    }

    static void expect(Object expected, Object found) {
        if (!Objects.equals(expected, found)) {
            throw new AssertionError("expected " + expected + ", found " + found);
        }
    }

    static void passed(String recipe, Object expected, Object found) {
        expect(expected, found);
        System.out.println("passed " + recipe);
    }
}
