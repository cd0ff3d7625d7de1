package tests;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static tests.Runs.alone;
import static tests.Runs.assertTells;
import static tests.Runs.failureOf;
import static tests.Runs.judged;
import static tests.Runs.parse;
import static tests.Runs.traceOf;
import static tests.Runs.withSetting;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.Timer;
import java.util.TimerTask;
import java.util.UUID;
import java.util.WeakHashMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import zksim.Failure;
import zksim.Protocol;

/** What the code under test may use, and that a seed decides all of it. */
class JdkTest {
    private static final Random STATIC_RANDOM = new Random();

    @Test
    void everyClockIsVirtual() {
        List<LongSupplier> clocks = List.of(
                () -> System.nanoTime() / 1_000_000,
                System::currentTimeMillis,
                () -> Instant.now().toEpochMilli(),
                () -> new Date().getTime(),
                () -> LocalDateTime.now().toInstant(ZoneOffset.UTC).toEpochMilli());
        String report = alone(actor -> {
                    for (LongSupplier clock : clocks) {
                        long before = clock.getAsLong();
                        actor.sleep(Duration.ofHours(1));
                        long passed = clock.getAsLong() - before;
                        actor.always("an hour passes", Math.abs(passed - 3_600_000) <= 1, passed);
                    }
                })
                .set("varied", false)
                .check(3);
        assertEquals(15, judged("an hour passes", report));
    }

    @Test
    void waitsEndOnTime() {
        String report = alone(actor -> {
                    Object monitor = new Object();
                    Thread sleeper = new Thread(LockSupport::park);
                    sleeper.start();
                    ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();
                    List<Runs.Code> waits = List.of(
                            unused -> Thread.sleep(2500),
                            unused -> sleeper.join(2500),
                            unused -> new CountDownLatch(1).await(2500, MILLISECONDS),
                            unused -> new LinkedBlockingQueue<>().poll(2500, MILLISECONDS),
                            unused -> scheduler
                                    .schedule(() -> 1, 2500, MILLISECONDS)
                                    .get(),
                            unused -> new CompletableFuture<>()
                                    .completeOnTimeout(1, 2500, MILLISECONDS)
                                    .join(),
                            unused -> CompletableFuture.runAsync(
                                            () -> {}, CompletableFuture.delayedExecutor(2500, MILLISECONDS))
                                    .get(),
                            unused -> awaitTimer(2500),
                            unused -> {
                                synchronized (monitor) {
                                    monitor.wait(2500);
                                }
                            });
                    for (Runs.Code wait : waits) {
                        long began = System.currentTimeMillis();
                        wait.run(actor);
                        long passed = System.currentTimeMillis() - began;
                        actor.always("it waits 2.5 s", Math.abs(passed - 2500) <= 1, waits.indexOf(wait), passed);
                    }
                })
                .set("varied", false)
                .check(5);
        assertEquals(45, judged("it waits 2.5 s", report));
    }

    private static void awaitTimer(long millis) throws InterruptedException {
        CountDownLatch rung = new CountDownLatch(1);
        new Timer()
                .schedule(
                        new TimerTask() {
                            @Override
                            public void run() {
                                rung.countDown();
                            }
                        },
                        millis);
        rung.await();
    }

    @Test
    void anInterruptEndsEachKindOfWait() {
        String report = alone(actor -> {
                    List<Runs.Code> waits = List.of(
                            unused -> Thread.sleep(60_000),
                            unused -> new Semaphore(0).acquire(),
                            unused -> Thread.currentThread().join());
                    for (Runs.Code wait : waits) {
                        ExecutorService pool = Executors.newSingleThreadExecutor();
                        Future<?> waiting = pool.submit(() -> {
                            wait.run(actor);
                            return null;
                        });
                        Thread.sleep(2000);
                        pool.shutdownNow();
                        actor.always(
                                "it is interrupted",
                                assertThrows(ExecutionException.class, waiting::get)
                                                .getCause()
                                        instanceof InterruptedException);
                    }
                })
                .check(20);
        assertEquals(60, judged("it is interrupted", report));
    }

    @Test
    void aSpinningThreadSeesTimePass() {
        alone(actor -> {
                    long end = System.currentTimeMillis() + 20;
                    while (System.currentTimeMillis() < end) {}
                    AtomicBoolean isDone = new AtomicBoolean();
                    CompletableFuture.delayedExecutor(20, MILLISECONDS).execute(() -> isDone.set(true));
                    while (!isDone.get()) {}
                    actor.always("both loops end", System.currentTimeMillis() >= end + 20);
                })
                .check(3);
    }

