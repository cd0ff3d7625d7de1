package zksim.junit;

import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.junit.platform.commons.support.AnnotationSupport;
import zksim.Simulated;
import zksim.adapter.Offer;
import zksim.agent.Agent;

/** Notes the calls that JUnit would make for a test in place of making them, and then makes them in each run. */
public class SimulatedExtension implements InvocationInterceptor, AfterEachCallback {
    private static final ExtensionContext.Namespace STORE = ExtensionContext.Namespace.create(SimulatedExtension.class);

    public SimulatedExtension() {}

    @Override
    public void interceptBeforeEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context) {
        invocation.skip();
        recorded(context).setUp.add(call);
    }

    @Override
    public void interceptTestMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context) {
        invocation.skip();
        recorded(context).body = call;
    }

    @Override
    public void interceptTestTemplateMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context) {
        interceptTestMethod(invocation, call, context);
    }

    @Override
    public <T> T interceptTestFactoryMethod(
            Invocation<T> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context) {
        throw new UnsupportedOperationException("@Simulated cannot run a @TestFactory");
    }

    @Override
    public void interceptAfterEachMethod(
            Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext context) {
        invocation.skip();
        recorded(context).tearDown.add(call);
    }

    @Override
    public void afterEach(ExtensionContext context) {
        RecordedTest test = recorded(context);
        if (test.body == null) {
            return;
        }
        Agent.require();
        Optional<Simulated> wanted = annotation(context);
        Offer offer = new Offer("protocol");
        offer.makesServers = true;
        offer.share = () -> null;
        offer.addRole("test", 1, 1, false, (actor, shared) -> test.run());
        offer.settings.put("faults", List.of());
        offer.settings.put("varied", wanted.map(Simulated::stalls).orElse(false));
        // A test's own sleeps and time limits are long, and say nothing of progress.
        offer.settings.put("limits", Map.of("patience", "1h"));
        new Check(
                        offer,
                        context.getRequiredTestClass().getName(),
                        context.getRequiredTestMethod().getName())
                .run(wanted.map(Simulated::seeds).orElse(Simulated.DEFAULT_SEEDS));
        test.abortIfItNeverRan();
    }

    private static Optional<Simulated> annotation(ExtensionContext context) {
        return AnnotationSupport.findAnnotation(context.getElement(), Simulated.class)
                .or(() -> context.getParent().flatMap(SimulatedExtension::annotation));
    }

    private static RecordedTest recorded(ExtensionContext context) {
        ExtensionContext.Store store = context.getStore(STORE);
        if (store.get(RecordedTest.class) == null) {
            store.put(
                    RecordedTest.class,
                    new RecordedTest(context.getRequiredTestInstances().getAllInstances()));
        }
        return store.get(RecordedTest.class, RecordedTest.class);
    }
}
