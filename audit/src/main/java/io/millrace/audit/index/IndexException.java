package io.millrace.audit.index;

import java.io.IOException;

/** The index cannot be read or written. The log itself is not at fault. */
public final class IndexException extends IOException {
    private static final long serialVersionUID = 1L;

    IndexException(Exception cause) {
        super(cause);
    }
}
