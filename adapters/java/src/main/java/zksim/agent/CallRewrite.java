package zksim.agent;

import static org.objectweb.asm.Opcodes.CHECKCAST;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.H_INVOKESTATIC;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;

import java.util.Set;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TypeInsnNode;
import zksim.runtime.hooks.Hook.At;

/** Places the hooks on calls and on reads of static fields. */
final class CallRewrite {
    /** A subclass of Thread can call these under its own name. */
    private static final Set<String> INHERITED = Set.of("sleep", "yield", "onSpinWait");

    private CallRewrite() {}

    static void apply(Rewritten rewritten, MethodNode method, HookTable hooks) {
        InsnList code = method.instructions;
        for (AbstractInsnNode instruction : code.toArray()) {
            if (instruction instanceof MethodInsnNode call) {
                hookCall(rewritten, code, call, hooks);
            } else if (instruction instanceof FieldInsnNode read && read.getOpcode() == GETSTATIC) {
                HookTable.Entry hook = hooks.find(At.VALUE, read.owner, read.name, read.desc, rewritten);
                if (hook != null) {
                    replaceValue(code, read, Type.getType(read.desc), hook);
                }
            } else if (instruction instanceof InvokeDynamicInsnNode dynamic) {
                hookMethodReference(rewritten, dynamic.bsmArgs, hooks);
            }
        }
    }

    private static void hookCall(Rewritten rewritten, InsnList code, MethodInsnNode call, HookTable hooks) {
        boolean isStatic = call.getOpcode() == INVOKESTATIC;
        boolean isInherited = isStatic && INHERITED.contains(call.name) && rewritten.isThread(call.owner);
        String owner = isInherited ? Rewritten.THREAD : call.owner;
        HookTable.Entry hook = hooks.find(At.CALL, owner, call.name, call.desc, rewritten);
        if (hook != null && hook.hook().getParameterCount() == Type.getArgumentCount(call.desc) + (isStatic ? 0 : 1)) {
            code.set(call, hook.call());
            return;
        }
        hook = hooks.find(At.BEFORE_CALL, owner, call.name, call.desc, rewritten);
        if (hook != null) {
            code.insertBefore(call, Code.of(new InsnNode(DUP), hook.call()));
        }
        hook = hooks.find(At.VALUE, owner, call.name, call.desc, rewritten);
        boolean needsReceiver = hook != null && hook.hook().getParameterCount() == 2;
        if (hook != null && !(needsReceiver && isStatic)) {
            if (needsReceiver) {
                code.insertBefore(call, new InsnNode(DUP));
            }
            replaceValue(code, call, Type.getReturnType(call.desc), hook);
        }
    }

    private static void replaceValue(InsnList code, AbstractInsnNode source, Type type, HookTable.Entry hook) {
        if (type.getSort() == Type.OBJECT) {
            code.insert(source, new TypeInsnNode(CHECKCAST, type.getInternalName()));
        }
        code.insert(source, hook.call());
    }

    /** Such as {@code System::nanoTime}. */
    private static void hookMethodReference(Rewritten rewritten, Object[] arguments, HookTable hooks) {
        for (int i = 0; i < arguments.length; i++) {
            if (arguments[i] instanceof Handle target && target.getTag() == H_INVOKESTATIC) {
                HookTable.Entry hook =
                        hooks.find(At.CALL, target.getOwner(), target.getName(), target.getDesc(), rewritten);
                MethodInsnNode call = hook == null ? null : hook.call();
                if (call != null && call.desc.equals(target.getDesc())) {
                    arguments[i] = new Handle(H_INVOKESTATIC, call.owner, call.name, call.desc, false);
                }
            }
        }
    }
}
