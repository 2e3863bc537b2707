package io.millrace.reconciler.unit;

import io.millrace.events.Cause;
import io.millrace.events.ChangeDecided;
import io.millrace.events.Decision;
import io.millrace.events.UnitWarned;
import io.millrace.platform.resource.Approval;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.GateSpec;
import io.millrace.platform.resource.HeldReasons;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.Pin;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.gate.GateRules;
import io.millrace.reconciler.gate.Obstacle;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Words the events that tell of holds, approvals and rollbacks. */
final class Notices {
    private static final int MAX_COMMENT = 1024;

    private Notices() {}

    /** {@code verified} says whether the API server vouches for the author of the first obstacle's gate. */
    static Course.Notice held(
            PendingChange.Proposal change,
            List<Obstacle> obstacles,
            String message,
            boolean verified,
            Optional<Cause> cause) {
        Optional<GateSpec> first =
                obstacles.get(0).gate().map(gate -> gate.resource().getSpec());
        List<GateRules> gates = obstacles.stream()
                .flatMap(obstacle -> obstacle.gate().stream())
                .distinct()
                .toList();
        ChangeDecided.Builder event = event(Decision.HELD, obstacles.get(0).reason(), message, change.revision())
                .setChange(change.change())
                .setGates(keys(gates))
                .setPerson(first.map(GateSpec::author).orElse(null))
                .setVerified(verified)
                .setComment(comment(first.map(GateSpec::reason).orElse(null)))
                .setCause(cause.orElse(null));
        return new Course.Notice(
                name(
                        "held",
                        change.change()
                                + obstacles.get(0).reason()
                                + obstacles.get(0).gate()),
                event.build(),
                false);
    }

    static Course.Notice approved(Approval approval, String revision, List<GateRules> gates, Optional<Cause> cause) {
        Approval.Spec spec = approval.getSpec();
        boolean override = Boolean.TRUE.equals(spec.override());
        String names = gates.stream().map(GateRules::name).collect(Collectors.joining(", "));
        String message = spec.approver()
                + (override ? " overrode " + (names.isEmpty() ? "the hold" : names) + " for" : " approved")
                + " the change " + spec.change() + (revision.isEmpty() ? "" : " at " + revision)
                + because(spec.reason());
        ChangeDecided.Builder event = event(
                        override ? Decision.OVERRIDDEN : Decision.APPROVED,
                        override ? "Overridden" : "Approved",
                        message,
                        revision)
                .setChange(spec.change())
                .setGates(keys(gates))
                .setPerson(spec.approver())
                .setVerified(true)
                .setComment(comment(spec.reason()))
                .setCause(cause.orElse(null));
        return new Course.Notice(name("approved", spec.change() + override + spec.approver()), event.build(), override);
    }

    static Course.Notice released(Unit unit) {
        return new Course.Notice(
                "released",
                event(Decision.RELEASED, "Released", "Nothing holds it any more", "")
                        .setChange(PendingChange.of(unit).proposals().stream()
                                .map(PendingChange.Proposal::change)
                                .findFirst()
                                .orElse(""))
                        .build(),
                false);
    }

    /** With no pin, a failed health check is behind it. */
    static Course.Notice rolledBack(
            Unit unit, UnitVersion target, Optional<Pin> pin, boolean verified, String message) {
        ChangeDecided.Builder event = event(
                        Decision.ROLLED_BACK,
                        pin.isPresent() ? HeldReasons.PINNED : HeldReasons.ROLLED_BACK,
                        message.replace("back to " + target.revision(), "back to " + target.title()),
                        target.revision())
                .setPerson(pin.map(found -> found.getSpec().author()).orElse(null))
                .setVerified(verified)
                .setComment(comment(pin.map(found -> found.getSpec().reason()).orElse(null)))
                .setCause(ChangeLedger.causeOf(unit).orElse(null));
        return new Course.Notice("rolled-back", event.build(), true);
    }

    static Course.Notice unpinned() {
        return new Course.Notice(
                "unpinned",
                event(Decision.UNPINNED, "Unpinned", "Its Pin is gone, so it follows its inputs again", "")
                        .build(),
                false);
    }

    static Course.Notice warning(String reason, String message) {
        return new Course.Notice(name("warned", message), new UnitWarned(reason, Texts.message(message)), false);
    }

    /** A person's reason, to end a sentence with. */
    static String because(@Nullable String reason) {
        String comment = comment(reason);
        return comment == null ? "" : " (" + comment + ")";
    }

    private static @Nullable String comment(@Nullable String reason) {
        return reason == null || reason.isBlank() ? null : Texts.cap(Texts.oneLine(reason), MAX_COMMENT);
    }

    private static ChangeDecided.Builder event(Decision decision, String reason, String message, String revision) {
        return ChangeDecided.newBuilder()
                .setDecision(decision)
                .setChange("")
                .setRevision(revision.isEmpty() ? null : revision)
                .setReason(reason)
                .setMessage(Texts.message(message));
    }

    private static List<String> keys(List<GateRules> gates) {
        return gates.stream().map(gate -> gate.key().toString()).toList();
    }

    private static String name(String kind, String subject) {
        return kind + "." + Digests.brief(subject);
    }
}
