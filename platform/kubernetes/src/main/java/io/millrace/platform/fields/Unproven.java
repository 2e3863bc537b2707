package io.millrace.platform.fields;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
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

    /** Ends the form of an object that was applied with no replicas. */
    private static final String IDLE = "0";

    private static final int FORM_LENGTH = 8;
    private static final Pattern IGNORABLE = Pattern.compile("(/(spec|data|binaryData)(/.*)?)?");
    private static final Pattern BY_HAND = Pattern.compile("(kubectl|k9s).*");
    private static final Pattern POD = Pattern.compile("/f:spec/.*(f:template/f:spec/|f:image$).*");
    private static final Pattern CONTENT = Pattern.compile("/f:(spec|data|binaryData)/.*");
    private static final Pattern STEERING =
            Pattern.compile(".*/f:template/f:metadata.*|/f:spec/f:(suspend|paused|replicas)");

    public Unproven {
        forms = Map.copyOf(requireNonNullElse(forms, Map.of()));
    }

    public static Unproven of(Unit unit) {
        return Conditions.read(unit, CONDITION, Unproven.class).orElse(new Unproven(Map.of()));
    }

    public static String nameOf(ObjectId id) {
        return Digests.brief(id.inventoryId());
    }

    /**
     * Whoever changes a field becomes its manager. So this changes when anybody takes a part of the pods from the unit,
     * and when a person sets anything else, but not when a controller scales, sizes or fills in.
     */
    private static String fieldsOf(JsonNode live, Unit unit) {
        boolean shared = unit.ignoreRules().stream()
                .anyMatch(rule -> rule.paths().stream()
                                .anyMatch(path -> IGNORABLE.matcher(path).matches() && !path.endsWith("/replicas"))
                        && (rule.target() == null || rule.target().compile().test(live)));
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
                        .forEach(path -> parts.add("by hand " + path));
            }
        }
        if (!shared && !ObjectId.of(live).group().contains(".")) {
            live.path("spec").findValues("image").forEach(image -> parts.add(image.toString()));
        }
        return Digests.brief(parts.toString());
    }

    /** The form of an object as it has just been applied. */
    public static String formOf(JsonNode live, Unit unit) {
        return fieldsOf(live, unit) + (isIdle(live) ? IDLE : "");
    }

    /** The same, for one that has been found or made equal to a {@code former} form again, which says nothing of its scale. */
    public static String formOf(JsonNode live, Unit unit, String former) {
        return fieldsOf(live, unit) + former.substring(Math.min(FORM_LENGTH, former.length()));
    }

    /** Such an object is judged even if it is marked to be left alone. */
    public boolean covers(ObjectId id) {
        return forms.containsKey(nameOf(id));
    }

    /** The object's health, unless that is the health of another form. {@code reader} tells whether an autoscaler may have idled it. */
    public Health judge(JsonNode live, Unit unit, Health health, ObjectReader reader) throws InterruptedException {
        String form = forms.get(nameOf(ObjectId.of(live)));
        boolean counts = form == null
                || health.status() != Health.Status.CURRENT
                || (form.startsWith(fieldsOf(live, unit))
                        && (!isIdle(live) || form.length() > FORM_LENGTH || isIdledByController(live, reader)));
        return counts
                ? health
                : new Health(
                        Health.Status.IN_PROGRESS,
                        "It was changed before it was ever healthy as applied, so its health does not count");
    }

    private static boolean isIdle(JsonNode live) {
        return live.at("/spec/replicas").asInt(1) == 0;
    }

    /** Flagger sets the field itself. KEDA scales, which leaves no manager at zero, and keeps an autoscaler of its own. */
    private static boolean isIdledByController(JsonNode live, ObjectReader reader) throws InterruptedException {
        ObjectId id = ObjectId.of(live);
        try {
            return FieldOwners.of(live)
                            .field("spec")
                            .field("replicas")
                            .naming()
                            .anyMatch(manager -> manager.matches("flagger|keda.*"))
                    || reader
                            .list(
                                    ObjectId.of("autoscaling/v2", "HorizontalPodAutoscaler", id.namespace(), ""),
                                    "scaledobject.keda.sh/name")
                            .stream()
                            .anyMatch(scaler -> Json.text(scaler, "/spec/scaleTargetRef/name")
                                    .equals(id.name()));
        } catch (ApiException e) {
            return false;
        }
    }

    private static Stream<String> paths(String path, JsonNode fields) {
        return fields.isEmpty()
                ? Stream.of(path)
                : fields.propertyStream()
                        .filter(field -> !field.getKey().equals("."))
                        .flatMap(field -> paths(path + "/" + field.getKey(), field.getValue()));
    }
}
