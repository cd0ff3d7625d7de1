package zksim.curator;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.curator.framework.recipes.locks.InterProcessLock;
import org.apache.curator.framework.recipes.locks.InterProcessMultiLock;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.recipes.locks.InterProcessReadWriteLock;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreMutex;
import org.apache.curator.framework.recipes.locks.InterProcessSemaphoreV2;
import org.apache.curator.framework.recipes.locks.Lease;
import org.apache.curator.framework.recipes.locks.Revoker;
import org.apache.zookeeper.KeeperException;
import zksim.Actor;
import zksim.family.Lock;

/** Curator's locks and semaphore. */
final class Locks {
    static final int LEASES = 2;

    private Locks() {}

    static class PlainMutex extends Connected implements Lock {
        /** The locks that this thread has acquired, the latest first. */
        final Deque<InterProcessLock> held = new ArrayDeque<>();

        InterProcessLock lock;

        PlainMutex(Actor actor, String path) throws InterruptedException {
            super(actor, path);
            lock = new InterProcessMutex(client, path);
        }

        @Override
        public void acquire() throws Exception {
            lock.acquire();
            held.push(lock);
        }

        @Override
        public void release() throws Exception {
            held.pop().release();
        }

        @Override
        public boolean holds() {
            return isConnected();
        }
    }

    static class Mutex extends PlainMutex {
        Mutex(Actor actor, String path) throws InterruptedException {
            super(actor, path);
        }

        @Override
        public boolean tryAcquire() throws Exception {
            return acquireTimeout(Duration.ZERO);
        }

        @Override
        public boolean acquireTimeout(Duration limit) throws Exception {
            return lock.acquire(limit.toNanos(), NANOSECONDS) && held.offerFirst(lock);
        }

        @Override
        public void release() throws Exception {
            actor.always("a holder knows that it holds", held.element().isAcquiredInThisProcess());
            if (held.element() instanceof InterProcessMutex mutex && actor.isVaried() && oneIn(4)) {
                listParticipants(actor, mutex::getParticipantNodes);
            }
            super.release();
        }
    }

    static final class SemaphoreMutex extends Mutex {
        SemaphoreMutex(Actor actor, String path) throws InterruptedException {
            super(actor, path);
            lock = new InterProcessSemaphoreMutex(client, path);
        }
    }

    /** Curator takes the locks in the order that it is given, so its user must sort them. */
    static final class Multi extends Mutex {
        Multi(Actor actor, String path) throws InterruptedException {
            super(actor, path);
        }

        @Override
        public void setPaths(List<String> paths) {
            lock = new InterProcessMultiLock(client, paths.stream().sorted().toList());
        }
    }

    static final class Revocable extends PlainMutex {
        private final InterProcessMutex mutex;
        private volatile boolean isRevoked;

        Revocable(Actor actor, String path) throws InterruptedException {
            super(actor, path);
            mutex = new InterProcessMutex(client, path);
            lock = mutex;
        }

        @Override
        public void acquire() throws Exception {
            isRevoked = false;
            // Each release forgets the listener.
            mutex.makeRevocable(unused -> isRevoked = true);
            super.acquire();
        }

        @Override
        public boolean revoke() throws Exception {
            // A listing may be out of date, and only a write makes its server catch up.
            client.transaction().forOperations(client.transactionOp().check().forPath("/"));
            Optional<String> holder = mutex.getParticipantNodes().stream().findFirst();
            if (holder.isPresent()) {
                Revoker.attemptRevoke(client, holder.get());
            }
            return holder.isPresent();
        }

        @Override
        public boolean isRevoked() {
            return isRevoked;
        }
    }

    static final class ReadWrite extends Mutex {
        private final InterProcessLock reader;

        ReadWrite(Actor actor, String path) throws Exception {
            super(actor, path);
            InterProcessReadWriteLock both = new InterProcessReadWriteLock(client, path);
            // These methods' return types differ between releases.
            lock = (InterProcessLock) both.getClass().getMethod("writeLock").invoke(both);
            reader = (InterProcessLock) both.getClass().getMethod("readLock").invoke(both);
        }

        @Override
        public void acquireShared() throws Exception {
            reader.acquire();
            held.push(reader);
        }
    }

    static final class Semaphore extends Connected implements Lock {
        private final InterProcessSemaphoreV2 semaphore;
        private Lease lease;

        Semaphore(Actor actor, String path) throws InterruptedException {
            super(actor, path);
            semaphore = new InterProcessSemaphoreV2(client, path, LEASES);
        }

        @Override
        public void acquire() throws Exception {
            lease = oneIn(2)
                    ? semaphore.acquire()
                    : semaphore.acquire(1).iterator().next();
        }

        @Override
        public boolean tryAcquire() throws Exception {
            return acquireTimeout(Duration.ZERO);
        }

        @Override
        public boolean acquireTimeout(Duration limit) throws Exception {
            lease = semaphore.acquire(limit.toNanos(), NANOSECONDS);
            return lease != null;
        }

        @Override
        public void release() throws Exception {
            if (actor.isVaried() && oneIn(4)) {
                listParticipants(actor, semaphore::getParticipantNodes);
            }
            if (oneIn(2)) {
                lease.close();
            } else {
                semaphore.returnLease(lease);
            }
        }

        @Override
        public boolean holds() {
            return isConnected();
        }
    }

    private static void listParticipants(Actor actor, Callable<Collection<String>> list) throws Exception {
        try {
            actor.sometimes("a holder is listed", !list.call().isEmpty());
        } catch (KeeperException | InterruptedException lost) {
            // The release must still be made.
        }
    }
}
