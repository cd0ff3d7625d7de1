package zksim.runtime;

/**
 * Seeds {@code Object.hashCode}. HotSpot draws it from an xorshift generator of four words in each native thread, and
 * has no way to set them. Three of them start as constants, by which they are found.
 */
public final class IdentityHashes {
    private static final int FIRST_WORD = 273_326_509;
    private static final int THIRD_WORD = 842_502_087;
    private static final int FOURTH_WORD = 0x8767;
    private static final int MAX_OFFSET = 1536;

    private static long offset = -1;

    private IdentityHashes() {}

    /** Finds the generator, and says whether hashes can be seeded on this JVM. */
    public static boolean locate() {
        Object gate = new Object();
        Thread unused = new Thread(() -> {
            synchronized (gate) {
                // It has only to exist, and to draw no hash.
            }
        });
        synchronized (gate) {
            unused.start();
            long start = (long) Jdk.NATIVE_THREAD.get(unused);
            for (long at = 0; at < MAX_OFFSET && offset < 0; at += 4) {
                if (Jdk.getInt(start + at) == FIRST_WORD
                        && Jdk.getInt(start + at + 8) == THIRD_WORD
                        && Jdk.getInt(start + at + 12) == FOURTH_WORD) {
                    offset = at;
                }
            }
        }
        return offset >= 0 && firstHash(1) == firstHash(1) && firstHash(1) != firstHash(System.nanoTime());
    }

    private static int firstHash(long seed) {
        seed(Thread.currentThread(), seed);
        return new Object().hashCode();
    }

    static void seed(Thread caller, long seed) {
        long state = (long) Jdk.NATIVE_THREAD.get(caller) + offset;
        Jdk.putInt(state, (int) seed);
        Jdk.putInt(state + 4, (int) (seed >>> 32));
        Jdk.putInt(state + 8, THIRD_WORD);
        Jdk.putInt(state + 12, FOURTH_WORD);
    }
}
