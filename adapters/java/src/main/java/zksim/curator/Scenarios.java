package zksim.curator;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import zksim.BaseScenario;
import zksim.Scenario;
import zksim.Trait;
import zksim.family.Family;

/** Which workload each recipe gets, and what 5.9.0 breaks. {@code docs/findings.md} has the causes. */
public final class Scenarios {
    /** A sequence counter near its limit breaks every lock here, which would hide their other bugs. */
    private static final List<String> ORDINARY_STARTS =
            List.of("aimed-faults", "chains", "swarm", "storms", "skewed-delays");
    /** For a recipe that promises nothing once its session has ended. */
    private static final List<String> WITHIN_A_SESSION = List.of("reset", "lost-reply", "lag");

    private final Map<String, BaseScenario<?>> all = new LinkedHashMap<>();

    private Scenarios() {
        add("mutex", Locks.Mutex.class, "InterProcessMutex", "no-panic").promises(Trait.REENTRANT);
        add("read-write", Locks.ReadWrite.class, "InterProcessReadWriteLock", "no-panic")
                .promises(Trait.REENTRANT);
        add("semaphore", Locks.Semaphore.class, "InterProcessSemaphoreV2, with two leases", "no-panic")
                .permits(Locks.LEASES);
        add("semaphore-mutex", Locks.SemaphoreMutex.class, "InterProcessSemaphoreMutex", "no-panic");
        add("multi-lock", Locks.Multi.class, "InterProcessMultiLock, on sorted paths", "mutual-exclusion");
        add("revocable-mutex", Locks.Revocable.class, "InterProcessMutex, with makeRevocable and Revoker", "progress");
        add("leader-latch", Elections.Latch.class, "LeaderLatch", "fifo").demand("fifo");
        add("timed-leader-latch", Elections.TimedLatch.class, "LeaderLatch, with time limits", "mutual-exclusion");
        add("leader-selector", Elections.Selector.class, "LeaderSelector", "progress");
        all.put("curator/barrier", Barriers.gate().describe("DistributedBarrier, which one client removes", null));
        add("double-barrier", Barriers.Double.class, "DistributedDoubleBarrier", "barrier")
                .promises(Trait.ARRIVALS_STAND)
                .set("random_faults", WITHIN_A_SESSION);
        all.put("curator/shared-count", Scenario.of(Counters.Shared.class).describe("SharedCount", "delivery"));
        add("atomic-long", Counters.Atomic.class, "DistributedAtomicLong", "delivery");
        add("simple-queue", Queues.Simple.class, "SimpleDistributedQueue", "delivery");
        add("queue", Queues.Distributed.class, "DistributedQueue", "delivery");
        add("id-queue", Queues.WithIds.class, "DistributedIdQueue", "delivery");
        add("priority-queue", Queues.WithPriorities.class, "DistributedPriorityQueue", "delivery");
        add("delay-queue", Queues.WithDelays.class, "DistributedDelayQueue", "delivery");
        add("cache", Caches.Current.class, "CuratorCache", "convergence");
        add("tree-cache", Caches.Tree.class, "TreeCache", "convergence");
        add("children-cache", Caches.Children.class, "PathChildrenCache", "convergence")
                .promises(Trait.CHILDREN_ONLY);
        add("node-cache", Caches.Node.class, "NodeCache", null);
        add("persistent-node", Members.Node.class, "PersistentNode", "convergence");
        add("ttl-node", Members.Ttl.class, "PersistentTtlNode", "convergence");
        add("group-member", Members.Group.class, "GroupMember", "convergence");
        all.put("curator/failover", failover());
    }

    public static void main(String[] arguments) {
        BaseScenario.serve(new Scenarios().all);
    }

    private Scenario add(String name, Class<? extends Family> tested, String about, String breaks) {
        Scenario scenario = Scenario.of(tested).describe(about, breaks).set("techniques", ORDINARY_STARTS);
        all.put("curator/" + name, scenario);
        return scenario;
    }

    private static Scenario failover() {
        return Scenario.of(Locks.PlainMutex.class)
                .describe("InterProcessMutex, with the load and the faults of bench/failover", null)
                .demand("fifo", "fairness")
                .set("clients", 5)
                .set("rounds", 4)
                .set("hold", "20ms")
                .set("min_latency", "1ms")
                .set("max_latency", "10ms")
                .set(
                        "faults",
                        List.of(
                                Map.of("kind", "crash", "server", "leader", "on", "granted", "nth", 5, "lasts", "1s"),
                                Map.of(
                                        "kind",
                                        "client-crash",
                                        "client",
                                        "subject",
                                        "on",
                                        "granted",
                                        "nth",
                                        10,
                                        "lasts",
                                        "1s")));
    }
}
