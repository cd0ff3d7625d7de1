package zksim.agent;

import static org.objectweb.asm.Opcodes.ACC_VOLATILE;
import static org.objectweb.asm.Opcodes.MONITORENTER;

import java.util.Set;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import zksim.runtime.hooks.SchedulingHooks;

/** Lets a thread be preempted wherever it synchronizes with others, and be killed wherever it would survive that. */
final class SwitchPoints {
    private static final Set<String> CATCH_ALL = Set.of("java/lang/Throwable", "java/lang/Error");

    private SwitchPoints() {}

    static void add(Rewritten rewritten, MethodNode method) {
        // A static initializer runs outside the simulation, and is often near the limit of a method's size.
        if (rewritten.scope() != Scope.APPLICATION || method.name.equals("<clinit>")) {
            return;
        }
        for (AbstractInsnNode instruction : method.instructions.toArray()) {
            if (synchronizes(rewritten, instruction)) {
                method.instructions.insertBefore(instruction, Code.call(SchedulingHooks.class, "switchPoint", "()V"));
            }
        }
        for (TryCatchBlockNode block : method.tryCatchBlocks) {
            AbstractInsnNode first = block.handler;
            while (first.getOpcode() < 0) {
                first = first.getNext();
            }
            if (block.type != null && CATCH_ALL.contains(block.type)) {
                method.instructions.insertBefore(first, Code.call(SchedulingHooks.class, "caught", "()V"));
            }
        }
    }

    private static boolean synchronizes(Rewritten rewritten, AbstractInsnNode instruction) {
        if (instruction instanceof MethodInsnNode call) {
            // A killed thread must still be able to unlock.
            return call.owner.startsWith("java/util/concurrent/")
                    && !call.owner.endsWith("/TimeUnit")
                    && !call.name.equals("<init>")
                    && !call.name.equals("unlock");
        }
        if (instruction instanceof FieldInsnNode access && access.owner.equals(rewritten.node().name)) {
            for (FieldNode field : rewritten.node().fields) {
                if (field.name.equals(access.name)) {
                    return (field.access & ACC_VOLATILE) != 0;
                }
            }
        }
        return instruction.getOpcode() == MONITORENTER;
    }
}
