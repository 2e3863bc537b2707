package io.millrace.sourcewatcher.decide;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.text.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What status says of a stored artifact.
 *
 * @param verified what was verified; empty when the spec asks for no signature
 * @param fields the status fields that this kind adds; a null node removes one
 */
public record ArtifactDetails(
        String reason, String message, String verified, Map<String, String> metadata, Map<String, JsonNode> fields) {
    /** The key in an artifact's metadata which says that it lacks something that may yet be had. */
    public static final String INCOMPLETE = "millrace.io/incomplete";

    private static final int MAX_METADATA_BYTES = 64 * 1024;

    public static ArtifactDetails saying(String message) {
        return saying(Conditions.SUCCEEDED, message);
    }

    public static ArtifactDetails saying(String reason, String message) {
        return new ArtifactDetails(reason, message, "", Map.of(), Map.of());
    }

    /** What status already says; empty unless its artifact was made, and verified, under the present spec. */
    public static Optional<ArtifactDetails> inStatus(Polled source) {
        Optional<Condition> verified = source.condition(FailureReason.ConditionType.VERIFIED.type);
        if (verified.filter(condition -> !"True".equals(condition.getStatus())).isPresent()) {
            return Optional.empty();
        }
        return source.condition(SourceStatusUpdate.ARTIFACT_IN_STORAGE)
                .filter(stored -> Long.valueOf(source.generation()).equals(stored.getObservedGeneration()))
                .map(stored -> saying(stored.getReason(), stored.getMessage())
                        .verifying(verified.map(Condition::getMessage).orElse(""))
                        .annotated(source.artifact().map(Artifact::metadata).orElse(Map.of())));
    }

    /** Says what the artifact lacks, if anything, so that it is made again. */
    public ArtifactDetails lacking(Optional<String> why) {
        return why.map(text -> new ArtifactDetails(reason, message + "; " + text, verified, metadata, fields)
                        .with(INCOMPLETE, "true"))
                .orElse(this);
    }

    /** Adds metadata of Millrace's own. */
    public ArtifactDetails with(String key, String value) {
        Map<String, String> more = new TreeMap<>(metadata);
        more.put(key, value);
        return new ArtifactDetails(reason, message, verified, more, fields);
    }

    public boolean isIncomplete() {
        return metadata.containsKey(INCOMPLETE);
    }

    public ArtifactDetails verifying(String what) {
        return new ArtifactDetails(reason, message, what, metadata, fields);
    }

    /** Takes the annotations that fit. A registry must not bloat status, or speak for Millrace. */
    public ArtifactDetails annotated(Map<String, String> annotations) {
        Map<String, String> kept = new TreeMap<>();
        int room = MAX_METADATA_BYTES;
        for (Map.Entry<String, String> entry : new TreeMap<>(annotations).entrySet()) {
            int size = (entry.getKey() + entry.getValue()).getBytes(UTF_8).length;
            if (size <= room && !List.of(Artifact.EVENT_ID, INCOMPLETE).contains(entry.getKey())) {
                kept.put(entry.getKey(), entry.getValue());
                room -= size;
            }
        }
        return new ArtifactDetails(reason, message, verified, kept, fields);
    }

    /** Null, false and an empty list remove the field. */
    public ArtifactDetails field(String name, @Nullable Object value) {
        Map<String, JsonNode> more = new HashMap<>(fields);
        more.put(name, Json.tree(List.of().equals(value) || Boolean.FALSE.equals(value) ? null : value));
        return new ArtifactDetails(reason, message, verified, metadata, more);
    }
}
