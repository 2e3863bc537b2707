package io.millrace.cli.planning;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The cluster as a release's render sees it in a plan: only its {@code valuesFrom}, with placeholders for what is secret or unknown. */
final class ReleaseValues implements ObjectReader {
    private final Map<ObjectId, ObjectNode> holders = new HashMap<>();
    private final StringBuilder text = new StringBuilder();

    /** What cannot be known is added to {@code doubts}. */
    ReleaseValues(HelmRelease unit, References around, Placeholders placeholders, List<String> doubts) {
        for (HelmParts.ValuesFrom from : unit.getSpec().valuesFrom()) {
            ObjectId id = ObjectId.of(
                    "v1",
                    requireNonNullElse(from.kind(), ""),
                    unit.key().namespace(),
                    requireNonNullElse(from.name(), ""));
            Optional<ObjectNode> holder = Recipes.holder(id, HelmAction.on(from.optional()), around, doubts);
            if (holder.isPresent() ? !holder.get().path("data").has(from.key()) : around.isDeleted(id)) {
                text.append(HelmAction.on(from.optional()) ? "" : "lacks " + from.key());
                continue;
            }
            String value = from.path().isEmpty() ? "{}" : Placeholders.unknown(List.of(id), from.key());
            if (holder.isPresent() && from.path().isEmpty() && Placeholders.isSecret(holder.get(), from.key())) {
                Optional<JsonNode> values = placeholders.values(holder.get(), from.key());
                value = values.map(JsonNode::toString).orElse("{}");
                String unread = placeholders.isEdited(holder.get(), from.key())
                        ? " change, cannot be read, and are left out"
                        : " cannot be read, and are left out";
                doubts.add("the values in " + id + (values.isPresent() ? " are placeholders" : unread));
                text.append(placeholders.value(holder.get(), from.key()));
            } else if (holder.isPresent()) {
                value = placeholders.scalar(holder.get(), from.key());
            } else {
                text.append(id).append(' ').append(from.key());
            }
            text.append('\n').append(from.path()).append('=').append(value);
            holders.computeIfAbsent(id, unused -> Json.object())
                    .withObjectProperty("data")
                    .put(
                            from.key(),
                            id.kind().equals("Secret")
                                    ? Base64.getEncoder().encodeToString(value.getBytes(UTF_8))
                                    : value);
        }
    }

    /** Changes whenever the values do, and holds no secret. */
    String text() {
        return text.toString();
    }

    @Override
    public Optional<Boolean> namespaced(ObjectId id) {
        return Optional.of(Scopes.usuallyNamespaced(id));
    }

    @Override
    public Optional<JsonNode> get(ObjectId id) {
        return Optional.ofNullable(holders.get(id));
    }

    @Override
    public Optional<JsonNode> getAtAnyVersion(ObjectId id) {
        return get(id);
    }

    @Override
    public List<JsonNode> list(ObjectId kind, String labelSelector) {
        return List.of();
    }

    @Override
    public Optional<String> apiVersionOf(String kind, String group) {
        return Optional.empty();
    }
}
