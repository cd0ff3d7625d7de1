package zksim.agent;

import java.util.List;

/** How much of a class the agent rewrites. */
enum Scope {
    /** Only what a hook names it for. */
    NAMED,
    /** Also its monitors, waits and clocks. It is never preempted. */
    JDK,
    /** The same, for a library whose lazy set-up and logging would make a schedule depend on earlier runs. */
    UTILITY,
    /** Also switch points. */
    APPLICATION;

    private static final List<String> JDK_CLASSES = List.of(
            "java/util/concurrent/",
            "java/util/Collections$Synchronized",
            "java/util/ImmutableCollections$",
            "java/util/Timer",
            "java/util/Date",
            "java/util/Calendar",
            "java/util/GregorianCalendar",
            "java/time/Clock",
            "sun/util/locale/provider/CalendarProviderImpl");
    private static final List<String> UTILITIES = List.of(
            "org/slf4j/",
            "ch/qos/logback/",
            "org/apache/log4j/",
            "org/apache/logging/",
            "org/apache/commons/logging/",
            "com/google/common/",
            "org/apache/curator/shaded/",
            "com/fasterxml/jackson/",
            "kotlin/",
            "scala/");
    private static final List<String> TOOLS = List.of(
            "zksim/agent/",
            "zksim/adapter/",
            "zksim/junit/",
            "zksim/shaded/",
            "org/junit/",
            "org/apache/maven/",
            "org/gradle/",
            "com/intellij/",
            "org/jacoco/",
            "org/mockito/",
            "net/bytebuddy/",
            "jdk/",
            "com/sun/proxy/");

    static Scope of(String name, ClassLoader loader) {
        if (loader == null || loader == ClassLoader.getPlatformClassLoader()) {
            return isIn(name, JDK_CLASSES) ? JDK : NAMED;
        }
        if (isIn(name, TOOLS)) {
            return NAMED;
        }
        return isIn(name, UTILITIES) ? UTILITY : APPLICATION;
    }

    private static boolean isIn(String name, List<String> prefixes) {
        for (String prefix : prefixes) {
            if (name.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }
}
