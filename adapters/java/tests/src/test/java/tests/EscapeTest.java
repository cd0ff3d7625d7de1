package tests;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static tests.Runs.alone;
import static tests.Runs.assertTells;
import static tests.Runs.failureOf;
import static tests.Runs.judged;
import static tests.Runs.withSetting;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.curator.test.TestingServer;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import zksim.Failure;
import zksim.Protocol;

/** Code that leaves the simulation never hangs it, and never passes. */
class EscapeTest {
    private static final ExecutorService OUTSIDE = Executors.newSingleThreadExecutor();

    enum Escape {
        SOCKET("opens a real socket", actor -> new ServerSocket(0, 1, InetAddress.getLoopbackAddress()).close()),
        PROCESS("starts a real process", actor -> new ProcessBuilder("true").start()),
        NETTY("uses Netty", actor -> {
            ZKClientConfig config = new ZKClientConfig();
            config.setProperty("zookeeper.clientCnxnSocket", "org.apache.zookeeper.ClientCnxnSocketNetty");
            new ZooKeeper(actor.hosts(), 10_000, event -> {}, config).close();
        }),
        OUTSIDE_POOL(
                "hands a task to a thread that was started outside it",
                actor -> OUTSIDE.submit(() -> 1).get()),
        EXIT("ends the JVM", actor -> System.exit(1)),
        SERVER("makes a TestingServer, which needs @Simulated,", actor -> new TestingServer().close());

        final String words;
        final Runs.Code code;

        Escape(String words, Runs.Code code) {
            this.words = words;
            this.code = code;
        }
    }

    @BeforeAll
    static void startOutsideThread() throws Exception {
        OUTSIDE.submit(() -> 1).get();
    }

    @AfterAll
    static void stopOutsideThread() {
        OUTSIDE.shutdown();
    }

    @ParameterizedTest
    @EnumSource
    void anEscapeFailsTheRunEvenIfItsErrorIsCaught(Escape escape) {
        Failure failure = failureOf(alone(actor -> {
            try {
                escape.code.run(actor);
            } catch (Exception ignored) {
                actor.always("it goes on", true);
            }
        }));
        assertTells("repeatable is broken.*" + escape.words + " at EscapeTest.java:\\d+", failure);
    }

    @Test
    void aRealWaitIsEndedAndTheNextTestRuns() throws IOException {
        Pipe pipe = Pipe.open();
        Failure failure = failureOf(alone(actor -> pipe.source().read(ByteBuffer.allocate(1))));
        assertTells("seconds of real time at EscapeTest.java", failure);
        assertEquals(
                2,
                judged("it runs", alone(actor -> actor.always("it runs", true)).check(2)));
        pipe.sink().close();
    }

    @Test
    void stateThatOutlivesARunIsReported() {
        AtomicInteger runs = new AtomicInteger();
        assertTells("repeatable is broken", failureOf(alone(actor -> {
            actor.say("run " + runs.incrementAndGet());
            actor.always("nothing", true);
        })));
    }

    @Test
    void aThreadThatThrowsFailsTheRun() {
        Failure failure = failureOf(alone(actor -> new Thread(() -> List.of().get(0)).start()));
        assertTells("no-panic is broken.*IndexOutOfBoundsException.* at EscapeTest.java", failure);
        assertInstanceOf(IndexOutOfBoundsException.class, failure.getCause());
    }

    @Test
    void aMissingProgramIsNamed() {
        Protocol<Void> protocol = alone(actor -> {});
        assertTells(
                "cannot start the zksim program \\(no-such-program\\).*-Dzksim.binary",
                withSetting(
                        "binary", "no-such-program", () -> assertThrows(IllegalStateException.class, protocol::check)));
    }

    @Test
    void aWrongSettingIsNamed() {
        assertTells(
                "sevrers",
                assertThrows(IllegalStateException.class, alone(actor -> {}).set("sevrers", 3)::check));
        Protocol<Void> protocol = alone(actor -> {});
        assertTells(
                "many.*--seeds",
                withSetting("seeds", "many", () -> assertThrows(IllegalStateException.class, protocol::check)));
    }
}