    @Test
    void aSeedDecidesRandomnessAndTheOrderOfThreads() {
        Protocol<Void> protocol = alone(actor -> {
            ExecutorService pool = Executors.newFixedThreadPool(3);
            List<Integer> order = new CopyOnWriteArrayList<>();
            CompletableFuture.allOf(IntStream.range(0, 8)
                            .mapToObj(number -> CompletableFuture.runAsync(
                                    () -> {
                                        order.add(number);
                                        actor.say(draws());
                                    },
                                    number % 2 == 0 ? pool : ForkJoinPool.commonPool()))
                            .toArray(CompletableFuture[]::new))
                    .join();
            IntStream.range(0, 8).parallel().forEach(number -> actor.say(number + draws()));
            CompletableFuture.supplyAsync(JdkTest::draws)
                    .thenAcceptAsync(actor::say)
                    .join();
            actor.sometimes("the first is overtaken", order.get(0) != 0);
            actor.always("all are done", order.size() == 8);
        });
        String whole = protocol.check(200);
        int overtaken = parse(whole)
                .getAsJsonObject("sometimes")
                .get("the first is overtaken")
                .getAsInt();
        assertTrue(0 < overtaken && overtaken < 200, whole);
        long rest = withSetting("seed", 21, () -> withSetting("seeds", 179, () -> traceOf(protocol.check())));
        assertEquals(traceOf(whole), traceOf(protocol.check(21)) + rest);
    }

    private static String draws() {
        return Arrays.asList(
                        Thread.currentThread().getName(),
                        UUID.randomUUID(),
                        Math.random(),
                        STATIC_RANDOM.nextInt(),
                        new Random().nextGaussian(),
                        new SecureRandom().nextInt(),
                        new SplittableRandom().nextInt(),
                        ThreadLocalRandom.current().nextInt(),
                        Set.of("a", "b", "c", "d"),
                        new HashSet<>(List.of(new Object(), new Object(), new Object())))
                .toString();
    }

    /** On JDK 21 a reference queue has a lock that parks, and the collector's thread takes it too. */
    @Test
    void theCollectorDisturbsNoRun() {
        Protocol<Void> protocol = alone(actor -> {
            WeakHashMap<Object, Object> weak = Stream.generate(Object::new)
                    .limit(50_000)
                    .collect(WeakHashMap::new, (map, key) -> map.put(key, null), WeakHashMap::putAll);
            System.gc();
            for (int i = 0; i < 20_000; i++) {
                weak.size();
            }
            actor.always("it ends", true);
        });
        assertEquals(20, judged("it ends", protocol.check(20)));
    }

    @Test
    void aRaceBetweenThreadsIsFound() {
        Failure failure = failureOf(alone(actor -> {
            AtomicInteger total = new AtomicInteger();
            Runnable add = () -> total.set(total.get() + 1);
            CompletableFuture.allOf(CompletableFuture.runAsync(add), CompletableFuture.runAsync(add))
                    .join();
            actor.always("no update is lost", total.get() == 2, total);
        }));
        assertTells("no update is lost.*1 at JdkTest.java:\\d+", failure);
    }

    @Test
    void oneThreadCanStallWhileTimePassesForAnother() {
        Failure failure = failureOf(alone(actor -> {
            AtomicInteger ticks = new AtomicInteger();
            CompletableFuture.delayedExecutor(2, MILLISECONDS).execute(ticks::incrementAndGet);
            for (int i = 0; i < 200; i++) {
                actor.always("the loop takes no time", ticks.get() == 0);
            }
        }));
        assertTells("stalls a thread at JdkTest", failure);
    }

    @Test
    void aDeadlockIsToldWithEachStack() {
        Failure failure = failureOf(alone(actor -> {
            Object left = new Object();
            Object right = new Object();
            new Thread(() -> lockBoth(left, right), "other").start();
            lockBoth(right, left);
            actor.always("it ends", true);
        }));
        assertTells("progress is broken.*Worker 0 waits at JdkTest.java:\\d+ in lockBoth", failure);
        assertEquals(
                List.of("lockBoth", "lockBoth"),
                Stream.of(failure.getSuppressed())
                        .map(stack -> stack.getStackTrace()[0].getMethodName())
                        .toList());
    }

    private static void lockBoth(Object first, Object second) {
        synchronized (first) {
            synchronized (second) {
                Thread.yield();
            }
        }
    }

    @Test
    void otherCodeKeepsRealThreadsAndTheRealClock() throws Exception {
        alone(actor -> actor.always("it is 2024", Instant.now().toString().startsWith("2024-01-01")))
                .check(2);
        assertFalse(CompletableFuture.supplyAsync(Instant::now).get().toString().startsWith("2024-01-01"));
        try (ServerSocket real = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertTrue(real.isBound());
        }
    }
}
