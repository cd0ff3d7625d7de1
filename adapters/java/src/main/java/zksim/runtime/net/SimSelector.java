package zksim.runtime.net;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelectionKey;
import java.nio.channels.spi.AbstractSelector;
import java.util.HashSet;
import java.util.Set;
import zksim.runtime.SimThread;

/** The selector of ZooKeeper's client, which has one channel at a time. */
public final class SimSelector extends AbstractSelector {
    private final Set<SelectionKey> selected = new HashSet<>();
    private Key key;
    private SimThread waiter;
    private boolean isWoken;

    public SimSelector() {
        super(null);
    }

    @Override
    protected SelectionKey register(AbstractSelectableChannel channel, int operations, Object attachment) {
        cancelledKeys().clear();
        key = new Key((SimChannel) channel);
        key.attach(attachment);
        return key.interestOps(operations);
    }

    @Override
    public int select(long millis) {
        SimThread caller = SimThread.current();
        caller.switchPoint();
        if (key.pending() == 0 && !isWoken && !caller.thread.isInterrupted()) {
            waiter = key.channel.reader = caller;
            // The client waits here between pings, which must not keep a run from coming to rest.
            caller.block(millis == 0 ? SimThread.NEVER : caller.process.after(MILLISECONDS.toNanos(millis)), true);
            waiter = key.channel.reader = null;
        }
        return selectNow();
    }

    @Override
    public int select() {
        return select(0);
    }

    @Override
    public int selectNow() {
        isWoken = false;
        selected.removeIf(each -> !each.isValid());
        key.ready = key.pending();
        return key.ready != 0 && selected.add(key) ? 1 : 0;
    }

    @Override
    public Selector wakeup() {
        isWoken = true;
        if (waiter != null && SimThread.running() != null) {
            waiter.wake();
        }
        return this;
    }

    @Override
    public Set<SelectionKey> keys() {
        return key == null ? Set.of() : Set.of(key);
    }

    @Override
    public Set<SelectionKey> selectedKeys() {
        return selected;
    }

    @Override
    protected void implCloseSelector() {}

    private final class Key extends AbstractSelectionKey {
        private final SimChannel channel;
        private int interests;
        private int ready;

        Key(SimChannel channel) {
            this.channel = channel;
        }

        int pending() {
            return isValid() ? channel.readyOps() & interests : 0;
        }

        @Override
        public SelectableChannel channel() {
            return channel;
        }

        @Override
        public Selector selector() {
            return SimSelector.this;
        }

        @Override
        public int interestOps() {
            requireValid();
            return interests;
        }

        @Override
        public SelectionKey interestOps(int operations) {
            requireValid();
            interests = operations;
            return this;
        }

        @Override
        public int readyOps() {
            requireValid();
            return ready;
        }

        private void requireValid() {
            if (!isValid()) {
                throw new CancelledKeyException();
            }
        }
    }
}
