package zksim.agent;

import static org.objectweb.asm.Opcodes.ACC_SYNCHRONIZED;
import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.MONITORENTER;
import static org.objectweb.asm.Opcodes.MONITOREXIT;
import static org.objectweb.asm.Opcodes.V1_5;

import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import zksim.runtime.hooks.MonitorHooks;

/** Tells the runtime of each monitor before it is taken and after it is let go. */
final class MonitorRewrite {
    private static final String HOOK_TYPE = "(Ljava/lang/Object;)V";

    private MonitorRewrite() {}

    /** A synchronized method has its monitor before any hook can run. A class that is loaded keeps its modifiers. */
    static void unfoldSynchronized(Rewritten rewritten, MethodNode method) {
        boolean isOwn = rewritten.scope() == Scope.APPLICATION || rewritten.scope() == Scope.UTILITY;
        if (isOwn && (method.access & ACC_SYNCHRONIZED) != 0) {
            method.access &= ~ACC_SYNCHRONIZED;
            // Older classes cannot name themselves as a constant.
            rewritten.node().version = (rewritten.node().version & 0xffff) < V1_5 ? V1_5 : rewritten.node().version;
            Code.enclose(
                    rewritten,
                    method,
                    onMonitor(rewritten, method, MONITORENTER),
                    () -> onMonitor(rewritten, method, MONITOREXIT));
        }
    }

    private static InsnList onMonitor(Rewritten rewritten, MethodNode method, int opcode) {
        AbstractInsnNode owner = Code.isStatic(method)
                ? new LdcInsnNode(Type.getObjectType(rewritten.node().name))
                : new VarInsnNode(ALOAD, 0);
        return Code.of(owner, new InsnNode(opcode));
    }

    static void addHooks(Rewritten rewritten, MethodNode method) {
        InsnList code = method.instructions;
        for (AbstractInsnNode instruction :
                rewritten.scope() == Scope.NAMED ? new AbstractInsnNode[0] : code.toArray()) {
            if (instruction.getOpcode() == MONITORENTER) {
                code.insertBefore(
                        instruction,
                        Code.of(new InsnNode(DUP), Code.call(MonitorHooks.class, "beforeEnter", HOOK_TYPE)));
            } else if (instruction.getOpcode() == MONITOREXIT) {
                code.insertBefore(instruction, new InsnNode(DUP));
                code.insert(endOfBlock(rewritten, instruction), Code.call(MonitorHooks.class, "afterExit", HOOK_TYPE));
            }
        }
    }

    /** A call within the range of the block's own handler would keep the JIT from compiling the method. */
    private static AbstractInsnNode endOfBlock(Rewritten rewritten, AbstractInsnNode exit) {
        AbstractInsnNode following = exit.getNext();
        while (following instanceof LabelNode || following instanceof LineNumberNode) {
            following = following.getNext();
        }
        boolean mayBeJumpedTo = !rewritten.hasFrames() || following instanceof FrameNode;
        return exit.getNext() instanceof LabelNode && !mayBeJumpedTo ? exit.getNext() : exit;
    }
}
