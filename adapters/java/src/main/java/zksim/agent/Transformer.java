package zksim.agent;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;
import zksim.runtime.IdentityHashes;
import zksim.runtime.hooks.SchedulingHooks;

/** Rewrites each class as it is loaded, so that it calls the runtime's hooks. */
final class Transformer implements ClassFileTransformer {
    private final HookTable hooks = new HookTable(BootClasses.DEFINED);

    static void install(Instrumentation instrumentation) throws IOException, UnmodifiableClassException {
        if (!IdentityHashes.locate()) {
            throw new IllegalStateException("its identity hashes cannot be seeded");
        }
        Transformer transformer = new Transformer();
        // What a rewrite loads is not rewritten, so this loads all that before the list below is made.
        try (InputStream sample = Object.class.getResourceAsStream("Thread.class")) {
            transformer.rewrite(sample.readAllBytes(), Scope.APPLICATION, ClassLoader.getSystemClassLoader());
        }
        instrumentation.addTransformer(transformer, true);
        List<Class<?>> loaded = new ArrayList<>();
        for (Class<?> each : instrumentation.getAllLoadedClasses()) {
            if (each.getClassLoader() == null
                    && instrumentation.isModifiableClass(each)
                    && transformer.isWanted(Type.getInternalName(each), null)) {
                loaded.add(each);
            }
        }
        instrumentation.retransformClasses(loaded.toArray(new Class<?>[0]));
    }

    private boolean isWanted(String name, ClassLoader loader) {
        return Scope.of(name, loader) != Scope.NAMED || hooks.names(name) || OutsideMethods.names(name);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (name == null || !isWanted(name, loader)) {
            return null;
        }
        SchedulingHooks.stepOut();
        try {
            return rewrite(bytes, Scope.of(name, loader), loader);
        } catch (RuntimeException | LinkageError error) {
            Agent.cannotRewrite(name, error);
            return null;
        } finally {
            SchedulingHooks.stepIn();
        }
    }

    private byte[] rewrite(byte[] bytes, Scope scope, ClassLoader loader) {
        ClassReader reader = new ClassReader(bytes);
        Rewritten rewritten = new Rewritten(new ClassNode(), scope, loader);
        reader.accept(rewritten.node(), 0);
        for (MethodNode method : rewritten.node().methods) {
            if (method.instructions.size() > 0) {
                MonitorRewrite.unfoldSynchronized(rewritten, method);
                SwitchPoints.add(rewritten, method);
                MonitorRewrite.addHooks(rewritten, method);
                CallRewrite.apply(rewritten, method, hooks);
                MethodRewrite.apply(rewritten, method, hooks);
                OutsideMethods.apply(rewritten, method);
            }
        }
        ClassWriter writer = new ClassWriter(reader, 0);
        for (MethodNode method : rewritten.node().methods) {
            method.maxStack += MethodRewrite.MAX_EXTRA_STACK;
        }
        rewritten.node().accept(writer);
        return writer.toByteArray();
    }
}
