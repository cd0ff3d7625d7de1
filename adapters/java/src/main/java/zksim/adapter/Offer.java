package zksim.adapter;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import zksim.Actor;
import zksim.Protocol;

/** A scenario, as zksim is told of it. The transient fields stay on this side. */
public final class Offer {
    public interface Opener {
        Object open(Actor actor, String path) throws Exception;
    }

    /** What zksim calls on a role. */
    public interface Part {
        void run() throws Exception;
    }

    public String name;
    public String about = "";
    public String expect;
    public final String family;
    public final Set<String> features = new TreeSet<>();
    public final Map<String, Object> options = new LinkedHashMap<>();
    public final List<String> demand = new ArrayList<>();
    public final List<String> waive = new ArrayList<>();
    public final Map<String, Object> settings = new LinkedHashMap<>();

    public transient Opener opener;
    /** The interface whose methods zksim calls. */
    public transient Class<?> calls;

    public transient Supplier<?> share;
    /** Whether it is a test that starts its own servers. */
    public transient boolean makesServers;

    private final transient List<Map<String, Object>> roles = new ArrayList<>();
    private final transient Map<String, Protocol.Role<?>> code = new LinkedHashMap<>();

    public Offer(String family) {
        this.family = family;
        // ZooKeeper's client sleeps for 100 ms before it reports a lost connection, and twice that for an expiry.
        settings.put("step_down_within", "205ms");
        // It takes up to two seconds between tries, and Curator's retries each wait for a connection.
        settings.put("session_timeout", "10s");
        settings.put("limits", Map.of("patience", "5m"));
    }

    /** "tryAcquire" as "try_acquire". */
    public static String inLowerCase(String name, char separator) {
        return name.replaceAll("(?<=.)([A-Z])", separator + "$1").toLowerCase(Locale.ROOT);
    }

    public Offer named(String name) {
        this.name = name;
        return this;
    }

    public void addRole(String name, int fewest, int most, boolean isService, Protocol.Role<?> role) {
        roles.add(Map.of("name", name, "fewest", fewest, "most", most, "is_service", isService));
        options.put("roles", roles);
        code.put(name, role);
        calls = Part.class;
        opener = (actor, path) -> part((ProcessActor) actor);
    }

    @SuppressWarnings("unchecked") // Protocol gives `share` and each role the same type.
    private Part part(ProcessActor actor) {
        Protocol.Role<Object> role = (Protocol.Role<Object>)
                code.get(actor.name().substring(0, actor.name().lastIndexOf(' ')));
        return () -> role.play(actor, actor.run.shared());
    }
}
