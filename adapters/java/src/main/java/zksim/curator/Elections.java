package zksim.curator;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.recipes.leader.LeaderLatch;
import org.apache.curator.framework.recipes.leader.LeaderSelector;
import org.apache.curator.framework.recipes.leader.LeaderSelectorListenerAdapter;
import org.apache.curator.framework.recipes.leader.Participant;
import zksim.Actor;
import zksim.family.Election;

/** Curator's two elections. */
final class Elections {
    private Elections() {}

    private static String nameOf(Participant leader) {
        return leader.isLeader() ? leader.getId() : null;
    }

    private static Collection<String> namesOf(Collection<Participant> participants) {
        return participants.stream().map(Participant::getId).toList();
    }

    /** Each term has a new latch. */
    static class Latch extends Connected implements Election {
        private LeaderLatch latch;

        Latch(Actor actor, String path) throws InterruptedException {
            super(actor, path);
            latch = new LeaderLatch(client, path, actor.name());
        }

        LeaderLatch started() throws Exception {
            if (latch.getState() == LeaderLatch.State.LATENT) {
                latch.start();
            }
            return latch;
        }

        @Override
        public void resign() throws IOException {
            LeaderLatch old = latch;
            latch = new LeaderLatch(client, path, actor.name());
            old.close(oneIn(2) ? LeaderLatch.CloseMode.SILENT : LeaderLatch.CloseMode.NOTIFY_LEADER);
        }

        @Override
        public void campaign() throws Exception {
            started().await();
        }

        @Override
        public boolean holds() {
            return latch.hasLeadership();
        }

        @Override
        public String leader() throws Exception {
            return nameOf(latch.getLeader());
        }

        @Override
        public Collection<String> members() throws Exception {
            return namesOf(latch.getParticipants());
        }
    }

    /** A latch that is closed may still make its node, which would pass for the next one's place in line. */
    static final class TimedLatch extends Latch {
        TimedLatch(Actor actor, String path) throws InterruptedException {
            super(actor, path);
        }

        @Override
        public boolean campaignTimeout(Duration limit) throws Exception {
            boolean leads = started().await(limit.toNanos(), NANOSECONDS);
            if (!leads) {
                resign();
            }
            return leads;
        }
    }

    /** A term lasts until the workload resigns, or Curator interrupts it. */
    static final class Selector extends Connected implements Election {
        private final Semaphore elected = new Semaphore(0);
        private volatile CountDownLatch resigned;
        private volatile boolean leads;
        private LeaderSelector selector;

        Selector(Actor actor, String path) throws InterruptedException {
            super(actor, path);
            selector = newSelector();
        }

        private LeaderSelector newSelector() {
            elected.drainPermits();
            CountDownLatch end = new CountDownLatch(1);
            resigned = end;
            LeaderSelector made = new LeaderSelector(client, path, new LeaderSelectorListenerAdapter() {
                @Override
                public void takeLeadership(CuratorFramework unused) throws InterruptedException {
                    if (end.getCount() > 0) {
                        leads = true;
                        elected.release();
                        try {
                            end.await();
                        } finally {
                            leads = false;
                        }
                    }
                }
            });
            made.setId(actor.name());
            made.autoRequeue();
            return made;
        }

        @Override
        public void campaign() throws InterruptedException {
            selector.start();
            elected.acquire();
        }

        @Override
        public void resign() {
            if (oneIn(2)) {
                selector.interruptLeadership();
            }
            selector.close();
            resigned.countDown();
            selector = newSelector();
        }

        @Override
        public boolean holds() {
            return leads;
        }

        @Override
        public String leader() throws Exception {
            return nameOf(selector.getLeader());
        }

        @Override
        public Collection<String> members() throws Exception {
            return namesOf(selector.getParticipants());
        }
    }
}
