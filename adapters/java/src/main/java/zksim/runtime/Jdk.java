package zksim.runtime;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.VarHandle;

/** The parts of the JDK that have no public door. The agent opens them to this package alone. */
public final class Jdk {
    private static final MethodHandle PARK = unsafe("park", methodType(void.class, boolean.class, long.class));
    private static final MethodHandle UNPARK = unsafe("unpark", methodType(void.class, Object.class));
    private static final MethodHandle GET_INT = unsafe("getInt", methodType(int.class, long.class));
    private static final MethodHandle PUT_INT = unsafe("putInt", methodType(void.class, long.class, int.class));

    static final VarHandle INTERRUPTED = threadField("interrupted", boolean.class);
    static final VarHandle NATIVE_THREAD = threadField("eetop", long.class);
    static final VarHandle RANDOM_PROBE = threadField("threadLocalRandomProbe", int.class);
    static final VarHandle RANDOM_SECONDARY_SEED = threadField("threadLocalRandomSecondarySeed", int.class);

    private Jdk() {}

    public static void park(boolean isAbsolute, long time) {
        try {
            PARK.invokeExact(isAbsolute, time);
        } catch (Throwable error) {
            throw new IllegalStateException(error);
        }
    }

    public static void unpark(Object thread) {
        try {
            UNPARK.invokeExact(thread);
        } catch (Throwable error) {
            throw new IllegalStateException(error);
        }
    }

    static int getInt(long address) {
        try {
            return (int) GET_INT.invokeExact(address);
        } catch (Throwable error) {
            throw new IllegalStateException(error);
        }
    }

    static void putInt(long address, int value) {
        try {
            PUT_INT.invokeExact(address, value);
        } catch (Throwable error) {
            throw new IllegalStateException(error);
        }
    }

    private static MethodHandle unsafe(String name, MethodType type) {
        try {
            Object unsafe = Class.forName("jdk.internal.misc.Unsafe")
                    .getMethod("getUnsafe")
                    .invoke(null);
            return MethodHandles.lookup().bind(unsafe, name, type);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException("this JDK has no Unsafe." + name, error);
        }
    }

    private static VarHandle threadField(String name, Class<?> type) {
        try {
            return MethodHandles.privateLookupIn(Thread.class, MethodHandles.lookup())
                    .findVarHandle(Thread.class, name, type);
        } catch (ReflectiveOperationException error) {
            throw new IllegalStateException("this JDK has no Thread." + name, error);
        }
    }
}
