package findings;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;

/** Passes a client's messages to a server on loopback, and can lose one. */
final class Relay implements Closeable {
    enum Loses {
        NOTHING,
        REQUEST,
        REPLY
    }

    interface Step {
        void run() throws Exception;
    }

    private record Trap(Set<Integer> opcodes, String naming, Loses loses, Step then) {}

    volatile int port;
    volatile boolean isDown;

    private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    private final List<Socket> sockets = new CopyOnWriteArrayList<>();
    private final BlockingQueue<Trap> traps = new LinkedBlockingQueue<>();

    Relay(int port) throws IOException {
        this.port = port;
        inBackground(this::accept);
    }

    String hosts() {
        return "127.0.0.1:" + listener.getLocalPort();
    }

    /** Traps strike in turn, each the next such request whose bytes have {@code naming}. */
    void trap(Set<Integer> opcodes, String naming, Loses loses, Step then) {
        traps.add(new Trap(opcodes, naming, loses, then));
    }

    void trap(Set<Integer> opcodes, String naming, Loses loses) {
        trap(opcodes, naming, loses, () -> {});
    }

    void reset() throws IOException {
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    void cut() throws IOException {
        isDown = true;
        reset();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        reset();
    }

    private void accept() throws IOException {
        while (true) {
            Socket client = listener.accept();
            if (isDown) {
                client.close();
                continue;
            }
            Socket server = new Socket(InetAddress.getLoopbackAddress(), port);
            sockets.addAll(List.of(client, server));
            Map<Integer, Trap> sprung = new ConcurrentHashMap<>();
            inBackground(() -> forward(client, server, true, sprung));
            inBackground(() -> forward(server, client, false, sprung));
        }
    }

    private void forward(Socket source, Socket target, boolean isRequest, Map<Integer, Trap> sprung) throws Exception {
        try (source;
                target) {
            DataInputStream input = new DataInputStream(source.getInputStream());
            for (boolean isHandshake = true; ; isHandshake = false) {
                byte[] body = input.readNBytes(input.readInt());
                int xid = ByteBuffer.wrap(body).getInt();
                if (isRequest && !isHandshake && springs(body)) {
                    sprung.put(xid, traps.remove());
                }
                Trap trap = sprung.get(xid);
                if (trap != null && isRequest == (trap.loses != Loses.REPLY)) {
                    trap.then.run();
                    if (trap.loses != Loses.NOTHING) {
                        return;
                    }
                }
                target.getOutputStream()
                        .write(ByteBuffer.allocate(4 + body.length)
                                .putInt(body.length)
                                .put(body)
                                .array());
            }
        }
    }

    private boolean springs(byte[] request) {
        Trap trap = traps.peek();
        return trap != null
                && trap.opcodes.contains(ByteBuffer.wrap(request).getInt(4))
                && new String(request, ISO_8859_1).contains(trap.naming);
    }

    private static void inBackground(Step step) {
        Thread thread = new Thread(() -> {
            try {
                step.run();
            } catch (Exception closed) {
                // A socket has been closed, which ends its thread.
            }
        });
        thread.setDaemon(true);
        thread.start();
    }
}
