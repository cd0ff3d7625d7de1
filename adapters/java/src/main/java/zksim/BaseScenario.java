package zksim;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import zksim.adapter.Offer;
import zksim.adapter.StandardStreams;
import zksim.agent.Agent;
import zksim.junit.Check;

/** What all scenarios have. {@code S} is the subclass. */
public abstract sealed class BaseScenario<S extends BaseScenario<S>> permits Scenario, Protocol {
    private static final int DEFAULT_SEEDS = 200;

    final Offer offer;

    BaseScenario(String family) {
        offer = new Offer(family);
    }

    abstract S self();

    /** Adds properties, such as "fifo". */
    public S demand(String... properties) {
        offer.demand.addAll(List.of(properties));
        return self();
    }

    public S waive(String... properties) {
        offer.waive.addAll(List.of(properties));
        return self();
    }

    /** Sets a key of a scenario file to a string, a number, a boolean, or a list or map of those. */
    public S set(String key, Object value) {
        offer.settings.put(key, value);
        return self();
    }

    /** For {@code zksim list}: one line, and the property that the code is known to break, or null. */
    public S describe(String about, String breaks) {
        offer.about = about;
        offer.expect = breaks;
        return self();
    }

    /** Runs 200 seeds, and throws {@link Failure} unless they pass. Returns the JSON report. */
    public String check() {
        return check(DEFAULT_SEEDS);
    }

    public String check(int seeds) {
        Agent.require();
        return Check.ofCaller(offer).run(seeds);
    }

    /** As {@link #check()}, for a failure that a test of the same name has saved. */
    public String checkSaved(Path failure) {
        Agent.require();
        return Check.ofCaller(offer).replay(failure);
    }

    /** Makes this program an adapter for {@code zksim --adapter}, with these scenarios. It ends the JVM. */
    public static void serve(Map<String, ? extends BaseScenario<?>> scenarios) {
        Agent.require();
        StandardStreams.serve(scenarios.entrySet().stream()
                .map(entry -> entry.getValue().offer.named(entry.getKey()))
                .toList());
    }
}
