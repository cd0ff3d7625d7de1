package zksim.agent;

import static org.objectweb.asm.Opcodes.ARETURN;
import static org.objectweb.asm.Opcodes.CHECKCAST;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.F_SAME;
import static org.objectweb.asm.Opcodes.F_SAME1;
import static org.objectweb.asm.Opcodes.IFEQ;
import static org.objectweb.asm.Opcodes.IFNULL;
import static org.objectweb.asm.Opcodes.ILOAD;
import static org.objectweb.asm.Opcodes.INVOKEVIRTUAL;
import static org.objectweb.asm.Opcodes.IRETURN;
import static org.objectweb.asm.Opcodes.NOP;
import static org.objectweb.asm.Opcodes.POP;
import static org.objectweb.asm.Opcodes.RETURN;

import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;
import zksim.runtime.hooks.Hook.At;

/** Places the hooks at a method's entry and returns. */
final class MethodRewrite {
    /** The most slots that any hook's arguments add to a method's stack. */
    static final int MAX_EXTRA_STACK = 4;

    private MethodRewrite() {}

    static void apply(Rewritten rewritten, MethodNode method, HookTable hooks) {
        String owner = rewritten.node().name;
        Type result = Type.getReturnType(method.desc);
        HookTable.Entry hook = hooks.find(At.RETURN, owner, method.name, method.desc, rewritten);
        for (AbstractInsnNode instruction : hook == null ? new AbstractInsnNode[0] : method.instructions.toArray()) {
            if (Code.isReturn(instruction)) {
                method.instructions.insertBefore(instruction, call(hook, result.getSort() == Type.VOID ? 0 : 1));
            }
        }
        hook = hooks.find(At.ENTRY, owner, method.name, method.desc, rewritten);
        if (hook != null) {
            InsnList entry = call(hook, 0);
            if (hook.hook().getReturnType() == boolean.class) {
                returnIfTrue(rewritten, entry);
            } else if (hook.hook().getReturnType() == Object.class) {
                returnUnlessNull(rewritten, entry, result);
            }
            method.instructions.insert(entry);
        }
    }

    /** Loads the method's receiver and arguments for the hook's parameters from {@code first} on, and calls it. */
    private static InsnList call(HookTable.Entry hook, int first) {
        InsnList code = new InsnList();
        Type[] parameters = Type.getArgumentTypes(hook.hook());
        int slot = 0;
        for (int i = first; i < parameters.length; i++) {
            code.add(new VarInsnNode(parameters[i].getOpcode(ILOAD), slot));
            slot += parameters[i].getSize();
        }
        code.add(hook.call());
        return code;
    }

    private static void returnIfTrue(Rewritten rewritten, InsnList code) {
        LabelNode body = new LabelNode();
        code.add(Code.of(new JumpInsnNode(IFEQ, body), new InsnNode(RETURN), body));
        rewritten.addFrame(code, F_SAME, null);
        // The method's own first instruction may have a frame too.
        code.add(new InsnNode(NOP));
    }

    private static void returnUnlessNull(Rewritten rewritten, InsnList code, Type result) {
        LabelNode body = new LabelNode();
        code.add(Code.of(new InsnNode(DUP), new JumpInsnNode(IFNULL, body)));
        if (result.getSort() == Type.INT) {
            code.add(new TypeInsnNode(CHECKCAST, "java/lang/Integer"));
            code.add(new MethodInsnNode(INVOKEVIRTUAL, "java/lang/Integer", "intValue", "()I"));
            code.add(new InsnNode(IRETURN));
        } else {
            code.add(Code.of(new TypeInsnNode(CHECKCAST, result.getInternalName()), new InsnNode(ARETURN)));
        }
        code.add(body);
        rewritten.addFrame(code, F_SAME1, null, "java/lang/Object");
        code.add(new InsnNode(POP));
    }
}
