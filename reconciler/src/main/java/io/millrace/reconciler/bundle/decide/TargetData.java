package io.millrace.reconciler.bundle.decide;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads a ConfigMap or a Secret: its values, and whose they are. */
public final class TargetData {
    static final List<String> FIELDS = List.of("data", "binaryData");

    private TargetData() {}

    public static Set<String> keys(JsonNode object) {
        return FIELDS.stream()
                .flatMap(field -> object.path(field).propertyNames().stream())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** A value, which is empty if the key is absent. */
    public static byte[] bytes(String kind, JsonNode object, String key) {
        boolean inData = object.path("data").has(key);
        String value = object.path(inData ? "data" : "binaryData").path(key).asString("");
        return inData && kind.equals("ConfigMap")
                ? value.getBytes(UTF_8)
                : Base64.getDecoder().decode(value);
    }

    public static String text(String kind, JsonNode object, String key) {
        return YamlReader.decode(bytes(kind, object, key));
    }

    /** Whether it carries the Bundle's label, and this very Bundle controls it. */
    public static boolean belongsTo(Bundle bundle, JsonNode object) {
        return OwnerLabels.areOn(object, bundle.ownerLabels())
                && object.at("/metadata/ownerReferences")
                        .valueStream()
                        .anyMatch(owner -> Json.text(owner, "/uid").equals(bundle.uid())
                                && owner.path("controller").asBoolean(false));
    }

    /** Whether any key would be left if the Bundle took its own away. */
    public static boolean isShared(JsonNode object) {
        return !managed(object, true).containsAll(keys(object))
                || !managed(object, false).isEmpty();
    }

    /**
     * The keys of a target that hold the Bundle's output. Those in the spec count even if an edit has taken them over,
     * unless the target was last written for other keys, or a key store's key holds somebody's certificates. The first
     * of {@code specKeys} is the PEM's.
     */
    public static Set<String> output(String kind, JsonNode target, List<String> specKeys) {
        Set<String> written = managed(target, true);
        if (!specKeys.containsAll(written)) {
            return written;
        }
        return specKeys.stream()
                .filter(key -> written.contains(key)
                        || key.equals(specKeys.get(0))
                        || !text(kind, target, key).contains("-----BEGIN"))
                .collect(Collectors.toSet());
    }

    /** The keys that the Bundle has set, or else those that others have. */
    static Set<String> managed(JsonNode object, boolean ours) {
        return object.at("/metadata/managedFields")
                .valueStream()
                .filter(entry -> ours
                        == (Json.text(entry, "/manager").equals(Bundle.MANAGER)
                                && Json.text(entry, "/operation").equals("Apply")))
                .flatMap(entry ->
                        FIELDS.stream().flatMap(field -> entry.at("/fieldsV1/f:" + field).propertyNames().stream()))
                .filter(name -> name.startsWith("f:"))
                .map(name -> name.substring(2))
                .collect(Collectors.toSet());
    }

    /** The object with a digest in the place of each value, so that it is small, and gives away nothing from a Secret. */
    public static JsonNode outline(JsonNode object) {
        ObjectNode outline = (ObjectNode) object.deepCopy();
        FIELDS.forEach(field -> object.path(field)
                .properties()
                .forEach(value -> outline.withObjectProperty(field)
                        .put(value.getKey(), Digests.of(value.getValue().asString("")))));
        // kubectl keeps a copy of the values here.
        if (outline.at("/metadata/annotations") instanceof ObjectNode annotations) {
            annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
        }
        return outline;
    }
}
