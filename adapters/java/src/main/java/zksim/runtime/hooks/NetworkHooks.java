package zksim.runtime.hooks;

import static zksim.runtime.hooks.Hook.At.CALL;
import static zksim.runtime.hooks.Hook.At.ENTRY;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import zksim.runtime.SimThread;
import zksim.runtime.net.SimChannel;
import zksim.runtime.net.SimSelector;

/** Connects ZooKeeper's own NIO client to the simulated ensemble, and answers for the name service. */
public final class NetworkHooks {
    private static final String CLIENT = "org/apache/zookeeper/ClientCnxnSocketNIO";

    private NetworkHooks() {}

    @Hook(at = CALL, of = "java/nio/channels/Selector.open", in = CLIENT)
    public static Selector openSelector() throws IOException {
        return SimThread.current() == null ? Selector.open() : new SimSelector();
    }

    @Hook(at = CALL, of = "java/nio/channels/SocketChannel.open()Ljava/nio/channels/SocketChannel;", in = CLIENT)
    public static SocketChannel openChannel() throws IOException {
        SimThread caller = SimThread.current();
        return caller == null ? SocketChannel.open() : new SimChannel(caller.process);
    }

    /** The client tells servers apart by address and port, so each name has an address of its own. */
    @Hook(at = ENTRY, of = "java/net/InetAddress.getAllByName(Ljava/lang/String;)[Ljava/net/InetAddress;")
    public static Object resolve(String host) throws UnknownHostException {
        if (SimThread.current() == null || host == null || host.indexOf(':') >= 0 || isDotted(host)) {
            return null;
        }
        int number = host.equals("localhost") ? 1 : host.hashCode();
        return new InetAddress[] {address(host, number)};
    }

    @Hook(at = ENTRY, of = "java/net/InetAddress.getHostFromNameService")
    public static Object nameOf(InetAddress address) {
        return SimThread.current() == null ? null : address.getHostAddress();
    }

    @Hook(at = ENTRY, of = "java/net/InetAddress.getLocalHost")
    public static Object localHost() throws UnknownHostException {
        SimThread caller = SimThread.current();
        return caller == null ? null : address(caller.process.name.replace(' ', '-'), 2 + caller.process.id);
    }

    private static boolean isDotted(String host) {
        return host.chars().allMatch(character -> character == '.' || Character.isDigit(character));
    }

    private static InetAddress address(String host, int number) throws UnknownHostException {
        return InetAddress.getByAddress(
                host, new byte[] {127, (byte) (number >> 16), (byte) (number >> 8), (byte) number});
    }
}
