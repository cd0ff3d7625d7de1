package zksim.runtime;

import java.util.List;

/** Says where in the code under test something happened. */
public final class Places {
    private static final int MAX_MESSAGE_CHARS = 300;
    private static final List<String> HIDDEN = List.of(
            "java.",
            "jdk.",
            "sun.",
            "org.junit.",
            "org.opentest4j.",
            "zksim.Scenario",
            "zksim.runtime.",
            "zksim.adapter.",
            "zksim.junit.");
    private static final List<String> LIBRARIES =
            List.of("org.apache.zookeeper.", "org.apache.curator.", "io.netty.", "zksim.curator.");
    private static final String RECIPES = "org.apache.curator.framework.recipes.";

    private Places() {}

    public static String ofCaller() {
        return of(new Throwable().getStackTrace());
    }

    /** The user's innermost line in that stack, and the line of a library that it is in. */
    public static String of(StackTraceElement[] stack) {
        StackTraceElement library = null;
        for (StackTraceElement frame : stack) {
            if (isUsers(frame)) {
                return library == null ? describe(frame) : describe(frame) + ", within " + describe(library);
            }
            // The frames below a recipe's only pass its request on.
            boolean isBetter = library == null || isRecipe(frame) && !isRecipe(library);
            if (isBetter && isIn(frame, LIBRARIES)) {
                library = frame;
            }
        }
        return library == null ? "a line of the JDK" : describe(library);
    }

    public static boolean isUsers(StackTraceElement frame) {
        // Whether a stack shows the frames of a lambda's own class depends on who asks.
        return !isIn(frame, HIDDEN)
                && !isIn(frame, LIBRARIES)
                && !frame.getClassName().contains("$$Lambda");
    }

    public static boolean isRecipe(StackTraceElement frame) {
        return frame.getClassName().startsWith(RECIPES) && frame.getFileName() != null;
    }

    public static String describe(Throwable error) {
        String message = error.getMessage() == null
                ? ""
                : ": " + error.getMessage().lines().findFirst().orElse("");
        return error.getClass().getSimpleName()
                + message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS))
                + " at "
                + of(error.getStackTrace());
    }

    private static String describe(StackTraceElement frame) {
        // The entry of a synchronized method has no line.
        String line = frame.getLineNumber() < 0 ? "" : ":" + frame.getLineNumber();
        return frame.getFileName() + line + " in " + frame.getMethodName();
    }

    private static boolean isIn(StackTraceElement frame, List<String> packages) {
        for (String prefix : packages) {
            if (frame.getClassName().startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }
}
