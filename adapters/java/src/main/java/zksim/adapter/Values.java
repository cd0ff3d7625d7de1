package zksim.adapter;

import com.google.gson.JsonElement;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A call's method, arguments and result, between the protocol's forms and Java's. */
final class Values {
    private static final Map<Class<?>, Map<String, Method>> METHODS = new HashMap<>();

    private Values() {}

    static Method method(Class<?> family, String name) {
        return METHODS.computeIfAbsent(family, Values::methodsOf).get(name);
    }

    private static Map<String, Method> methodsOf(Class<?> family) {
        Map<String, Method> methods = new HashMap<>();
        for (Method method : family.getMethods()) {
            methods.put(Offer.inLowerCase(method.getName(), '_'), method);
        }
        return methods;
    }

    static Object[] decode(Method method, JsonElement arguments) {
        Class<?>[] types = method.getParameterTypes();
        Object[] values = new Object[types.length];
        for (int i = 0; i < types.length; i++) {
            values[i] = decode(types[i], arguments.getAsJsonArray().get(i));
        }
        return values;
    }

    private static Object decode(Class<?> type, JsonElement value) {
        if (value.isJsonNull()) {
            return null;
        } else if (type == byte[].class) {
            return Base64.getDecoder()
                    .decode(value.getAsJsonObject().get("base64").getAsString());
        } else if (type == Duration.class) {
            return Duration.ofNanos(Math.round(value.getAsDouble() * 1e9));
        } else if (type == List.class) {
            return value.getAsJsonArray().asList().stream()
                    .map(JsonElement::getAsString)
                    .toList();
        } else if (type == int.class) {
            return value.getAsInt();
        }
        return type == long.class ? (Object) value.getAsLong() : value.getAsString();
    }

    /** A copy, since the code may change its own before it is sent. */
    static Object encode(Object value) {
        if (value instanceof byte[] bytes) {
            return Map.of("base64", bytes.clone());
        } else if (value instanceof Map<?, ?> map) {
            Map<Object, Object> encoded = new LinkedHashMap<>();
            map.forEach((key, item) -> encoded.put(key, encode(item)));
            return encoded;
        } else if (value instanceof Iterable<?> items) {
            List<Object> encoded = new ArrayList<>();
            items.forEach(item -> encoded.add(encode(item)));
            return encoded;
        }
        return value;
    }
}
