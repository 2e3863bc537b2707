package io.millrace.reconciler.unit;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.Map;

/** Writes Kubernetes Events. One that cannot be written is dropped. */
public interface EventRecorder {
    void record(HasMetadata resource, boolean warning, String reason, String message, Map<String, String> metadata);
}
