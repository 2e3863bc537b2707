package io.millrace.platform.resource;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.text.Json;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The resources that a service works on. It still reads the others, as dependencies and as sources. */
public final class WatchScope {
    public static final WatchScope ALL = new WatchScope("", "");

    private final String namespace;
    private final @Nullable Predicate<JsonNode> labels;

    /**
     * Either may be empty.
     *
     * @throws IllegalArgumentException if the selector cannot be read
     */
    public WatchScope(String namespace, String labelSelector) {
        this.namespace = namespace;
        this.labels = labelSelector.isBlank() ? null : LabelQuery.parse(labelSelector);
    }

    public boolean isOneNamespace() {
        return !namespace.isEmpty();
    }

    /** As in Flux, the selector is for sources and units alone. A Bundle is not Flux's, and is always covered. */
    public boolean covers(HasMetadata resource) {
        if (resource instanceof Bundle) {
            return true;
        }
        return (namespace.isEmpty() || namespace.equals(resource.getMetadata().getNamespace()))
                && (labels == null
                        || !(resource instanceof Unit || resource instanceof Polled)
                        || labels.test(
                                Json.tree(Specs.orEmpty(resource.getMetadata().getLabels()))));
    }
}
