package io.millrace.healthchecker;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.healthchecker.HealthInspector.ObjectHealth;
import io.millrace.healthchecker.decide.HealthSnapshot;
import io.millrace.platform.cel.Expression;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ObjectVersion;
import io.millrace.platform.cluster.ObjectWatches;
import io.millrace.platform.fields.Unproven;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.rules.Health;
import io.millrace.platform.rules.HealthRules;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import java.math.BigInteger;
import java.time.Clock;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Watches each unit's workloads, so that a poll reads only those that have changed or are not healthy. */
final class WatchedWorkloads implements Workloads, AutoCloseable {
    /** The triggers of runs that look only at what has changed. Any other asks for all to be read. */
    private static final Set<String> PARTIAL = Set.of("revision", "drift");

    /** The last poll of a unit. {@code fullAt} is when every object was last read. */
    private record LastPoll(
            String uid, long run, long generation, Instant fullAt, Map<ObjectId, ObjectHealth> findings) {}

    private final Identities identities;
    private final Clock clock;
    private final ObjectWatches<SubjectKey> watches = new ObjectWatches<>(this::hint);
    private final Hints hints = new Hints();
    private final Map<SubjectKey, LastPoll> known = new ConcurrentHashMap<>();
    private volatile Consumer<SubjectKey> wake = key -> {};

    WatchedWorkloads(Identities identities, Clock clock) {
        this.identities = identities;
        this.clock = clock;
    }

    void onChange(Consumer<SubjectKey> listener) {
        wake = listener;
    }

    @Override
    public boolean hinted(SubjectKey unit) {
        return hints.any(
                unit,
                id -> Optional.ofNullable(known.get(unit))
                        .map(last -> last.findings().get(id))
                        .map(ObjectHealth::version)
                        .orElse(BigInteger.ZERO));
    }

    @Override
    public HealthSnapshot observe(Unit unit, boolean explain, boolean finishedInLog)
            throws ApiException, InterruptedException {
        Attempt run = UnitLedger.of(unit).run();
        Unproven unproven = Unproven.of(unit);
        List<ObjectId> named = unit.healthTargets(List.of());
        List<ObjectId> targets = unit.healthTargets(unit.inventory()).stream()
                .filter(target -> !run.skipped().contains(target.inventoryId())
                        || named.contains(target)
                        || unproven.covers(target))
                .distinct()
                .toList();
        LastPoll last = Optional.ofNullable(known.remove(unit.key()))
                .filter(old -> old.uid().equals(unit.uid()))
                .orElse(new LastPoll(unit.uid(), -1, -1, Instant.EPOCH, Map.of()));
        // The watch's hint of a run's own write may still be on its way. A new spec may judge the same object
        // otherwise.
        boolean follows = finishedInLog && last.generation() == run.generation() && PARTIAL.contains(run.trigger());
        boolean full = (last.run() != run.sequence() && run.phase() != UnitLedger.Phase.READY && !follows)
                || !clock.instant().isBefore(last.fullAt().plus(unit.interval()));
        Map<ObjectId, ObjectHealth> findings = new LinkedHashMap<>();
        boolean watched = true;
        try {
            if (targets.isEmpty()) {
                forget(unit.key()::equals);
                return snapshot(findings.values(), true);
            }
            if (!List.of("", identities.describe(unit)).contains(run.rendered().identity())) {
                throw new ApiException(
                        403,
                        "it was applied as " + run.rendered().identity()
                                + "; give the health-checker the reconciler's --default-service-account");
            }
            ObjectApi api = identities.as(unit);
            watches.follow(unit.key(), api, targets);
            Set<ObjectId> changed = hints.take(unit.key());
            // Should one of these have gone before the watch began, the reconciler's watch has seen it, and its event
            // is a hint.
            Set<ObjectId> made = hints.takeMade(unit.key(), run.id(unit));
            boolean trustsRun = finishedInLog
                    && run.phase() == UnitLedger.Phase.CHECKING
                    && unit.healthExpressions().isEmpty()
                    && !unit.suspended();
            HealthInspector inspector = new HealthInspector(api, unit, clock);
            for (ObjectId target : targets) {
                ObjectHealth old = last.findings().get(target);
                boolean covered = watches.covers(api, target);
                watched &= covered;
                ObjectHealth found;
                if (old != null && old.current() && covered && !full && !changed.contains(target)) {
                    found = old;
                } else if (old == null
                        && trustsRun
                        && covered
                        && made.contains(target)
                        && !changed.contains(target)
                        && !named.contains(target)) {
                    found = new ObjectHealth(target, Health.current("Resource is created"));
                } else {
                    found = inspector.at(target, explain);
                }
                findings.put(
                        target,
                        run.rendered().fleeting().contains(target.inventoryId())
                                ? TtlJobs.judge(found, old, run, api::eventsAbout)
                                : found);
            }
        } catch (ApiException | Expression.Failure e) {
            if (e instanceof ApiException refused && unit.kubeConfig().isEmpty() && refused.passing()) {
                throw refused;
            }
            // Another cluster that is out of reach is news, and runs into the timeout.
            hints.take(unit.key());
            targets.forEach(target -> findings.put(target, ObjectHealth.unknown(target, Texts.describe(e))));
        } finally {
            identities.release(unit.key());
        }
        known.put(
                unit.key(),
                new LastPoll(
                        unit.uid(),
                        run.sequence(),
                        run.generation(),
                        full ? clock.instant() : last.fullAt(),
                        findings));
        return snapshot(findings.values(), watched);
    }

    @Override
    public void forget(Predicate<SubjectKey> units) {
        watches.drop(units);
        identities.forget(units);
        known.keySet().removeIf(units);
        hints.forget(units);
    }

    private static HealthSnapshot snapshot(Collection<ObjectHealth> findings, boolean watched) {
        Map<ObjectId, String> intents = new HashMap<>();
        findings.forEach(found -> found.intent().ifPresent(intent -> intents.put(found.id(), intent)));
        return new HealthSnapshot(
                findings.size(),
                findings.stream()
                        .filter(found -> !found.current())
                        .map(ObjectHealth::holdback)
                        .toList(),
                intents,
                findings.stream().anyMatch(ObjectHealth::stuck),
                watched);
    }

    @Override
    public void written(SubjectKey unit, ObjectChanged change) {
        ObjectId id = ObjectId.of(change.getObject());
        watches.namesakes(unit, id).forEach(target -> hints.note(unit, target, Hints.ANY));
        if (change.getAction() == Action.CREATED && HealthRules.isInert(id)) {
            hints.made(unit, change.getRunId(), id);
        }
    }

    private void hint(SubjectKey unit, ObjectId id, Optional<ObjectVersion> sighting) {
        hints.note(unit, id, sighting.map(ObjectVersion::version).orElse(Hints.ANY));
        wake.accept(unit);
    }

    @Override
    public void close() {
        watches.close();
    }
}
