package io.millrace.platform.cluster;

import java.io.IOException;

/** The API server refused a request, or did not answer it. */
public final class ApiException extends IOException {
    private static final long serialVersionUID = 1L;

    private final int status;

    /** {@code status} is the HTTP status, or 0 when there was no answer. */
    public ApiException(int status, String message) {
        super(message);
        this.status = status;
    }

    public int status() {
        return status;
    }

    /** Whether the same request may well succeed in a moment. An object that breaks its schema gets a 500 too. */
    public boolean passing() {
        return status == 0
                || (status == 403 && String.valueOf(getMessage()).contains("because it is being terminated"))
                || status == 409
                || status == 429
                || (status >= 500 && !String.valueOf(getMessage()).contains("typed patch object"));
    }

    /** Whether a write may have been carried out all the same. */
    public boolean leavesDoubt() {
        return status == 0 || (status >= 500 && passing());
    }

    /** Whether the object has changed, or gone, since it was read. */
    public boolean isStale() {
        return status == 409 || status == 404;
    }

    public boolean lacksKind() {
        return status == 404 && String.valueOf(getMessage()).startsWith("no matches for kind");
    }

    public boolean lacksNamespace() {
        return status == 404 && String.valueOf(getMessage()).startsWith("namespaces \"");
    }
}
