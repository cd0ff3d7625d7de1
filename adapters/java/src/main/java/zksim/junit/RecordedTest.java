package zksim.junit;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.opentest4j.TestAbortedException;
import zksim.runtime.Places;
import zksim.runtime.SimProcess;
import zksim.runtime.SimThread;

/** A test with its set-up and tear-down, to be run on a new instance of its class for each seed. */
final class RecordedTest {
    private static final String PROPERTY = "the test";

    final List<ReflectiveInvocationContext<Method>> setUp = new ArrayList<>();
    final List<ReflectiveInvocationContext<Method>> tearDown = new ArrayList<>();
    ReflectiveInvocationContext<Method> body;

    /** JUnit's own, the outermost first. */
    private final List<Object> instances;

    private TestAbortedException aborted;
    private boolean hasRun;

    RecordedTest(List<Object> instances) {
        this.instances = instances;
    }

    /** The run ends with the step in which a call fails, so tear-down gets only as far as its first wait then. */
    void run() throws ReflectiveOperationException {
        Map<Object, Object> copies = new IdentityHashMap<>();
        Object outer = null;
        for (Object instance : instances) {
            outer = copy(instance, outer);
            copies.put(instance, outer);
        }
        hasRun |= setUp.stream().allMatch(call -> passes(call, copies)) && passes(body, copies);
        tearDown.forEach(call -> passes(call, copies));
        report(null);
    }

    private boolean passes(ReflectiveInvocationContext<Method> call, Map<Object, Object> copies) {
        try {
            call.getExecutable().setAccessible(true);
            call.getExecutable()
                    .invoke(
                            copies.get(call.getTarget().orElse(null)),
                            call.getArguments().toArray());
            return true;
        } catch (IllegalAccessException | InvocationTargetException wrapped) {
            SimThread.current().dieIfKilled();
            if (wrapped.getCause() instanceof TestAbortedException assumption) {
                aborted = assumption;
            } else {
                report(wrapped.getCause() == null ? wrapped : wrapped.getCause());
            }
            return false;
        }
    }

    void abortIfItNeverRan() {
        if (!hasRun && aborted != null) {
            throw aborted;
        }
    }

    private static void report(Throwable error) {
        SimProcess process = SimThread.current().process;
        process.run.error = process.run.error == null ? error : process.run.error;
        process.tell("always", "name", PROPERTY, "found", error == null ? null : Places.describe(error));
    }

    private static Object copy(Object instance, Object outer) throws ReflectiveOperationException {
        Class<?> type = instance.getClass();
        Constructor<?> constructor = type.getDeclaredConstructors()[0];
        if (constructor.getParameterCount() != (outer == null ? 0 : 1)) {
            throw new AssertionError("@Simulated needs a test class whose constructor has no parameters");
        }
        constructor.setAccessible(true);
        Object copy = outer == null ? constructor.newInstance() : constructor.newInstance(outer);
        // Other extensions have filled in fields, such as those with @TempDir.
        for (Class<?> each = type; each != Object.class; each = each.getSuperclass()) {
            for (Field field : each.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && field.trySetAccessible() && field.get(copy) == null) {
                    field.set(copy, field.get(instance));
                }
            }
        }
        return copy;
    }
}
