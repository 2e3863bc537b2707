package io.millrace.notifier.decide;

import io.millrace.events.EventReceived;
import io.millrace.events.Subject;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Subjects;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * An event that one of Flux's controllers has posted.
 *
 * @param annotated the metadata from the resource's annotations, which an Alert's overrides
 * @param sent the sender's timestamp
 * @param repeatKey is the same for two events of which Flux would drop the later
 */
public record PostedEvent(
        ObjectId about,
        String uid,
        EventReceived payload,
        Map<String, String> annotated,
        String sent,
        Instant time,
        String repeatKey) {
    private static final String SHARED_GROUP = "event.toolkit.fluxcd.io/";
    private static final int MAX_NAME_BYTES = 256;

    /** Reads Flux's JSON. The event is of {@code now}, since the sender's clock may be wrong. */
    public static PostedEvent of(JsonNode json, Instant now) throws IOException {
        JsonNode object = json.path("involvedObject");
        ObjectId about = ObjectId.of(
                Texts.cap(Json.text(object, "/apiVersion"), MAX_NAME_BYTES),
                Json.text(object, "/kind"),
                Json.text(object, "/namespace"),
                Json.text(object, "/name"));
        if (!about.kind().matches("[A-Za-z0-9]{1,63}")
                || !about.namespace().matches("[a-z0-9-]{1,63}")
                || !about.name().matches("[a-z0-9][a-z0-9.-]{0,252}")) {
            throw new IOException("involvedObject needs a valid kind, namespace and name");
        }
        String severity = Json.text(json, "/severity");
        if (!severity.matches("info|error")) {
            throw new IOException("severity must be info or error");
        }
        Map<String, String> annotated = metadataUnder(SHARED_GROUP, json);
        Map<String, String> metadata = metadataUnder(about.group() + "/", json);
        String message = Json.text(json, "/message");
        String repeatKey = Digests.of(Json.write(List.of(
                about.toString(),
                message,
                Stream.of("revision", "originRevision", "token")
                        .map(key -> metadata.getOrDefault(key, ""))
                        .toList())));
        metadata.keySet().removeAll(Routing.DROPPED_KEYS);

        return new PostedEvent(
                about,
                word(object, "/uid"),
                new EventReceived(
                        severity,
                        word(json, "/reason"),
                        Texts.message(message),
                        Subjects.bounded(metadata),
                        word(json, "/reportingController")),
                Subjects.bounded(annotated),
                json.path("timestamp").asString(now.toString()),
                now,
                repeatKey);
    }

    private static Map<String, String> metadataUnder(String prefix, JsonNode json) {
        Map<String, String> metadata = new TreeMap<>();
        json.path("metadata")
                .propertyStream()
                .filter(entry -> entry.getKey().startsWith(prefix))
                .forEach(entry ->
                        metadata.put(entry.getKey().substring(prefix.length()), Json.text(entry.getValue(), "")));
        return metadata;
    }

    /** It may go into a header. */
    private static String word(JsonNode node, String pointer) {
        return Texts.cap(Json.text(node, pointer).replaceAll("[^ -~]", "?"), MAX_NAME_BYTES);
    }

    /** A sender's retry gets the same id. {@code labels} are those of the resource. */
    public Event toEvent(String cluster, Map<String, String> labels) {
        Map<String, String> kept = Subjects.bounded(labels);
        return Event.of(
                "received." + Digests.of(repeatKey + sent).substring(7, 39),
                time,
                cluster,
                new Subject(
                        about.apiVersion(),
                        about.kind(),
                        about.namespace(),
                        about.name(),
                        uid.isEmpty() ? about.toString() : uid,
                        kept,
                        annotated,
                        !kept.equals(labels)),
                null,
                payload);
    }
}
