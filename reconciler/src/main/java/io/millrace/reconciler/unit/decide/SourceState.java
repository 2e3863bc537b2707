package io.millrace.reconciler.unit.decide;

import io.millrace.reconciler.plan.Ruling;
import java.time.Instant;

/** How a source that a unit describes in its own spec stands to that spec. */
public sealed interface SourceState {
    SourceState CURRENT = new Current();

    /** Its artifact, if it has one, is the one to use. */
    record Current() implements SourceState {}

    /** It must be written. */
    record Outdated() implements SourceState {}

    /** It has been written and the cache has yet to show that, or it may not be written yet. */
    record Pending(Instant retryAt) implements SourceState {}

    /** It has yet to take up its spec. Unless it has {@code failed} to, that matters only once a run is due. */
    record Behind(Ruling.Block block, boolean failed) implements SourceState {}
}
