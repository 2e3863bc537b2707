package io.millrace.cli.resources;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.resource.LabelMatch;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Times;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** A gate in words. It reads any spec, since an invalid gate is the one that a person most needs to see. */
final class GateText {
    private GateText() {}

    static String units(JsonNode gate) {
        String labels = selector(gate.at("/spec/selector"));
        String namespaces = selector(gate.at("/spec/namespaceSelector"));
        return (labels.isEmpty() ? "all" : labels) + (namespaces.isEmpty() ? "" : " in namespaces with " + namespaces);
    }

    static String selector(JsonNode selector) {
        try {
            return selector.isObject()
                    ? Json.parse(selector.toString(), LabelMatch.class).query()
                    : "";
        } catch (IllegalArgumentException e) {
            return "(invalid: " + e.getMessage() + ")";
        }
    }

    static String rules(JsonNode gate, Instant now) {
        List<String> rules = new ArrayList<>();
        gate.at("/spec/windows").forEach(window -> rules.add(window(window, now)));
        JsonNode approval = gate.at("/spec/approval");
        if (approval.isObject()) {
            int count = approval.path("count").asInt(1);
            rules.add(count
                    + (count == 1 ? " approval" : " approvals")
                    + part(" by ", list(approval.path("groups"), " or "))
                    + (Json.text(approval, "/when").equals("Deletes") ? " of deletes" : ""));
        }
        JsonNode after = gate.at("/spec/after");
        if (after.isObject()) {
            rules.add("after " + list(after.path("units"), " and ") + part(" for ", Json.text(after, "/healthyFor")));
        }
        return String.join("; ", rules);
    }

    /** Its reason and its author. */
    static String origin(JsonNode gate) {
        return (Json.text(gate, "/spec/reason") + part(" by ", Json.text(gate, "/spec/author"))).strip();
    }

    static boolean hasEnded(JsonNode window, Instant now) {
        return Times.parse(Json.text(window, "/until"), now)
                .filter(end -> !end.isAfter(now))
                .isPresent();
    }

    private static String window(JsonNode window, Instant now) {
        String cron = Json.text(window, "/cron");
        return Json.text(window, "/kind")
                + (cron.isEmpty() ? "" : " '" + cron + "'")
                + part(" for ", Json.text(window, "/duration"))
                + part(" in ", Json.text(window, "/timeZone"))
                + part(" from ", Json.text(window, "/from"))
                + part(" until ", Json.text(window, "/until"))
                + (hasEnded(window, now) ? " (ended)" : "");
    }

    private static String list(JsonNode names, String separator) {
        return names.valueStream().map(name -> name.asString("")).collect(joining(separator));
    }

    private static String part(String word, String value) {
        return value.isEmpty() ? "" : word + value;
    }
}
