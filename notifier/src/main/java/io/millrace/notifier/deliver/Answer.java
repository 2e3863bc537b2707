package io.millrace.notifier.deliver;

/** What came of one attempt. Its text holds no address and no credential. */
sealed interface Answer {
    String text();

    /** The Provider has it. */
    record Accepted(String text) implements Answer {}

    /** Worth another attempt. */
    record Later(String text) implements Answer {}

    /** No attempt will succeed. */
    record Final(String reason, String text) implements Answer {}
}
