package io.millrace.notifier.http;

import java.time.Duration;

/** What came of one attempt. Its text holds no address and no credential. */
public sealed interface DeliveryResult {
    String text();

    /** The Provider has it. */
    record Accepted(String text) implements DeliveryResult {}

    /** Worth another attempt. The Provider has asked to be sent nothing at all for {@code pause}. */
    record Retryable(String text, Duration pause) implements DeliveryResult {
        public Retryable(String text) {
            this(text, Duration.ZERO);
        }
    }

    /** No attempt will succeed. */
    record Permanent(String reason, String text) implements DeliveryResult {
        public static final String REFUSED = "Refused";
        public static final String WITHDRAWN = "Withdrawn";
    }
}
