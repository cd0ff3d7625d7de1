package zksim.agent;

import java.util.Map;
import java.util.Set;
import org.objectweb.asm.tree.MethodNode;
import zksim.runtime.hooks.SchedulingHooks;

/** Methods that run with real locks, clocks and randomness, and let no other thread run meanwhile. */
final class OutsideMethods {
    private static final Map<String, Set<String>> METHODS = Map.of(
            // Only a first run loads a class.
            "java/lang/ClassLoader", Set.of("loadClass"),
            // The collector's thread takes the same lock, at moments of its own.
            "java/lang/ref/ReferenceQueue", Set.of("poll", "enqueue"),
            // Names that came from the seed would collide with another run's files.
            "java/io/File$TempDirectory", Set.of("generateFile"),
            "java/nio/file/TempFileHelper", Set.of("generatePath"));

    private OutsideMethods() {}

    static boolean names(String className) {
        return METHODS.containsKey(className);
    }

    static void apply(Rewritten rewritten, MethodNode method) {
        if (method.name.equals("<clinit>")
                || METHODS.getOrDefault(rewritten.node().name, Set.of()).contains(method.name)) {
            Code.enclose(
                    rewritten,
                    method,
                    Code.of(Code.call(SchedulingHooks.class, "stepOut", "()V")),
                    () -> Code.of(Code.call(SchedulingHooks.class, "stepIn", "()V")));
        }
    }
}
