package io.millrace.platform.service;

/** A mistake in the setup that waiting will not mend. The program prints the message and exits. */
public final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public Refusal(String message) {
        super(message);
    }
}
