package io.millrace.cli.resources;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** The tables of gates, approvals and pins. */
record OwnListing(List<OwnKind> kinds, List<String> names) implements Listing {
    static Optional<Listing> parse(List<String> words) {
        List<OwnKind> kinds = switch (words.get(0).replaceFirst("s$", "")) {
            case "gate" -> List.of(OwnKind.CLUSTER_GATE, OwnKind.GATE);
            case "clustergate" -> List.of(OwnKind.CLUSTER_GATE);
            case "approval" -> List.of(OwnKind.APPROVAL);
            case "pin" -> List.of(OwnKind.PIN);
            default -> List.of();
        };
        return kinds.isEmpty() ? Optional.empty() : Optional.of(new OwnListing(kinds, words.subList(1, words.size())));
    }

    @Override
    public String kind() {
        return kinds.get(kinds.size() - 1).toString();
    }

    @Override
    public List<JsonNode> find(Connection cluster, String namespace, String labels)
            throws IOException, InterruptedException {
        List<JsonNode> found = new ArrayList<>();
        for (OwnKind kind : kinds) {
            try {
                found.addAll(kind.list(cluster, namespace, labels));
            } catch (ApiException e) {
                // A tenant may see its own gates, and not the cluster's.
                if (e.status() != 403 || kinds.size() == 1) {
                    throw e;
                }
                Console.say("⚠ " + kind + "s are left out: " + Texts.describe(e));
            }
        }
        return found;
    }

    @Override
    public List<String> header() {
        return switch (kinds.get(0)) {
            case GATE, CLUSTER_GATE -> List.of("NAMESPACE", "NAME", "UNITS", "RULES", "AUTHOR", "REASON");
            case APPROVAL ->
                List.of("NAMESPACE", "NAME", "UNIT", "CHANGE", "APPROVER", "OVERRIDE", "CREATED", "REASON");
            case PIN -> List.of("NAMESPACE", "NAME", "UNIT", "VERSION", "AUTHOR", "CREATED", "REASON");
        };
    }

    @Override
    public List<String> row(JsonNode resource) {
        return header().stream()
                .map(column -> Texts.oneLine(cell(resource, column)))
                .toList();
    }

    private String cell(JsonNode resource, String column) {
        ObjectId id = ObjectId.of(resource);
        return switch (column) {
            case "NAMESPACE" -> id.namespace();
            case "NAME" -> (kinds.size() > 1 ? id.kind().toLowerCase(Locale.ROOT) + "/" : "") + id.name();
            case "UNITS" -> GateText.units(resource);
            case "RULES" -> GateText.rules(resource, Instant.now());
            case "UNIT" -> Json.text(resource, "/spec/unit/kind") + "/" + Json.text(resource, "/spec/unit/name");
            case "OVERRIDE" -> resource.at("/spec/override").asBoolean(false) ? "True" : "False";
            case "CREATED" -> Json.text(resource, "/metadata/creationTimestamp");
            default -> Json.text(resource, "/spec/" + column.toLowerCase(Locale.ROOT));
        };
    }
}
