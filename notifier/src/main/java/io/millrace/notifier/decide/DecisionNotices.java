package io.millrace.notifier.decide;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.ChangeDecided;
import io.millrace.schemas.ChangeDecisions;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Words a hold, an approval, an override or a rollback. Flux has no such events. */
final class DecisionNotices {
    private DecisionNotices() {}

    static Notice of(ChangeDecided decided) {
        Map<String, String> metadata = new TreeMap<>();
        metadata.put("revision", requireNonNullElse(decided.getRevision(), ""));
        metadata.put("change", decided.getChange());
        metadata.put("gates", String.join(", ", decided.getGates()));
        metadata.put("person", ChangeDecisions.person(decided).orElse(""));
        metadata.put("comment", requireNonNullElse(decided.getComment(), ""));
        Optional.ofNullable(decided.getCause()).ifPresent(cause -> metadata.putAll(Notices.metadata(cause)));
        metadata.values().removeIf(String::isEmpty);
        return new Notice(
                ChangeDecisions.isAlarming(decided) ? Notice.ERROR : Notice.INFO,
                reason(decided),
                message(decided),
                metadata);
    }

    private static String reason(ChangeDecided decided) {
        return switch (decided.getDecision()) {
            case APPROVED -> "ChangeApproved";
            case OVERRIDDEN -> "GateOverridden";
            case RELEASED -> "ChangeReleased";
            case UNPINNED -> "Unpinned";
            case HELD, ROLLED_BACK, UNKNOWN -> decided.getReason();
        };
    }

    /** An Alert's inclusion list sees only the message, so that names the person and the reason too. */
    private static String message(ChangeDecided decided) {
        String message = decided.getMessage();
        String person = decided.getPerson();
        String comment = decided.getComment();
        return message
                + (person == null || (decided.getVerified() && message.contains(person))
                        ? ""
                        : "\nBy: " + ChangeDecisions.person(decided).orElseThrow())
                + (comment == null || message.contains(comment) ? "" : "\nReason: " + comment);
    }
}
