package io.millrace.audit.history;

import io.millrace.events.Cause;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A source at one time.
 *
 * @param cause its newest commit, or while it fails, the change of its spec that came before that
 */
public record SourceState(
        String subject,
        UnitHealth health,
        String reason,
        String message,
        Instant since,
        boolean suspended,
        @Nullable String revision,
        @Nullable Cause cause) {}
