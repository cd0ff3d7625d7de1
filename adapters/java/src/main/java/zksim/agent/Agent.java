package zksim.agent;

import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;

/** The entry point of {@code -javaagent}. It names no class of the runtime, which must not be loaded before it is. */
public final class Agent {
    /** Without it, what an exception says depends on how hot its code is. */
    private static final String KEEP_STACKS = "-XX:-OmitStackTraceInFastThrow";

    private static final String ADVICE = "Add this to Surefire's configuration:"
            + " <argLine>-javaagent:${settings.localRepository}/zksim/zksim/0.1.0/zksim-0.1.0.jar " + KEEP_STACKS
            + "</argLine>";

    private static volatile String problem = "zksim's agent is not in this JVM. " + ADVICE;

    private Agent() {}

    /** A JVM that cannot simulate still runs other tests. */
    public static void premain(String options, Instrumentation instrumentation) {
        try {
            BootClasses.define(instrumentation);
            Transformer.install(instrumentation);
            problem = null;
        } catch (Exception | LinkageError error) {
            String jvm = System.getProperty("java.vm.name") + " " + Runtime.version();
            problem = "zksim needs HotSpot 17, 21 or 25, and cannot work on " + jvm + ": " + error;
        }
    }

    /** Throws unless this JVM can simulate. */
    public static void require() {
        if (problem != null) {
            throw new IllegalStateException(problem);
        }
        if (!ManagementFactory.getRuntimeMXBean().getInputArguments().contains(KEEP_STACKS)) {
            throw new IllegalStateException("zksim needs the JVM option " + KEEP_STACKS + ". " + ADVICE);
        }
    }

    /** Code that keeps real locks or clocks would make a pass worthless. */
    static void cannotRewrite(String name, Throwable error) {
        problem = "zksim cannot rewrite the class " + name.replace('/', '.') + ": " + error;
    }
}
