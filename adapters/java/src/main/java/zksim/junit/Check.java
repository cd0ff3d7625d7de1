package zksim.junit;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import org.xml.sax.InputSource;
import zksim.Failure;
import zksim.adapter.Adapter;
import zksim.adapter.Offer;
import zksim.runtime.SimThread;
import zksim.runtime.net.TestingServers.Shape;

/** One campaign or replay of a test. */
public final class Check {
    private static final List<Integer> VERDICT_STATUSES = List.of(0, 1, 3);
    private static final int MAX_NAME_CHARS = 120;
    /** A lone TestingServer's. */
    private static final Shape USUAL_SHAPE = new Shape(1, 1000, 60_000);

    private static final int MAX_SHAPES = 3;
    /** A JVM has one run at a time, so tests in parallel take turns. */
    private static final ReentrantLock TURN = new ReentrantLock();

    private interface Work {
        String in(Path folder) throws IOException, InterruptedException;
    }

    private final Offer offer;
    private final Adapter adapter;
    /** As Surefire's {@code -Dtest} takes it. */
    private final String test;

    Check(Offer offer, String className, String method) {
        test = className.substring(className.lastIndexOf('.') + 1) + "#" + method;
        String name =
                Offer.inLowerCase(test.replaceAll("[^A-Za-z0-9]+", "-"), '-').replaceAll("-+", "-");
        this.offer = offer.named(name.substring(0, Math.min(name.length(), MAX_NAME_CHARS)));
        adapter = new Adapter(List.of(offer));
        adapter.shape = USUAL_SHAPE;
    }

    /** For the method that a test framework has called by reflection, or else the outermost. */
    public static Check ofCaller(Offer offer) {
        StackTraceElement test = null;
        for (StackTraceElement frame : new Throwable().getStackTrace()) {
            if (frame.getClassName().contains(".reflect.")) {
                break;
            }
            test = frame;
        }
        return new Check(offer, test.getClassName(), test.getMethodName());
    }

    public String run(int seeds) {
        Optional<String> first = Settings.get("seed");
        String count = Settings.get("seeds").orElse(first.isPresent() ? "1" : String.valueOf(seeds));
        boolean isReplay = first.isPresent() && count.equals("1");
        return inTurn(folder -> {
            Path junit = folder.resolve("report.xml");
            List<String> arguments = List.of(
                    "run",
                    offer.name,
                    "--seed=" + first.orElse("0"),
                    "--seeds=" + count,
                    "--jobs=1",
                    "--out=" + Settings.get("out").orElse("target/zksim-failures"),
                    "--junit=" + junit,
                    "--json");
            String report = zksim(arguments, folder, isReplay).output();
            return conclude(report, textOf(junit) + nextSteps(report, folder));
        });
    }

    public String replay(Path saved) {
        return inTurn(folder -> {
            String path = saved.toAbsolutePath().toString();
            String report =
                    zksim(List.of("replay", path, "--json"), folder, false).output();
            return conclude(
                    report, zksim(List.of("replay", path), folder, false).output());
        });
    }

    private static String inTurn(Work work) {
        if (SimThread.running() != null) {
            throw new IllegalStateException("a simulation cannot start within another; take @Simulated off this test");
        }
        try {
            TURN.lockInterruptibly();
            Path folder = null;
            try {
                folder = Files.createTempDirectory("zksim-");
                return work.in(folder);
            } finally {
                TURN.unlock();
                if (folder != null) {
                    List.of(folder.toFile().listFiles()).forEach(File::delete);
                    Files.delete(folder);
                }
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        } catch (InterruptedException error) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("the campaign was interrupted", error);
        }
    }

    /** Starts again with the ensemble that a test turns out to make. */
    private Command zksim(List<String> arguments, Path folder, boolean isLogged)
            throws IOException, InterruptedException {
        List<Shape> tried = new ArrayList<>();
        Command done;
        do {
            if (tried.size() == MAX_SHAPES) {
                throw new IllegalStateException("the test must make the same ensemble on each seed, and made " + tried);
            }
            tried.add(adapter.shape);
            if (offer.makesServers) {
                offer.settings.putAll(settingsOf(adapter.shape));
            }
            done = Command.run(arguments, adapter, folder, isLogged);
        } while (!adapter.shape.equals(tried.get(tried.size() - 1)));
        if (!VERDICT_STATUSES.contains(done.status())) {
            throw new IllegalStateException("zksim has ended with status " + done.status() + ": "
                    + done.log().strip());
        }
        System.err.print(done.log());
        return done;
    }

    private static Map<String, Object> settingsOf(Shape shape) {
        return Map.of(
                "servers", shape.servers(),
                "tick", shape.tickMillis() + "ms",
                "reap_interval", shape.reapMillis() + "ms");
    }

    private static String textOf(Path junit) throws IOException {
        try {
            InputSource source = new InputSource(junit.toUri().toString());
            return XPathFactory.newDefaultInstance()
                    .newXPath()
                    .evaluate("//system-out", source)
                    .strip();
        } catch (XPathExpressionException error) {
            throw new IOException(error);
        }
    }

    /** Drawing the failure runs it last, so the stacks that the adapter has are those of the story. */
    private String nextSteps(String report, Path folder) throws IOException, InterruptedException {
        if (!(JsonParser.parseString(report).getAsJsonObject().get("failure") instanceof JsonObject failure)) {
            return "";
        }
        String saved = failure.get("file").getAsString();
        String page = saved.replaceAll("\\.json$", ".html");
        List<String> draw = List.of("replay", saved, "--html=" + page);
        boolean isDrawn = !adapter.isSpent
                && VERDICT_STATUSES.contains(
                        Command.run(draw, adapter, folder, false).status());
        String timeline = isDrawn ? "\nTimeline: " + page : "";
        return "\nSaved: " + saved + timeline + "\nReplay: mvn test -Dtest='" + test + "' -Dzksim.seed="
                + failure.get("seed").getAsString();
    }

    private String conclude(String report, String text) {
        if (JsonParser.parseString(report)
                .getAsJsonObject()
                .get("verdict")
                .getAsString()
                .equals("pass")) {
            System.out.println(text);
            return report;
        }
        // An exception that a fault has excused is not the cause.
        boolean isCause = adapter.error != null
                && (adapter.isSpent
                        || text.contains(adapter.error.getClass().getSimpleName())
                        || text.contains("leaves the simulation"));
        Failure failure = new Failure(text, report, isCause ? adapter.error : null);
        adapter.stacks.forEach(failure::addSuppressed);
        throw failure;
    }
}
