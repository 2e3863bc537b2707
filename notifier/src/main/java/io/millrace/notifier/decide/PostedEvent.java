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
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * An event that one of Flux's controllers has posted.
 *
 * @param repeatKey is the same for two events of which Flux would drop the later
 */
public record PostedEvent(ObjectId about, String uid, EventReceived payload, Instant time, String repeatKey) {
    private static final String SHARED_GROUP = "event.toolkit.fluxcd.io/";
    private static final int MAX_NAME_BYTES = 256;

    /** Reads Flux's JSON. One with no time, or one from the future, is of {@code now}. */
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
        Map<String, String> metadata = new TreeMap<>();
        // The controller's own keys come last, and so win.
        for (String prefix : List.of(SHARED_GROUP, about.group() + "/")) {
            json.path("metadata")
                    .propertyStream()
                    .filter(entry -> entry.getKey().startsWith(prefix))
                    .forEach(entry ->
                            metadata.put(entry.getKey().substring(prefix.length()), Json.text(entry.getValue(), "")));
        }
        String message = Json.text(json, "/message");
        String repeatKey = Digests.of(Json.write(List.of(
                about.toString(),
                message,
                Stream.of("revision", "originRevision", "token")
                        .map(key -> metadata.getOrDefault(key, ""))
                        .toList())));
        metadata.keySet().removeAll(Routing.DROPPED_KEYS);
        Instant time;
        try {
            time = OffsetDateTime.parse(Json.text(json, "/timestamp")).toInstant();
        } catch (DateTimeParseException e) {
            time = now;
        }
        return new PostedEvent(
                about,
                word(object, "/uid"),
                new EventReceived(
                        severity,
                        word(json, "/reason"),
                        Texts.message(message),
                        Subjects.bounded(metadata),
                        word(json, "/reportingController")),
                time.isAfter(now) ? now : time,
                repeatKey);
    }

    /** It may go into a header. */
    private static String word(JsonNode node, String pointer) {
        return Texts.cap(Json.text(node, pointer).replaceAll("[^ -~]", "?"), MAX_NAME_BYTES);
    }

    /** A sender's retry gets the same id. {@code labels} are those of the resource. */
    public Event toEvent(String cluster, Map<String, String> labels) {
        Map<String, String> kept = Subjects.bounded(labels);
        return Event.of(
                "received." + Digests.of(repeatKey + time).substring(7, 39),
                time,
                cluster,
                new Subject(
                        about.apiVersion(),
                        about.kind(),
                        about.namespace(),
                        about.name(),
                        uid.isEmpty() ? about.toString() : uid,
                        kept,
                        Map.of(),
                        !kept.equals(labels)),
                null,
                payload);
    }
}
