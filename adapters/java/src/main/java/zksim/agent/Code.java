package zksim.agent;

import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ATHROW;
import static org.objectweb.asm.Opcodes.F_FULL;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.IRETURN;
import static org.objectweb.asm.Opcodes.RETURN;

import java.util.function.Supplier;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;

/** Pieces of bytecode that several rewrites need. */
final class Code {
    private Code() {}

    static InsnList of(AbstractInsnNode... instructions) {
        InsnList list = new InsnList();
        for (AbstractInsnNode instruction : instructions) {
            list.add(instruction);
        }
        return list;
    }

    static MethodInsnNode call(Class<?> hooks, String name, String descriptor) {
        return new MethodInsnNode(INVOKESTATIC, Type.getInternalName(hooks), name, descriptor);
    }

    static boolean isStatic(MethodNode method) {
        return (method.access & ACC_STATIC) != 0;
    }

    static boolean isReturn(AbstractInsnNode instruction) {
        return instruction.getOpcode() >= IRETURN && instruction.getOpcode() <= RETURN;
    }

    /** Makes the method {@code before; try { … } finally { after }}. */
    static void enclose(Rewritten rewritten, MethodNode method, InsnList before, Supplier<InsnList> after) {
        InsnList code = method.instructions;
        LabelNode handler = new LabelNode();
        LabelNode start = new LabelNode();
        before.add(start);
        code.insert(before);
        // The handler must not cover a way out, or the JIT finds its monitors unbalanced and compiles nothing.
        for (AbstractInsnNode instruction : code.toArray()) {
            if (isReturn(instruction)) {
                LabelNode end = new LabelNode();
                code.insertBefore(instruction, end);
                code.insertBefore(instruction, after.get());
                cover(method, start, end, handler);
                start = new LabelNode();
                code.insert(instruction, start);
            }
        }
        code.add(handler);
        cover(method, start, handler, handler);
        Object[] locals = isStatic(method) ? new Object[0] : new Object[] {rewritten.node().name};
        rewritten.addFrame(code, F_FULL, locals, "java/lang/Throwable");
        code.add(after.get());
        code.add(new InsnNode(ATHROW));
    }

    private static void cover(MethodNode method, LabelNode start, LabelNode end, LabelNode handler) {
        for (AbstractInsnNode each = start; each != end; each = each.getNext()) {
            if (each.getOpcode() >= 0) {
                method.tryCatchBlocks.add(new TryCatchBlockNode(start, end, handler, null));
                return;
            }
        }
    }
}
