package io.millrace.reconciler.peers;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The change that a unit has yet to carry out in full, kept in its status from the first failure, block or held prune.
 * It is a stored format: fields may be added, and none may change its meaning.
 *
 * @param causes the revisions that brought the change
 * @param since a unit that has broken after this time may have been broken by the change
 * @param settled the revision that the unit last carried out in full, if the change is a later one
 * @param brokenSince since when the unit has not applied; null if only its prune is left
 * @param brokenAt where its origins stood then
 */
public record Backlog(
        List<Lineage.Mark> causes,
        Instant opened,
        Instant since,
        List<Lineage.Mark> settled,
        @Nullable Instant brokenSince,
        List<Lineage.Mark> brokenAt) {
    public static final String CONDITION = "millrace.io/Backlog";

    /** A change by hand has no revision of its own, and may belong with one that was made up to this long before. */
    private static final Duration HORIZON = Duration.ofHours(1);

    public static Optional<Backlog> stored(Unit unit) {
        return Conditions.read(unit, CONDITION, Backlog.class);
    }

    /** The stored backlog, or the one that begins with the unit's next run. */
    public static Backlog of(Unit unit, Peers peers, Instant now) {
        return stored(unit).orElseGet(() -> begin(unit, peers, now));
    }

    /** The same, with the causes of the unit's next run too. */
    public Backlog widened(Unit unit, Peers peers, Instant now) {
        return new Backlog(
                Stream.concat(causes.stream(), begin(unit, peers, now).causes.stream())
                        .distinct()
                        .toList(),
                opened,
                since,
                settled,
                brokenSince,
                brokenAt);
    }

    public Backlog broken(Unit unit, Peers peers, Instant now) {
        return brokenSince != null
                ? this
                : new Backlog(
                        causes,
                        opened,
                        since,
                        settled,
                        now.truncatedTo(ChronoUnit.MILLIS),
                        new Lineage(peers).marks(unit));
    }

    public Backlog applied() {
        return new Backlog(causes, opened, since, settled, null, List.of());
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return edit.put(CONDITION, "True", "Recorded", Json.write(this));
    }

    /** Whether this change may be what broke a unit at that time and those revisions. */
    public boolean explains(Instant time, List<Lineage.Mark> marks) {
        boolean sameRevision = marks.stream().anyMatch(causes::contains) && time.isAfter(opened.minus(HORIZON));
        // An artifact's time is in whole seconds.
        return sameRevision || (marks.stream().noneMatch(settled::contains) && !time.isBefore(since.plusSeconds(1)));
    }

    private static Backlog begin(Unit unit, Peers peers, Instant time) {
        Instant now = time.truncatedTo(ChronoUnit.MILLIS);
        Lineage lineage = new Lineage(peers);
        UnitLedger.Attempt last = UnitLedger.of(unit).run();
        boolean moved = !last.sources().isEmpty()
                && !last.sources().equals(Lineage.revisions(unit, peers.source(unit.sourceKey())));
        List<Unit> line = lineage.line(unit);
        boolean byParent = line.size() > 1 && (last.generation() != unit.generation() || unit.isMarkedForDeletion());
        List<Source> causes = line.subList(byParent && !moved ? 1 : 0, byParent ? line.size() : 1).stream()
                .flatMap(each -> lineage.origins(each).stream())
                .toList();
        List<Lineage.Mark> marks =
                causes.stream().map(Lineage.Mark::of).distinct().toList();
        if (moved && !unit.sourceKey().kind().equals("HelmChart")) {
            return new Backlog(
                    marks,
                    now,
                    last.started(),
                    last.sources().stream()
                            .map(source -> new Lineage.Mark(source.key(), source.revision()))
                            .toList(),
                    null,
                    List.of());
        }
        Instant arrived = causes.stream()
                .flatMap(source -> source.artifact().stream())
                .flatMap(artifact -> artifact.updated().stream())
                .filter(now.minus(HORIZON)::isBefore)
                .max(Comparator.naturalOrder())
                .orElse(now.minus(HORIZON));
        return new Backlog(marks, now, arrived, List.of(), null, List.of());
    }
}
