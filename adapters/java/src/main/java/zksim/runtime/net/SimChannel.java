package zksim.runtime.net;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Set;
import zksim.runtime.SimProcess;
import zksim.runtime.SimRun;
import zksim.runtime.SimThread;

/** What ZooKeeper's client needs of a non-blocking socket. Its other end is a simulated server. */
public final class SimChannel extends SocketChannel {
    private static final String HOST_PREFIX = "server-";
    private static final String HOST_SUFFIX = ".invalid";

    /** The thread that waits for it. */
    SimThread reader;

    private final SimProcess process;
    private final long id;
    private final ArrayDeque<ByteBuffer> received = new ArrayDeque<>();
    private SocketAddress remote;
    private boolean isAccepted;
    private boolean isConnected;
    private boolean hasEnded;

    public SimChannel(SimProcess process) {
        super(null);
        this.process = process;
        id = process.run.nextSerial();
    }

    public static String hostOf(int server) {
        return HOST_PREFIX + server + HOST_SUFFIX;
    }

    public void onConnected() {
        isAccepted = true;
        wakeReader();
    }

    public void onBytes(byte[] bytes) {
        received.add(ByteBuffer.wrap(bytes));
        wakeReader();
    }

    public void onClosed() {
        hasEnded = true;
        wakeReader();
    }

    private void wakeReader() {
        if (reader != null) {
            reader.wake();
        }
    }

    int readyOps() {
        if (!isConnected) {
            return isAccepted || hasEnded ? SelectionKey.OP_CONNECT : 0;
        }
        return SelectionKey.OP_WRITE | (hasEnded || !received.isEmpty() ? SelectionKey.OP_READ : 0);
    }

    @Override
    public boolean connect(SocketAddress address) {
        remote = address;
        int server = serverAt((InetSocketAddress) address);
        hasEnded = server < 0;
        if (!hasEnded) {
            process.run.channels.put(id, this);
            process.tell("connect", "socket", id, "server", server);
        }
        return false;
    }

    /** Any other name stands for the whole ensemble, as a load balancer's does. */
    private int serverAt(InetSocketAddress address) {
        SimRun run = process.run;
        if (run.testingServers != null && !run.testingServers.isEmpty()) {
            return run.testingServers.serverAt(address.getPort());
        }
        for (int server = 0; server < run.servers; server++) {
            if (hostOf(server).equals(address.getHostString())) {
                return server;
            }
        }
        return process.random.nextInt(run.servers);
    }

    @Override
    public boolean finishConnect() throws IOException {
        if (!isAccepted) {
            throw new ConnectException("Connection refused");
        }
        isConnected = true;
        return true;
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        requireOpen();
        int start = target.position();
        while (target.hasRemaining() && !received.isEmpty()) {
            ByteBuffer source = received.peek();
            int length = Math.min(source.remaining(), target.remaining());
            target.put(source.array(), source.position(), length);
            if (!source.position(source.position() + length).hasRemaining()) {
                received.remove();
            }
        }
        return target.position() == start && hasEnded ? -1 : target.position() - start;
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        requireOpen();
        byte[] bytes = new byte[source.remaining()];
        source.get(bytes);
        process.tell("bytes", "socket", id, "data", bytes);
        return bytes.length;
    }

    private void requireOpen() throws IOException {
        if (!isOpen()) {
            throw new ClosedChannelException();
        }
    }

    @Override
    protected void implCloseSelectableChannel() {
        if (process.run.channels.remove(id) != null) {
            process.tell("close", "socket", id);
        }
    }

    @Override
    public Socket socket() {
        return SimSocket.of(this);
    }

    @Override
    public boolean isConnected() {
        return isConnected;
    }

    @Override
    public boolean isConnectionPending() {
        return remote != null && !isConnected;
    }

    @Override
    public SocketAddress getRemoteAddress() {
        return remote;
    }

    @Override
    public SocketAddress getLocalAddress() {
        return new InetSocketAddress("localhost", (int) (id % 65_536));
    }

    @Override
    protected void implConfigureBlocking(boolean isBlocking) {}

    @Override
    public SocketChannel shutdownInput() {
        return this;
    }

    @Override
    public SocketChannel shutdownOutput() {
        return this;
    }

    @Override
    public <T> SocketChannel setOption(SocketOption<T> name, T value) {
        return this;
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return Set.of();
    }

    @Override
    public <T> T getOption(SocketOption<T> name) {
        throw new UnsupportedOperationException();
    }

    @Override
    public SocketChannel bind(SocketAddress local) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) {
        throw new UnsupportedOperationException();
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) {
        throw new UnsupportedOperationException();
    }
}
