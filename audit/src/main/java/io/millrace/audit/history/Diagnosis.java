package io.millrace.audit.history;

import static java.util.Objects.requireNonNull;

import io.millrace.events.Cause;
import io.millrace.schemas.Causes;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How a source or a unit is, why, and what to do about it.
 *
 * @param hold the hold or the rollback that is in force
 * @param decisions who let its last change through
 * @param waitsFor the subjects that it waits for in turn. The cause and the next steps are those of the last
 * @param cause the last change
 * @param wasHealthy whether that change had passed its health check before this state began
 * @param brokenBy the change under which it began to fail, if that is an earlier one
 * @param holdsBack the units that wait for it, directly or not, and for a source all that use it
 */
public record Diagnosis(
        String subject,
        UnitHealth health,
        boolean suspended,
        boolean deleting,
        @Nullable Decided hold,
        List<Decided> decisions,
        String reason,
        String message,
        Instant since,
        @Nullable String revision,
        List<String> waitsFor,
        @Nullable Cause cause,
        boolean wasHealthy,
        @Nullable Instant failingSince,
        @Nullable Cause brokenBy,
        List<String> holdsBack,
        List<NextSteps.Step> next) {

    /** The holds that no passing of time ends. */
    private static final Set<String> NEED_A_PERSON = Set.of("ApprovalNeeded", "InvalidGate", "Pinned", "RolledBack");

    /** Empty if there is no such subject. */
    public static Optional<Diagnosis> of(Fleet fleet, String subject) {
        return fleet.unit(subject)
                .map(unit -> of(fleet, unit))
                .or(() -> fleet.source(subject).map(source -> of(fleet, source)));
    }

    /** The subjects that need a person. One that only waits for such a subject is among what that holds back. */
    public static List<Diagnosis> problems(Fleet fleet) {
        return Stream.concat(
                        fleet.sources().stream()
                                .filter(source -> source.health() == UnitHealth.FAILED)
                                .map(source -> of(fleet, source)),
                        fleet.units().stream()
                                .filter(unit -> isProblem(fleet, unit))
                                .map(unit -> of(fleet, unit))
                                .sorted(Comparator.comparing(
                                        found -> !found.waitsFor().isEmpty())))
                .toList();
    }

    Diagnosis causedBy(Cause known) {
        return new Diagnosis(
                subject,
                health,
                suspended,
                deleting,
                hold,
                decisions,
                reason,
                message,
                since,
                revision,
                waitsFor,
                known,
                wasHealthy,
                failingSince,
                brokenBy,
                holdsBack,
                next);
    }

    /** Of the units in a dependency cycle, the one that changed last. Empty if this one is in none. */
    private static Optional<UnitState> closerOfCycle(Fleet fleet, UnitState unit) {
        return !NextSteps.isInCycle(unit)
                ? Optional.empty()
                : Stream.concat(Stream.of(unit), unit.waitsFor().stream().flatMap(other -> fleet.unit(other).stream()))
                        .filter(NextSteps::isInCycle)
                        .max(Comparator.comparing((UnitState member) -> member.cause() == null
                                        ? Instant.MIN
                                        : member.cause().getTime())
                                .thenComparing(UnitState::subject));
    }

    private static boolean isProblem(Fleet fleet, UnitState unit) {
        if (closerOfCycle(fleet, unit).filter(closer -> !closer.equals(unit)).isPresent()) {
            return false;
        }
        return unit.health().isFailure()
                || (unit.hold() != null && NEED_A_PERSON.contains(unit.hold().reason()))
                || (unit.health() == UnitHealth.PROGRESSING && unit.message().contains(" cannot start: "))
                || (unit.health() == UnitHealth.BLOCKED
                        && (!unit.reason().equals("DependencyNotReady")
                                || unit.waitsFor().stream()
                                        .anyMatch(other -> !fleet.exists(other) || fleet.isSuspended(other))));
    }

    private static Diagnosis of(Fleet fleet, SourceState source) {
        boolean stopped = source.health() == UnitHealth.FAILED || source.suspended();
        return new Diagnosis(
                source.subject(),
                source.health(),
                source.suspended(),
                false,
                null,
                List.of(),
                source.reason(),
                source.message(),
                source.since(),
                source.revision(),
                List.of(),
                source.cause(),
                false,
                null,
                null,
                stopped ? fleet.behind(source.subject()) : List.of(),
                NextSteps.of(source));
    }

    private static Diagnosis of(Fleet fleet, UnitState unit) {
        List<String> chain = fleet.chainFrom(unit.subject());
        // What does not exist, or is merely behind, has no change of its own to answer for.
        UnitState last = chain.stream()
                .flatMap(other -> fleet.unit(other).stream())
                .filter(other -> other.health() != UnitHealth.READY)
                .reduce(unit, (above, below) -> below);
        UnitState root = closerOfCycle(fleet, last).orElse(last);
        UnitFold fold = fleet.fold(root.subject()).flatMap(SubjectFold::unit).orElseThrow();
        Optional<String> end =
                chain.stream().reduce((above, below) -> below).filter(below -> !below.equals(last.subject()));
        Optional<SourceState> source = end.flatMap(fleet::source);
        Cause cause = source.filter(found -> found.health() == UnitHealth.FAILED)
                .map(SourceState::cause)
                .or(() -> Causes.merge(fleet.failuresBelow(unit).stream()
                        .map(UnitState::cause)
                        .filter(Objects::nonNull)
                        .toList()))
                .orElse(root.cause());
        Cause own = fold.rollouts.cause();
        boolean wasHealthy = root.health() != UnitHealth.READY
                && cause != null
                && cause.equals(own)
                && requireNonNull(fold.rollouts.current).ready != null;
        List<NextSteps.Step> next = end.isPresent() && !unit.suspended()
                ? source.map(NextSteps::of).orElseGet(() -> NextSteps.forAwaited(end.get(), fleet.exists(end.get())))
                : NextSteps.of(unit.suspended() ? unit : root, fold.holdbacks, wasHealthy);
        next = Stream.concat(NextSteps.forHold(unit).stream(), next.stream()).toList();
        return new Diagnosis(
                unit.subject(),
                unit.health(),
                unit.suspended(),
                unit.deleting(),
                unit.hold(),
                unit.decisions(),
                unit.reason(),
                unit.message(),
                unit.since(),
                unit.attempted(),
                chain,
                cause,
                wasHealthy,
                fold.failingSince,
                Objects.equals(fold.brokenBy, own) ? null : fold.brokenBy,
                unit.health() == UnitHealth.READY && !unit.suspended() ? List.of() : fleet.behind(unit.subject()),
                next);
    }
}
