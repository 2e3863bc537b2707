package io.millrace.reconciler.run;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.millrace.events.Blocker;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.platform.cluster.KubeEvents;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.fields.Unproven;
import io.millrace.platform.log.Publisher;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.text.Durations;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.decide.Backlog;
import io.millrace.reconciler.decide.Decisions;
import io.millrace.reconciler.decide.Hold;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.Statuses;
import io.millrace.reconciler.decide.Step;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records what happens to units of one kind, in their status, in the log and as Kubernetes Events. */
public final class Recorder<T extends Unit> {
    private static final Logger LOG = LoggerFactory.getLogger(Recorder.class);

    private final ResourceCache<T> units;
    private final Publisher publisher;
    private final KubeEvents kubeEvents;
    private final String logId;
    private final Clock clock;

    public Recorder(ResourceCache<T> units, Publisher publisher, KubeEvents kubeEvents, String logId, Clock clock) {
        this.kubeEvents = kubeEvents;
        this.units = units;
        this.publisher = publisher;
        this.logId = logId;
        this.clock = clock;
    }

    public Instant now() {
        return clock.instant();
    }

    /** The event's id comes from the generation, so it can be published before status knows of it. */
    public void announce(T unit, UnitChange change) throws IOException, InterruptedException {
        String manager = change == UnitChange.DELETED ? null : specManager(unit).orElse(null);
        publish(List.of(
                event(unit, Decisions.changeId(unit), null, new UnitChanged(change, unit.generation(), manager))));
        // Otherwise the run that follows writes the ledger.
        if (change != UnitChange.DELETED && (unit.suspended() || change == UnitChange.RESUMED)) {
            units.writeStatus(
                    unit,
                    new StatusEdit(unit, unit.generation(), now())
                            .ledger(UnitLedger.of(unit).seen(unit)));
        }
    }

    public void block(T unit, Step.Block block, Backlog backlog) throws IOException, InterruptedException {
        Attempt attempt = Statuses.attempt(unit, "", List.of(), now());
        T after = units.writeStatus(unit, backlog.writeTo(Statuses.blocked(unit, attempt, block, now())));
        publish(List.of(eventsOf(unit, attempt).blocked(block)));
        tell(
                after,
                block.blocker() == Blocker.SOURCE
                        ? block.reason().equals(Conditions.SOURCE_NOT_FOUND)
                        : !block.reason().equals("DependencyNotReady"),
                block.reason(),
                block.message());
        LOG.info("Blocked: {}", block.message());
    }

    public void judge(T unit, ReadinessChanged verdict, StatusEdit judged) throws IOException, InterruptedException {
        T after = units.writeStatus(
                unit, verdict.getState() == Readiness.READY ? judged.remove(Unproven.CONDITION) : judged);
        if (isReady(after)) {
            tellOfSuccess(after);
        } else if (verdict.getState() != Readiness.READY) {
            tell(after, true, Conditions.HEALTH_CHECK_FAILED, verdict.getMessage());
        }
    }

    /** A run that only moves the revision on gets no Event, so that a commit costs one write for each unit. */
    void tellOfRun(T before, T after, Result result, RunEvents events) {
        events.warnings().forEach(warning -> tell(after, true, "DriftDetected", warning));
        if (events.wrote()) {
            tell(after, false, Conditions.PROGRESSING, events.summary());
        }
        if (result instanceof Result.Failed failed) {
            tell(after, true, failed.reason(), failed.message());
        } else if (result instanceof Result.Held held && held.hold().needsApproval()) {
            tell(after, true, Hold.PRUNE_HELD, held.hold().message());
        } else if (isReady(after)
                && !after.isMarkedForDeletion()
                && (events.wrote() || !isReady(before) || before.openRequest().isPresent())) {
            tellOfSuccess(after);
        }
    }

    /** An approval is for one prune, and not for a later one that happens to be at the same revision. */
    void useUpApproval(T unit) throws IOException, InterruptedException {
        for (int tries = 0; tries < 5; tries++) {
            Optional<T> current = units.refresh(unit)
                    .filter(found -> Extensions.value(found, Extensions.APPROVE_PRUNE)
                            .equals(Extensions.value(unit, Extensions.APPROVE_PRUNE)));
            try {
                if (current.isPresent()) {
                    units.removeAnnotation(current.get(), Extensions.APPROVE_PRUNE);
                }
                return;
            } catch (NotYetException e) {
                LOG.debug("The unit changed as its approval was removed");
            }
        }
    }

    private void tellOfSuccess(T unit) {
        Optional<Condition> worded = unit.condition(Conditions.READY)
                .filter(ready -> !Conditions.RECONCILIATION_SUCCEEDED.equals(ready.getReason()));
        if (worded.isPresent()) {
            tell(unit, false, worded.get().getReason(), worded.get().getMessage());
            return;
        }
        tell(
                unit,
                false,
                Conditions.RECONCILIATION_SUCCEEDED,
                "Reconciliation finished in "
                        + Durations.format(
                                Duration.between(UnitLedger.of(unit).run().started(), now())) + ", next run in "
                        + Durations.format(unit.interval()));
    }

    void tell(T unit, boolean warning, String reason, String message) {
        kubeEvents.record(
                unit,
                warning,
                reason,
                message,
                UnitLedger.of(unit)
                        .run()
                        .revision()
                        .map(revision -> Map.of("revision", revision))
                        .orElse(Map.of()));
    }

    private static boolean isReady(Unit unit) {
        return unit.condition(Conditions.READY)
                .filter(ready -> "True".equals(ready.getStatus()))
                .isPresent();
    }

    /** Closes a run that a crash, a lost partition or an outage cut short. */
    public void closeInterrupted(T cached) throws IOException, InterruptedException {
        // The cache may lag behind the former owner's last write.
        T unit = units.refresh(cached).orElseThrow(() -> new NotYetException("the unit is gone"));
        Attempt attempt = UnitLedger.of(unit).run();
        if (attempt.phase() == UnitLedger.Phase.OPEN) {
            RunEvents events = new RunEvents(unit, attempt, publisher.cluster(), clock);
            publish(List.of(events.interrupted("The run was cut short. The next one records what is live.")));
            units.writeStatus(unit, Statuses.interrupted(unit, now()));
            LOG.warn("Closed run {} as interrupted", attempt.id(unit));
        }
    }

    public RunEvents eventsOf(T unit, Attempt attempt) {
        return new RunEvents(unit, attempt, publisher.cluster(), clock);
    }

    ResourceCache<T> units() {
        return units;
    }

    public String logId() {
        return logId;
    }

    public void publish(List<Event> events) throws IOException, InterruptedException {
        publisher.publish(events);
    }

    private Event event(T unit, String id, @Nullable String causedBy, SpecificRecord payload) {
        return Event.of(id, now(), publisher.cluster(), unit.subject(), causedBy, payload);
    }

    private static Optional<String> specManager(Unit unit) {
        return unit.getMetadata().getManagedFields().stream()
                .filter(entry -> entry.getFieldsV1() != null
                        && entry.getFieldsV1().getAdditionalProperties().containsKey("f:spec"))
                // Times are in seconds. Of two managers in one second, the later in the list is the likelier.
                .reduce((earlier, later) ->
                        String.valueOf(earlier.getTime()).compareTo(String.valueOf(later.getTime())) > 0
                                ? earlier
                                : later)
                .map(ManagedFieldsEntry::getManager);
    }
}
