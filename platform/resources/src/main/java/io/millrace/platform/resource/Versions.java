package io.millrace.platform.resource;

import io.millrace.platform.text.Json;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The version of a unit that the gates last let through, and the healthy ones before it.
 *
 * <p>It is a stored format: fields may be added, and none may change its meaning.
 *
 * @param admissions how many versions have been let through, so that no approval serves twice
 * @param kept the newest is first
 * @param streak null unless the unit has been healthy since its last failure
 * @param back null unless the unit has been rolled back
 */
public record Versions(
        long admissions,
        List<UnitVersion> kept,
        @Nullable Streak streak,
        @Nullable Back back) {
    public static final String CONDITION = "millrace.io/Versions";
    public static final Versions NONE = new Versions(0, List.of(), null, null);
    private static final int MAX_KEPT = 5;

    /** The unit has not failed since {@code since}. It was last healthy at {@code revision}, and first so at {@code reached}. */
    public record Streak(Instant since, String revision, Instant reached) {}

    /**
     * Why a unit is at an earlier version.
     *
     * @param pin the UID of the Pin; empty if a failed health check took it back
     * @param from names the version and the spec that it left
     */
    public record Back(String pin, String from) {}

    public Versions {
        kept = Specs.orEmpty(kept);
    }

    public static Versions of(Managed unit) {
        return Conditions.read(unit, CONDITION, Versions.class).orElse(NONE);
    }

    public Optional<UnitVersion> admitted() {
        return kept.stream().findFirst();
    }

    /** The versions that a rollback can go to. The newest is first. */
    public List<UnitVersion> earlier() {
        return kept.stream().skip(1).toList();
    }

    public Optional<UnitVersion> find(String id) {
        return kept.stream().filter(version -> version.id().equals(id)).findFirst();
    }

    /** With this as the admitted version. One that was never healthy is nothing to go back to, and is dropped. */
    public Versions admitting(UnitVersion version) {
        boolean same = admitted().filter(last -> last.id().equals(version.id())).isPresent();
        return new Versions(
                same ? admissions : admissions + 1,
                Stream.concat(
                                Stream.of(version),
                                kept.stream()
                                        .filter(old ->
                                                old.healthy() && !old.id().equals(version.id())))
                        .limit(MAX_KEPT)
                        .toList(),
                streak,
                back);
    }

    /** With the admitted version in another state, or under another name. A release that has begun anew has no earlier ones. */
    public Versions amending(UnitVersion version) {
        Stream<UnitVersion> left = earlier().stream()
                .filter(old -> !old.id().equals(version.id())
                        && (version.release() == 0 || old.release() < version.release()));
        return new Versions(admissions, Stream.concat(Stream.of(version), left).toList(), streak, back);
    }

    /** With an earlier version as the admitted one. Those after it are left behind, so that the next rollback goes further. */
    public Versions returningTo(UnitVersion version, @Nullable Back why) {

        return new Versions(
                admissions + 1,
                kept.stream().dropWhile(old -> !old.id().equals(version.id())).toList(),
                null,
                why);
    }

    public Versions being(@Nullable Back why) {
        return new Versions(admissions, kept, streak, why);
    }

    /** After the admitted version's run has come to this phase. */
    public Versions after(UnitLedger.Phase phase, Instant now) {
        UnitVersion admitted = admitted().orElse(null);
        if (admitted == null) {
            return this;
        }
        if (phase == UnitLedger.Phase.READY) {
            Instant time = now.truncatedTo(ChronoUnit.MILLIS);
            Streak next = streak != null && streak.revision().equals(admitted.revision())
                    ? streak
                    : new Streak(streak == null ? time : streak.since(), admitted.revision(), time);
            return new Versions(admissions, kept, next, back).amending(admitted.proven());
        }
        return List.of(UnitLedger.Phase.UNHEALTHY, UnitLedger.Phase.DEGRADED, UnitLedger.Phase.FAILED)
                        .contains(phase)
                ? new Versions(admissions, kept, null, back)
                : this;
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return equals(NONE) ? edit : edit.put(CONDITION, "True", "Recorded", Json.write(this));
    }
}
