package zksim;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.Locale;
import zksim.adapter.Offer;
import zksim.family.Family;

/** A family's workload, faults and checkers on your own class. */
public final class Scenario extends BaseScenario<Scenario> {
    private Scenario(String family) {
        super(family);
    }

    /** Each client process makes one {@code tested}, by its constructor of an {@link Actor} and a path. */
    public static Scenario of(Class<? extends Family> tested) {
        Class<?> family = familyOf(tested);
        Constructor<?> constructor = constructorOf(tested);
        Scenario scenario = new Scenario(Offer.inLowerCase(family.getSimpleName(), '-'));
        scenario.offer.opener = constructor::newInstance;
        scenario.offer.calls = family;
        for (Method method : tested.getMethods()) {
            if (!method.getDeclaringClass().getPackageName().equals(Family.class.getPackageName())) {
                scenario.offer.features.add(Offer.inLowerCase(method.getName(), '_'));
            }
        }
        return scenario;
    }

    /** How many may hold a lock at once. */
    public Scenario permits(int permits) {
        offer.options.put("permits", permits);
        return this;
    }

    public Scenario promises(Trait trait) {
        offer.features.add(trait.name().toLowerCase(Locale.ROOT));
        return this;
    }

    @Override
    Scenario self() {
        return this;
    }

    private static Class<?> familyOf(Class<?> tested) {
        List<Class<?>> families = List.of(Family.class.getPermittedSubclasses()).stream()
                .filter(family -> family.isAssignableFrom(tested))
                .toList();
        if (families.size() != 1) {
            throw new IllegalArgumentException(tested.getName() + " must implement one family, and has " + families);
        }
        return families.get(0);
    }

    private static Constructor<?> constructorOf(Class<?> tested) {
        String problem = tested.getName() + " must be a concrete class, static if it is nested, with a constructor"
                + " (Actor actor, String path)";
        if (Modifier.isAbstract(tested.getModifiers())) {
            throw new IllegalArgumentException(problem);
        }
        try {
            Constructor<?> constructor = tested.getDeclaredConstructor(Actor.class, String.class);
            constructor.setAccessible(true);
            return constructor;
        } catch (NoSuchMethodException missing) {
            throw new IllegalArgumentException(problem, missing);
        }
    }
}
