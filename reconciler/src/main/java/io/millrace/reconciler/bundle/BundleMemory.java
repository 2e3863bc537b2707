package io.millrace.reconciler.bundle;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.bundle.decide.Ca;
import io.millrace.reconciler.bundle.decide.TargetForm;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;

/** What this instance knows of one Bundle. Losing it costs a read of each target, never correctness. */
final class BundleMemory {
    /** A target that the log has heard of. {@code version} is the last at which it was seen to hold {@code form}. */
    record Target(String uid, String version, String form) {
        static Target of(JsonNode live, TargetForm form) {
            return new Target(
                    Json.text(live, "/metadata/uid"), Json.text(live, "/metadata/resourceVersion"), form.name());
        }
    }

    final String uid;
    final Map<ObjectId, Target> targets = new ConcurrentHashMap<>();
    /** The targets whose last write was refused. */
    final Set<ObjectId> refused = ConcurrentHashMap.newKeySet();
    /** By id: status holds no more than that. */
    final Map<String, Ca> certificates = new HashMap<>();

    /** Whether {@link #targets} has been filled. */
    boolean surveyed;

    BundleMemory(String uid) {
        this.uid = uid;
    }
}
