package io.millrace.platform.resource;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.millrace.events.Subject;
import io.millrace.schemas.SubjectKey;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Builds the subject of an event, with its maps bounded. */
public final class Subjects {
    private static final String EVENT_METADATA = "event.toolkit.fluxcd.io/";
    private static final int MAX_MAP_BYTES = 4096;

    private Subjects() {}

    static Subject of(Managed resource) {
        SubjectKey key = resource.key();
        ObjectMeta metadata = resource.getMetadata();
        Map<String, String> labels = under("", metadata.getLabels());
        Map<String, String> annotations = under(EVENT_METADATA, metadata.getAnnotations());
        Map<String, String> keptLabels = bounded(labels);
        Map<String, String> keptAnnotations = bounded(annotations);
        return new Subject(
                resource.getApiVersion(),
                key.kind(),
                key.namespace(),
                key.name(),
                resource.uid(),
                keptLabels,
                keptAnnotations,
                !keptLabels.equals(labels) || !keptAnnotations.equals(annotations));
    }

    private static Map<String, String> under(String prefix, @Nullable Map<String, String> entries) {
        Map<String, String> found = new TreeMap<>();
        Specs.orEmpty(entries).forEach((name, value) -> {
            if (name.startsWith(prefix)) {
                found.put(name.substring(prefix.length()), value);
            }
        });
        return found;
    }

    /** As many of the entries as fit in an event. */
    public static Map<String, String> bounded(Map<String, String> entries) {
        Map<String, String> kept = new TreeMap<>();
        int room = MAX_MAP_BYTES;
        for (Map.Entry<String, String> entry : entries.entrySet()) {
            int size = (entry.getKey() + entry.getValue()).getBytes(UTF_8).length;
            if (size <= room) {
                kept.put(entry.getKey(), entry.getValue());
                room -= size;
            }
        }
        return kept;
    }
}
