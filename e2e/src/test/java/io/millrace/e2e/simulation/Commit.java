package io.millrace.e2e.simulation;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.memory.Harness;
import java.util.Collection;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What all units should have at one revision.
 *
 * @param values the value of each wanted object; for a target of the Bundle, its certificate
 * @param chartNumber the number of the commit that last changed the chart
 */
record Commit(int number, Map<App, Map<ObjectId, String>> values, int chartNumber) {
    /** An object with this value never becomes healthy. */
    static final String BROKEN = "broken";

    static final Commit NONE = new Commit(0, Map.of(), 0);

    private static final List<String> CERTIFICATES = List.of(Harness.certificate("one"), Harness.certificate("two"));

    /** A commit on top of this one, which draws the objects of these units anew. */
    Commit next(int nextNumber, Collection<App> changed, boolean mayBreak, Random random) {
        Map<App, Map<ObjectId, String>> next = new EnumMap<>(App.class);
        next.putAll(values);
        for (App app : changed) {
            String certificate = CERTIFICATES.get(random.nextInt(CERTIFICATES.size()));
            Map<ObjectId, String> objects = new LinkedHashMap<>();
            for (ObjectId id : app.objects()) {
                if (objects.isEmpty() || random.nextBoolean()) {
                    objects.put(
                            id,
                            app == App.TRUST
                                    ? certificate
                                    : mayBreak && random.nextInt(12) == 0 ? BROKEN : "v" + random.nextInt(2));
                }
            }
            next.put(app, objects);
        }
        return new Commit(nextNumber, next, changed.contains(App.CHART) ? nextNumber : chartNumber);
    }

    String revision() {
        return "r" + number;
    }

    String chartVersion() {
        return "1.0." + chartNumber;
    }

    boolean breaks(App app) {
        return values.get(app).containsValue(BROKEN);
    }

    Map<String, String> files() {
        Map<String, String> files =
                new HashMap<>(Map.of("base/objects.yaml", manifests(App.BASE), "web/objects.yaml", manifests(App.WEB)));
        chart().forEach((path, text) -> files.put("chart/" + path, text));
        return files;
    }

    Map<String, String> chart() {
        return Map.of(
                "Chart.yaml",
                "{name: chart, version: " + chartVersion() + "}",
                "templates/objects.yaml",
                manifests(App.CHART));
    }

    private String manifests(App app) {
        return values.get(app).entrySet().stream()
                .map(object -> manifest(object.getKey(), object.getValue()).toString())
                .collect(joining("\n---\n"));
    }

    static ObjectNode manifest(ObjectId id, String value) {
        ObjectNode object = Json.object().put("apiVersion", id.apiVersion()).put("kind", id.kind());
        object.putObject("metadata").put("namespace", id.namespace()).put("name", id.name());
        object.putObject(id.kind().equals("Widget") ? "spec" : "data").put("value", value);
        return object;
    }

    static String valueOf(JsonNode object) {
        return Json.text(object, object.has("spec") ? "/spec/value" : "/data/value");
    }
}
