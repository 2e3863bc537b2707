package io.millrace.platform.work;

/** Work cannot go on for an ordinary reason, such as a write that lost a race. It is retried without a warning. */
public class NotYetException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public NotYetException(String message) {
        super(message);
    }
}
