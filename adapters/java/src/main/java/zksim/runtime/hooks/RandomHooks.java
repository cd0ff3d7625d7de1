package zksim.runtime.hooks;

import static zksim.runtime.hooks.Hook.At.ENTRY;
import static zksim.runtime.hooks.Hook.At.RETURN;
import static zksim.runtime.hooks.Hook.At.VALUE;

import java.util.Collections;
import java.util.Random;
import java.util.Set;
import java.util.WeakHashMap;
import zksim.runtime.SimThread;

/** Randomness, from each process's seed. */
public final class RandomHooks {
    /** Generators that were made outside a run with no seed, such as static ones. Their state would carry over. */
    private static final Set<Random> UNSEEDED = Collections.newSetFromMap(new WeakHashMap<>());

    private RandomHooks() {}

    @Hook(at = RETURN, of = "java/util/Random.<init>()V")
    public static void madeWithoutSeed(Random random) {
        synchronized (UNSEEDED) {
            UNSEEDED.add(random);
        }
    }

    @Hook(at = ENTRY, of = "java/util/Random.setSeed")
    public static void seeded(Random random) {
        synchronized (UNSEEDED) {
            UNSEEDED.remove(random);
        }
    }

    @Hook(at = RETURN, of = "java/util/Random.next")
    public static int next(int real, Random random, int bits) {
        SimThread caller = SimThread.current();
        if (caller == null) {
            return real;
        }
        synchronized (UNSEEDED) {
            return UNSEEDED.contains(random) ? caller.process.random.nextInt() >>> (32 - bits) : real;
        }
    }

    @Hook(at = RETURN, of = "java/util/concurrent/ThreadLocalRandom.nextSeed")
    public static long nextSeed(long real) {
        SimThread caller = SimThread.current();
        return caller == null ? real : caller.process.random.nextLong();
    }

    @Hook(at = VALUE, of = "java/util/concurrent/atomic/AtomicLong.getAndAdd", in = "java/util/SplittableRandom")
    public static long defaultSeed(long real) {
        return nextSeed(real);
    }

    /** A fork-join worker draws a new probe, which decides whose tasks it steals. */
    @Hook(
            at = VALUE,
            of = "java/util/concurrent/atomic/AtomicInteger.addAndGet",
            in = "java/util/concurrent/ThreadLocalRandom")
    public static int probe(int real) {
        return (int) nextSeed(real);
    }

    /** {@code UUID.randomUUID} comes here too. */
    @Hook(at = ENTRY, of = "java/security/SecureRandom.nextBytes([B)V")
    public static boolean fill(Random random, byte[] bytes) {
        SimThread caller = SimThread.current();
        if (caller != null) {
            caller.process.random.nextBytes(bytes);
        }
        return caller != null;
    }

    /** {@code Set.of} and {@code Map.of} iterate in an order that each JVM draws. */
    @Hook(at = VALUE, of = "java/util/ImmutableCollections.SALT32L")
    public static long salt(long real) {
        return SimThread.current() == null ? real : 0;
    }

    @Hook(at = VALUE, of = "java/util/ImmutableCollections.REVERSE")
    public static boolean isReversed(boolean real) {
        return real && SimThread.current() == null;
    }

    /**
     * A constant outlasts a run, so its hash cannot come from the seed, and must be the same on every thread. The
     * JDK's own are in its maps before the agent starts.
     */
    @Hook(at = ENTRY, of = "java/lang/Enum.hashCode")
    public static Object hash(Enum<?> constant) {
        return constant.getClass().getClassLoader() == null
                ? null
                : constant.name().hashCode();
    }
}
