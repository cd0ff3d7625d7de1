package zksim.agent;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.MethodInsnNode;
import zksim.runtime.hooks.Hook;

/** The methods that have a {@link Hook}, by what they hook. */
final class HookTable {
    private static final String ANY = "*";

    /** One target of one hook. An empty descriptor is any. */
    record Entry(Hook.At at, String owner, String descriptor, String in, Method hook) {
        MethodInsnNode call() {
            String owner = Type.getInternalName(hook.getDeclaringClass());
            return new MethodInsnNode(Opcodes.INVOKESTATIC, owner, hook.getName(), Type.getMethodDescriptor(hook));
        }

        private boolean reaches(String caller, Scope scope) {
            if (at == Hook.At.ENTRY || at == Hook.At.RETURN) {
                return !owner.equals(ANY) || scope != Scope.NAMED;
            }
            return switch (in) {
                // Thread.join waits on a monitor. The rest of that class is the real thing, which hooks call.
                case "" -> scope != Scope.NAMED || caller.equals("java/lang/Thread") && !owner.equals(caller);
                case Hook.APPLICATION -> scope == Scope.APPLICATION || scope == Scope.UTILITY;
                default -> in.equals(caller);
            };
        }
    }

    private final Map<String, List<Entry>> byName = new HashMap<>();
    private final Set<String> namedClasses = new HashSet<>();

    HookTable(List<Class<?>> classes) {
        for (Class<?> hooks : classes) {
            if (hooks.getName().endsWith("Hooks")) {
                for (Method method : hooks.getDeclaredMethods()) {
                    add(method, method.getAnnotation(Hook.class));
                }
            }
        }
    }

    private void add(Method method, Hook hook) {
        for (String target : hook == null ? new String[0] : hook.of()) {
            int dot = target.indexOf('.');
            int bracket = target.contains("(") ? target.indexOf('(') : target.length();
            String owner = target.substring(0, dot);
            byName.computeIfAbsent(target.substring(dot + 1, bracket), name -> new ArrayList<>())
                    .add(new Entry(hook.at(), owner, target.substring(bracket), hook.in(), method));
            namedClasses.add(hook.at() == Hook.At.ENTRY || hook.at() == Hook.At.RETURN ? owner : hook.in());
        }
    }

    boolean names(String className) {
        return namedClasses.contains(className);
    }

    /** The hook, if any, on that member as {@code rewritten} uses or defines it. */
    Entry find(Hook.At at, String owner, String name, String descriptor, Rewritten rewritten) {
        for (Entry entry : byName.getOrDefault(name, List.of())) {
            if (entry.at == at
                    && (entry.owner.equals(ANY) || entry.owner.equals(owner))
                    && (entry.descriptor.isEmpty() || entry.descriptor.equals(descriptor))
                    && entry.reaches(rewritten.node().name, rewritten.scope())) {
                return entry;
            }
        }
        return null;
    }
}
