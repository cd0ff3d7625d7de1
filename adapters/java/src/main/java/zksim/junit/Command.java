package zksim.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import zksim.adapter.Adapter;
import zksim.adapter.Pipe;

/** One start of the zksim program, and what came of it. {@code log} is its standard error. */
record Command(int status, String output, String log) {
    /** {@code folder} is open to this user alone, and holds the socket. */
    static Command run(List<String> arguments, Adapter adapter, Path folder, boolean isLogged)
            throws IOException, InterruptedException {
        Path socket = folder.resolve("socket");
        Path output = folder.resolve("output");
        Path log = folder.resolve("log");
        List<String> words = new ArrayList<>(List.of(Settings.get("binary").orElse("zksim")));
        words.addAll(arguments);
        words.add("--adapter='unix:" + socket.toString().replace("'", "'\\''") + "'");
        ProcessBuilder builder =
                new ProcessBuilder(words).redirectOutput(output.toFile()).redirectError(log.toFile());
        if (isLogged) {
            builder.environment().putIfAbsent("RUST_LOG", "info");
        } else {
            builder.environment().remove("RUST_LOG");
        }
        Files.deleteIfExists(socket);
        Process zksim = null;
        CompletableFuture<Void> serving = CompletableFuture.completedFuture(null);
        try (ServerSocketChannel listener = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
            listener.bind(UnixDomainSocketAddress.of(socket));
            zksim = start(builder);
            serving = CompletableFuture.runAsync(
                    () -> serve(listener, adapter), task -> new Thread(task, "zksim").start());
            int status = zksim.waitFor();
            return new Command(status, Files.readString(output), new String(Files.readAllBytes(log), UTF_8));
        } finally {
            if (zksim != null) {
                zksim.destroyForcibly();
            }
            await(serving);
        }
    }

    private static Process start(ProcessBuilder builder) {
        try {
            return builder.start();
        } catch (IOException error) {
            throw new IllegalStateException(
                    "cannot start the zksim program (" + builder.command().get(0) + "). Install it with `cargo install"
                            + " --locked --path scenarios` and put it on the PATH, or give its path in -Dzksim.binary",
                    error);
        }
    }

    private static void serve(ServerSocketChannel listener, Adapter adapter) {
        try (SocketChannel channel = listener.accept()) {
            // A second connection must be refused, and not left waiting.
            listener.close();
            adapter.serve(new Pipe(Channels.newInputStream(channel), Channels.newOutputStream(channel)));
        } catch (IOException ended) {
            // zksim has ended, and its status says why.
        }
    }

    private static void await(CompletableFuture<Void> serving) {
        try {
            serving.join();
        } catch (CompletionException error) {
            throw new IllegalStateException(error.getCause().getMessage(), error.getCause());
        }
    }
}
