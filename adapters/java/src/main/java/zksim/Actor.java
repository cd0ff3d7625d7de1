package zksim;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Predicate;

/** One life of a client process. After a crash, the code starts again with a new one. */
public interface Actor {
    /** What reports call it, such as "client 0" or "broker 2". */
    String name();

    /** Its number within its role. */
    int number();

    int restarts();

    /** The ensemble's connect string. */
    String hosts();

    /** The scenario's setting. The checkers' allowances follow it, so a client should ask for it. */
    int sessionTimeoutMs();

    /** Whether the load is varied. If not, as in a comparison, code should make no calls beyond those asked of it. */
    boolean isVaried();

    /** How many clients have that role in this run. A family's clients have the role "client". */
    int countOf(String role);

    /** Fails the run at once unless {@code holds}, and shows {@code values}. */
    void always(String name, boolean holds, Object... values);

    /** Counts the runs in which this is met. The report lists it if there are none. */
    void sometimes(String name, boolean isMet);

    /** Waits until the faults are over and all is at rest, and then checks what {@code look} returns. */
    <T> void eventually(String name, Callable<T> look, Predicate<T> holds);

    /** Adds a line to the story. */
    void say(String words);

    /** Unlike {@code Thread.sleep}, this does not count toward a hang. With zero it only marks progress. */
    void sleep(Duration duration) throws InterruptedException;

    /** Says that this client now believes that it leads, for mutual-exclusion to judge. */
    void leads();

    /** The same, with a token for fencing to judge. */
    void leads(long token);

    void stepsDown();
}
