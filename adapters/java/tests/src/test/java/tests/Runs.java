package tests;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.List;
import java.util.function.Supplier;
import zksim.Actor;
import zksim.Failure;
import zksim.Protocol;

/** Free-form tests of one thread's code. */
final class Runs {
    interface Code {
        void run(Actor actor) throws Exception;
    }

    private Runs() {}

    static Protocol<Void> alone(Code code) {
        return Protocol.create()
                .role("worker", 1, 1, (actor, shared) -> code.run(actor))
                .set("faults", List.of())
                .set("varied", true);
    }

    static JsonObject parse(String report) {
        return JsonParser.parseString(report).getAsJsonObject();
    }

    static int judged(String check, String report) {
        return parse(report).getAsJsonObject("judged").get(check).getAsInt();
    }

    static long traceOf(String report) {
        return Long.parseUnsignedLong(parse(report).get("trace_hash").getAsString(), 16);
    }

    static Failure failureOf(Protocol<?> protocol) {
        return assertThrows(Failure.class, protocol::check);
    }

    static void assertTells(String pattern, Throwable error) {
        assertTrue(error.getMessage().matches("(?s).*" + pattern + ".*"), error.getMessage());
    }

    static <T> T withSetting(String name, Object value, Supplier<T> work) {
        String old = System.setProperty("zksim." + name, value.toString());
        try {
            return work.get();
        } finally {
            System.setProperty("zksim." + name, old == null ? "" : old);
        }
    }
}
