package io.millrace.sourcewatcher.fetch;

import io.millrace.sourcewatcher.decide.FailureReason;
import java.io.IOException;

/** A failure that knows its own reason. Any other exception takes that of the attempt's stage. */
public final class FetchException extends IOException {
    private static final long serialVersionUID = 1L;

    private final FailureReason reason;
    private final boolean retry;

    private FetchException(FailureReason reason, String message, boolean retry) {
        super(message);
        this.reason = reason;
        this.retry = retry;
    }

    public static FetchException retrying(FailureReason reason, String message) {
        return new FetchException(reason, message, true);
    }

    /** Only a change of the spec, or of an upstream source, can help. */
    public static FetchException stalling(FailureReason reason, String message) {
        return new FetchException(reason, message, false);
    }

    FailureReason reason() {
        return reason;
    }

    boolean retry() {
        return retry;
    }
}
