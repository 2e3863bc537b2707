package io.millrace.cli.planning;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.RenderChanges;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A report for programs. */
final class ReportJson {
    private ReportJson() {}

    static String of(Report report) {
        ObjectNode json = Json.object().put("base", report.base()).put("units", report.units());
        ArrayNode changes = json.putArray("changes");
        for (Report.Change change : report.changes()) {
            ObjectId id = change.placement().id();
            ObjectNode entry = changes.addObject()
                    .put("action", Report.word(change.action()))
                    .put("apiVersion", ObjectId.of(change.object()).apiVersion())
                    .put("kind", id.kind())
                    .put("namespace", id.namespace())
                    .put("name", id.name())
                    .put("cluster", change.placement().cluster())
                    .put("unit", change.unit().placement.id().toString())
                    .put("note", change.note());
            entry.putArray("fields")
                    .addAll(change.fields().stream().map(ReportJson::field).toList());
        }
        ArrayNode findings = json.putArray("findings");
        report.findings()
                .forEach(finding -> findings.addObject()
                        .put("type", Report.word(finding.kind()))
                        .put("unit", finding.unit().id().toString())
                        .put("message", finding.message()));
        return json.toPrettyString() + "\n";
    }

    private static ObjectNode field(Report.Field field) {
        RenderChanges.Field values = field.values();
        ObjectNode json = Json.object()
                .put("path", values.path())
                .put("secret", values.secret())
                .put("random", field.random());
        if (!field.random() && !values.before().isMissingNode()) {
            json.set("before", values.before());
        }
        if (!field.random() && !values.after().isMissingNode()) {
            json.set("after", values.after());
        }
        return json;
    }
}
