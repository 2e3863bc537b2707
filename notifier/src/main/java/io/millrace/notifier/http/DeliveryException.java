package io.millrace.notifier.http;

import java.io.IOException;

/** An attempt ended before the Provider could answer it. */
public final class DeliveryException extends IOException {
    private static final long serialVersionUID = 1L;

    private final transient DeliveryResult answer;

    public DeliveryException(DeliveryResult answer) {
        super(answer.text());
        this.answer = answer;
    }

    /** A fault that may pass or be mended, so the delivery is kept. */
    public DeliveryException(String why) {
        this(new DeliveryResult.Retryable(why));
    }

    public DeliveryResult answer() {
        return answer;
    }
}
