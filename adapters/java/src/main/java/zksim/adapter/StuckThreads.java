package zksim.adapter;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import zksim.runtime.Places;
import zksim.runtime.SimThread;

/** Where each call in progress waits, and then each other thread that is in the user's code or a recipe. */
final class StuckThreads {
    private static final int MAX_STACKS = 20;

    /** It carries a stack, for a test's report to show. */
    private static final class Waiting extends Throwable {
        private static final long serialVersionUID = 1;

        Waiting(String who) {
            super(who);
        }

        @Override
        public String toString() {
            return getMessage();
        }
    }

    private final Map<String, List<String>> callers = new LinkedHashMap<>();
    private final Map<String, List<String>> others = new LinkedHashMap<>();
    private final List<Throwable> stacks = new ArrayList<>();

    StuckThreads(Collection<Calls> processes) {
        for (Calls calls : processes) {
            for (SimThread thread : calls.process.threads) {
                Throwable stack = stackOf(thread);
                StackTraceElement[] frames = stack.getStackTrace();
                boolean isInCall = calls.isInCall(thread);
                if (isInCall || Arrays.stream(frames).anyMatch(it -> Places.isUsers(it) || Places.isRecipe(it))) {
                    (isInCall ? callers : others)
                            .computeIfAbsent(Places.of(frames), place -> new ArrayList<>())
                            .add(isInCall ? calls.process.name : stack.getMessage());
                    stacks.add(stack);
                }
            }
        }
    }

    static Throwable stackOf(SimThread thread) {
        Throwable stack = new Waiting(thread.process.name + "'s thread " + thread.thread.getName());
        StackTraceElement[] frames = thread.thread.getStackTrace();
        // The frames from the first hook inward are the simulation's own.
        int first = 0;
        for (int i = 0; i < frames.length; i++) {
            first = frames[i].getClassName().startsWith("zksim.runtime.") ? i + 1 : first;
        }
        stack.setStackTrace(Arrays.copyOfRange(frames, first, frames.length));
        return stack;
    }

    List<Throwable> stacks() {
        return stacks.subList(0, Math.min(stacks.size(), MAX_STACKS));
    }

    List<String> remarks() {
        return Stream.concat(callers.entrySet().stream(), others.entrySet().stream())
                .map(entry -> subject(entry.getValue()) + " at " + entry.getKey() + ".")
                .toList();
    }

    private static String subject(List<String> names) {
        String first =
                Character.toUpperCase(names.get(0).charAt(0)) + names.get(0).substring(1);
        return names.size() == 1 ? first + " waits" : first + " and " + (names.size() - 1) + " more wait";
    }
}
