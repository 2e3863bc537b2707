package io.millrace.healthchecker.decide;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.events.Cause;
import io.millrace.events.State;
import io.millrace.events.SubjectStatus;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Change;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.platform.text.Texts;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Turns a resource's status into its record on the status topic. */
public final class SubjectStatuses {
    /** What is waited for reports its own failure. */
    private static final Set<String> ORDINARY_WAITS =
            Set.of(Conditions.DEPENDENCY_NOT_READY, "ArtifactFailed", "SourceNotReady");

    private SubjectStatuses() {}

    /**
     * The record, which is {@code published} if that still says all there is to say.
     *
     * @param cause of a unit's state; a source's status has its own
     */
    public static SubjectStatus of(
            Managed resource, Optional<SubjectStatus> published, Optional<Cause> cause, String cluster, Instant now) {
        SubjectStatus last = published
                .filter(status -> status.getSubject().getUid().equals(resource.uid()))
                .orElse(null);
        Optional<Condition> ready =
                resource.condition(resource instanceof Unit unit ? unit.readyCondition() : Conditions.READY);
        String reason = ready.map(Condition::getReason).orElse("");
        String message = Texts.message(ready.map(Condition::getMessage).orElse(""));
        State state = state(resource, ready.map(Condition::getStatus).orElse(""));
        if (phase(resource) == Phase.WAITING && state == State.PROGRESSING) {
            // A prune waits for other units. Ready says only that the run is not over.
            state = State.BLOCKED;
            reason = Conditions.DEPENDENCY_NOT_READY;
            message = progress(resource);
        }
        Optional<Condition> held = resource.condition(Conditions.HELD);
        // Under a gate or a pin, the state goes on speaking of what runs.
        if (held.filter(hold -> hold.getReason().equals("TakeoverHeld")).isPresent()
                && phase(resource) == Phase.BLOCKED
                && state == State.READY) {
            state = State.BLOCKED;
            reason = held.get().getReason();
            message = held.get().getMessage();
        }
        boolean bad = state == State.FAILED
                || state == State.DEGRADED
                || (state == State.BLOCKED && !ORDINARY_WAITS.contains(reason));
        Instant time = now.truncatedTo(ChronoUnit.MILLIS);
        SubjectStatus.Builder next = SubjectStatus.newBuilder()
                .setTime(time)
                .setCluster(cluster)
                .setSubject(resource.subject())
                .setSuspended(resource.suspended())
                .setHeld(held.map(Condition::getReason).orElse(null))
                .setHeldMessage(held.flatMap(hold -> hold.getMessage().lines().findFirst())
                        .map(Texts::message)
                        .orElse(null))
                .setRevision(revision(resource).orElse(null));
        if (last != null && stands(last, resource, state, bad)) {
            next.setState(last.getState())
                    .setFailing(last.getFailing())
                    .setReason(last.getReason())
                    .setMessage(last.getMessage())
                    .setSince(last.getSince())
                    .setCause(last.getCause());
        } else {
            next.setState(state)
                    .setFailing(bad || (last != null && last.getFailing() && state != State.READY))
                    .setReason(reason)
                    .setMessage(message)
                    .setSince(
                            last == null
                                    ? ready.map(Condition::getLastTransitionTime)
                                            .map(Instant::parse)
                                            .orElse(time)
                                    : last.getState() == state ? last.getSince() : time)
                    .setCause((resource instanceof Source source ? causeOf(source, bad) : cause).orElse(null));
        }
        SubjectStatus status = next.build();
        return last != null
                        && SubjectStatus.newBuilder(status)
                                .setTime(last.getTime())
                                .build()
                                .equals(last)
                ? last
                : status;
    }

    /** A failure goes on while the same inputs are tried again. A run that has only just been claimed has said nothing yet. */
    private static boolean stands(SubjectStatus last, Managed resource, State state, boolean bad) {
        if (!(resource instanceof Unit unit)) {
            return false;
        }
        if (bad) {
            return phase(unit) == Phase.OPEN && last.getState() != State.READY;
        }
        boolean heldAgain = (last.getReason().equals("PruneHeld")
                        && List.of(Phase.OPEN, Phase.WAITING).contains(phase(unit)))
                || (last.getState() == State.BLOCKED
                        && phase(unit) == Phase.OPEN
                        && last.getMessage().equals(progress(unit)));
        return (last.getState() == State.FAILED || last.getState() == State.DEGRADED || heldAgain)
                && state != State.READY
                && ChangeLedger.causeOf(unit)
                        .filter(change -> change.getTime().isAfter(last.getTime()))
                        .isEmpty();
    }

    private static Phase phase(Managed resource) {
        return resource instanceof Unit unit ? UnitLedger.of(unit).run().phase() : Phase.NONE;
    }

    private static String progress(Managed resource) {
        return Texts.message(resource.condition(Conditions.RECONCILING)
                .map(Condition::getMessage)
                .orElse(""));
    }

    private static State state(Managed resource, String ready) {
        Phase phase = phase(resource);
        return switch (ready) {
            case "" -> State.PENDING;
            case "True" -> State.READY;
            case "False" ->
                phase == Phase.BLOCKED || phase == Phase.HELD
                        ? State.BLOCKED
                        : phase == Phase.DEGRADED ? State.DEGRADED : State.FAILED;
            default -> State.PROGRESSING;
        };
    }

    private static Optional<String> revision(Managed resource) {
        return resource instanceof Source source
                ? source.artifact().map(Artifact::revision)
                : UnitLedger.of((Unit) resource)
                        .admittedInputs()
                        .flatMap(inputs -> inputs.sources().stream().findFirst())
                        .map(UnitLedger.Revision::revision);
    }

    private static Optional<Cause> causeOf(Source source, boolean failed) {
        SourceLedger ledger = SourceLedger.of(source);
        return Optional.ofNullable(failed ? ledger.blamed() : ledger.newest()).map(Change::toCause);
    }
}
