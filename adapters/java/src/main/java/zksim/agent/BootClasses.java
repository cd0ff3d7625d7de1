package zksim.agent;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Method;
import java.net.URISyntaxException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Defines the runtime in the boot class loader, where the JDK's classes can see it. */
final class BootClasses {
    private static final String PACKAGE = "zksim/runtime/";

    static final List<Class<?>> DEFINED = new ArrayList<>();

    private BootClasses() {}

    /** Appending a jar to the boot class path would turn off class sharing, with a warning. */
    static void define(Instrumentation instrumentation)
            throws IOException, URISyntaxException, ReflectiveOperationException {
        open(instrumentation, BootClasses.class.getModule(), Set.of());
        Class<?> unsafeClass = Class.forName("jdk.internal.misc.Unsafe");
        Object unsafe = unsafeClass.getMethod("getUnsafe").invoke(null);
        Method define = unsafeClass.getMethod(
                "defineClass",
                String.class,
                byte[].class,
                int.class,
                int.class,
                ClassLoader.class,
                ProtectionDomain.class);
        // None of them extends another, so any order will do.
        for (byte[] bytes : read().values()) {
            DEFINED.add((Class<?>) define.invoke(unsafe, null, bytes, 0, bytes.length, null, null));
        }
        Module runtime = DEFINED.get(0).getModule();
        open(instrumentation, runtime, Set.of(runtime));
        for (Class<?> defined : DEFINED) {
            Class.forName(defined.getName(), true, null);
        }
    }

    private static void open(Instrumentation instrumentation, Module user, Set<Module> friends) {
        instrumentation.redefineModule(
                Object.class.getModule(),
                friends,
                Map.of("jdk.internal.misc", Set.of(user)),
                friends.isEmpty() ? Map.of() : Map.of("java.lang", friends),
                Set.of(),
                Map.of());
    }

    private static Map<String, byte[]> read() throws IOException, URISyntaxException {
        Map<String, byte[]> classes = new TreeMap<>();
        File file = new File(BootClasses.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        try (JarFile jar = new JarFile(file)) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                String name = entry.getName();
                if (name.startsWith(PACKAGE) && name.endsWith(".class") && !name.endsWith("package-info.class")) {
                    classes.put(name, jar.getInputStream(entry).readAllBytes());
                }
            }
        }
        return classes;
    }
}
