package zksim.junit;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** What the person who runs the tests has asked for. */
final class Settings {
    private Settings() {}

    /** The property {@code zksim.name}, or else the variable {@code ZKSIM_NAME}. */
    static Optional<String> get(String name) {
        return Stream.of(System.getProperty("zksim." + name), System.getenv("ZKSIM_" + name.toUpperCase(Locale.ROOT)))
                .filter(value -> value != null && !value.isBlank())
                .map(String::strip)
                .findFirst();
    }
}
