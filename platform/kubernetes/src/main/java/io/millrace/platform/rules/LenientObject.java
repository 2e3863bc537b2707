package io.millrace.platform.rules;

import io.millrace.platform.text.Json;
import java.time.Instant;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** An object as the rules read it. A field of the wrong type counts as absent. */
record LenientObject(JsonNode object) {

    String text(String pointer) {
        return Json.text(object, pointer);
    }

    long number(String pointer, long fallback) {
        return object.at(pointer).isIntegralNumber() ? object.at(pointer).asLong(fallback) : fallback;
    }

    Instant time(String pointer) {
        try {
            return Instant.parse(text(pointer));
        } catch (java.time.format.DateTimeParseException e) {
            return Instant.EPOCH;
        }
    }

    Optional<LenientObject> condition(String type) {
        return object.at("/status/conditions")
                .valueStream()
                .map(LenientObject::new)
                .filter(condition -> condition.text("/type").equals(type))
                .findFirst();
    }

    Optional<LenientObject> condition(String type, String status) {
        return condition(type).filter(condition -> condition.text("/status").equals(status));
    }

    /** In progress while a count in status is below what is wanted. */
    Optional<Health> lacks(String label, String count, long wanted) {
        long actual = number("/status/" + count, 0);
        return actual < wanted
                ? Optional.of(Health.inProgress(label + ": " + actual + "/" + wanted))
                : Optional.empty();
    }
}
