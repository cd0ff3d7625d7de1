package zksim;

/**
 * A campaign has failed or is inconclusive. Its cause is what the code under test threw, if anything, and each stuck
 * thread's stack is a suppressed exception.
 */
public final class Failure extends AssertionError {
    private static final long serialVersionUID = 1;

    private final String report;

    public Failure(String story, String report, Throwable cause) {
        super(story, cause);
        this.report = report;
    }

    /** What {@code zksim run --json} prints. */
    public String report() {
        return report;
    }
}
