package io.millrace.platform.fields;

import io.millrace.platform.text.Json;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Follows a path down an object's managed fields, to learn which manager has the field at its end. */
public final class FieldOwners {
    private record Claim(String manager, JsonNode fields, boolean atomic) {}

    private final List<Claim> claims;

    private FieldOwners(List<Claim> claims) {
        this.claims = claims;
    }

    public static FieldOwners of(JsonNode object) {
        return new FieldOwners(object.at("/metadata/managedFields")
                .valueStream()
                .map(entry -> new Claim(Json.text(entry, "/manager"), entry.path("fieldsV1"), false))
                .toList());
    }

    public FieldOwners field(String name) {
        return descend(fields -> fields.path("f:" + name));
    }

    /** A list's elements are claimed by their keys, such as {@code k:{"name":"app"}}. */
    public FieldOwners element(JsonNode element) {
        return descend(fields -> fields.propertyStream()
                .filter(entry -> entry.getKey().startsWith("k:")
                        && Json.parse(entry.getKey().substring(2))
                                .propertyStream()
                                .allMatch(key -> key.getValue().equals(element.path(key.getKey()))))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(MissingNode.getInstance()));
    }

    /** A manager that names the field comes before one that has a whole value around it. */
    public Optional<String> manager() {
        return claims.stream().min(Comparator.comparing(Claim::atomic)).map(Claim::manager);
    }

    /** The managers that name this very field. */
    public Stream<String> naming() {
        return claims.stream().filter(claim -> !claim.atomic()).map(Claim::manager);
    }

    /** The managers that name the field, or have a whole value around it. */
    public List<String> all() {
        return claims.stream().map(Claim::manager).toList();
    }

    private FieldOwners descend(UnaryOperator<JsonNode> step) {
        return new FieldOwners(claims.stream()
                .map(claim -> claim.fields().isEmpty()
                        ? new Claim(claim.manager(), claim.fields(), true)
                        : new Claim(claim.manager(), step.apply(claim.fields()), false))
                .filter(claim -> !claim.fields().isMissingNode())
                .toList());
    }
}
