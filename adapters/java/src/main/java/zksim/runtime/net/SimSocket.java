package zksim.runtime.net;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketImpl;

/** The view of a channel through which ZooKeeper's client sets options and closes it. */
final class SimSocket extends Socket {
    private final SimChannel channel;

    private SimSocket(SimChannel channel) throws SocketException {
        super((SocketImpl) null);
        this.channel = channel;
    }

    static Socket of(SimChannel channel) {
        try {
            return new SimSocket(channel);
        } catch (SocketException error) {
            throw new UncheckedIOException(error);
        }
    }

    @Override
    public SocketAddress getLocalSocketAddress() {
        return channel.getLocalAddress();
    }

    @Override
    public SocketAddress getRemoteSocketAddress() {
        return channel.getRemoteAddress();
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }

    @Override
    public void setSoLinger(boolean isOn, int seconds) {}

    @Override
    public void setTcpNoDelay(boolean isOn) {}

    @Override
    public void shutdownInput() {}

    @Override
    public void shutdownOutput() {}
}
