package io.millrace.notifier.decide;

import java.util.Map;

/** What is said of an event, in the terms of Flux's notifications. */
public record Notice(String severity, String reason, String message, Map<String, String> metadata) {
    static final String INFO = "info";
    static final String ERROR = "error";
}
