package zksim.agent;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;

/** A class that is being rewritten. */
record Rewritten(ClassNode node, Scope scope, ClassLoader loader) {
    static final String THREAD = "java/lang/Thread";

    boolean hasFrames() {
        return (node.version & 0xffff) >= Opcodes.V1_6;
    }

    void addFrame(InsnList code, int type, Object[] locals, Object... stack) {
        if (hasFrames()) {
            code.add(new FrameNode(type, locals == null ? 0 : locals.length, locals, stack.length, stack));
        }
    }

    /** Loading the class to ask would hide it from the agent. */
    boolean isThread(String name) {
        String ancestor = name;
        while (loader != null && ancestor != null && !ancestor.equals(THREAD)) {
            try (InputStream bytes = loader.getResourceAsStream(ancestor + ".class")) {
                ancestor = bytes == null ? null : new ClassReader(bytes).getSuperName();
            } catch (IOException error) {
                throw new UncheckedIOException(error);
            }
        }
        return THREAD.equals(ancestor);
    }
}
