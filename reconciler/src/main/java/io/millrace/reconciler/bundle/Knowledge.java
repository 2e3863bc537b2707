package io.millrace.reconciler.bundle;

import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.bundle.decide.Ca;
import io.millrace.reconciler.bundle.decide.TargetForm;
import io.millrace.reconciler.drift.Applied;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import tools.jackson.databind.JsonNode;

/** What this instance knows of one Bundle. Losing it costs a read of each target, never correctness. */
final class Knowledge {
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
    /** Slows the corrections of a target that someone keeps changing. */
    final Applied corrections = new Applied();

    long announced;
    /** Whether {@link #targets} has been filled. */
    boolean surveyed;
    /** Whether this instance has recorded where the Bundle stands. */
    boolean settled;

    int failures;
    Instant next = Instant.EPOCH;

    private final AtomicBoolean hinted = new AtomicBoolean();
    private String version = "";

    Knowledge(String uid) {
        this.uid = uid;
    }

    void hint() {
        hinted.set(true);
    }

    boolean isDue(Bundle bundle, Instant now) {
        return hinted.get()
                || !now.isBefore(next)
                || !version.equals(bundle.getMetadata().getResourceVersion());
    }

    /** A run begins, and answers every hint so far. If it throws, it is due again. */
    void begin(Bundle bundle, Instant now) {
        hinted.set(false);
        // This ends the pauses that have run out.
        corrections.signals(now);
        version = bundle.getMetadata().getResourceVersion();
        next = Instant.EPOCH;
    }

    /** A failed run has left the Bundle as {@code after}. Its own status writes must not cut its backoff short. */
    void failed(Bundle before, Bundle after) {
        if (before.generation() == after.generation()
                && Objects.equals(
                        before.getMetadata().getAnnotations(),
                        after.getMetadata().getAnnotations())) {
            version = after.getMetadata().getResourceVersion();
        }
    }
}
