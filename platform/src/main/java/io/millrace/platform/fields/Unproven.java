package io.millrace.platform.fields;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The forms that a unit has applied and that have yet to be healthy. An object that somebody has changed since proves
 * nothing about them. It is a stored format, and holds no value but for a digest of images.
 *
 * @param forms a fingerprint of the form, by a fingerprint of the object's id
 */
public record Unproven(Map<String, String> forms) {
    public static final String CONDITION = "millrace.io/Unproven";

    /** As many as fit into a condition's message. */
    public static final int MAX_FORMS = 1_300;

    private static final Pattern BY_HAND = Pattern.compile("(kubectl|k9s).*");
    private static final Pattern POD = Pattern.compile("/f:spec/.*(f:template/f:spec/|f:image$).*");
    private static final Pattern CONTENT = Pattern.compile("/f:(spec|data|binaryData)/.*");
    private static final Pattern STEERING = Pattern.compile(".*/f:template/f:metadata.*|/f:spec/f:(suspend|paused)");

    public Unproven {
        forms = Map.copyOf(requireNonNullElse(forms, Map.of()));
    }

    public static Unproven of(Unit unit) {
        return Conditions.read(unit, CONDITION, Unproven.class).orElse(new Unproven(Map.of()));
    }

    public static String nameOf(JsonNode object) {
        return Digests.brief(ObjectId.of(object).inventoryId());
    }

    /**
     * Whoever changes a field becomes its manager. So this changes when anybody takes a part of the pods from the unit,
     * and when a person sets anything else, but not when a controller scales, sizes or fills in.
     */
    public static String formOf(JsonNode live, Unit unit) {
        boolean shared = unit.ignoreRules().stream()
                .anyMatch(rule -> rule.paths().stream().anyMatch(path -> !path.endsWith("/replicas")));
        Set<String> parts = new TreeSet<>();
        for (JsonNode entry : shared ? Json.object() : live.at("/metadata/managedFields")) {
            String manager = Json.text(entry, "/manager");
            Stream<String> paths = paths("", entry.path("fieldsV1"));
            if (manager.equals(unit.fieldManager())) {
                paths.filter(path -> POD.matcher(path).matches() && !path.contains("/f:resources"))
                        .forEach(parts::add);
            } else if (BY_HAND.matcher(manager).matches()) {
                paths.filter(path -> CONTENT.matcher(path).matches()
                                && !STEERING.matcher(path).matches())
                        .filter(path -> !path.equals("/f:spec/f:replicas")
                                || live.at("/spec/replicas").asInt(1) == 0)
                        .forEach(path -> parts.add("by hand " + path));
            }
        }
        if (!shared && !ObjectId.of(live).group().contains(".")) {
            live.path("spec").findValues("image").forEach(image -> parts.add(image.toString()));
        }
        return Digests.brief(parts.toString());
    }

    /** The object's health, unless that is the health of another form. */
    public Health judge(JsonNode live, Unit unit, Health health) {
        String form = forms.get(nameOf(live));
        return form == null || health.status() != Health.Status.CURRENT || form.equals(formOf(live, unit))
                ? health
                : new Health(
                        Health.Status.IN_PROGRESS,
                        "It was changed before it was ever healthy as applied, so its health does not count");
    }

    private static Stream<String> paths(String path, JsonNode fields) {
        return fields.isEmpty()
                ? Stream.of(path)
                : fields.propertyStream()
                        .filter(field -> !field.getKey().equals("."))
                        .flatMap(field -> paths(path + "/" + field.getKey(), field.getValue()));
    }
}
