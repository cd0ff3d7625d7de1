package zksim;

import java.util.function.Supplier;

/** A free-form test, whose clients have roles. {@code S} stands for the world outside, and outlasts their crashes. */
public final class Protocol<S> extends BaseScenario<Protocol<S>> {
    /** What the clients of one role do. One that crashes does it again from the start. */
    @FunctionalInterface
    public interface Role<S> {
        void play(Actor actor, S shared) throws Exception;
    }

    private Protocol(Supplier<S> share) {
        super("protocol");
        offer.share = share;
    }

    public static Protocol<Void> create() {
        return new Protocol<>(() -> null);
    }

    /** {@code share} is called once a run. */
    public static <S> Protocol<S> sharing(Supplier<S> share) {
        return new Protocol<>(share);
    }

    /** Adds clients that must finish. Each seed draws how many there are. */
    public Protocol<S> role(String name, int fewest, int most, Role<S> code) {
        offer.addRole(name, fewest, most, false, code);
        return this;
    }

    /** As {@link #role}, for code that may run until the run ends. */
    public Protocol<S> service(String name, int fewest, int most, Role<S> code) {
        offer.addRole(name, fewest, most, true, code);
        return this;
    }

    @Override
    Protocol<S> self() {
        return this;
    }
}
