package io.millrace.reconciler.run;

import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.millrace.events.Blocker;
import io.millrace.events.RunBlocked;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Publisher;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.decide.Decisions;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.Statuses;
import io.millrace.reconciler.decide.Step;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records what happens to units of one kind, in their status and in the log. */
public final class Recorder<T extends Unit> {
    private static final Logger LOG = LoggerFactory.getLogger(Recorder.class);

    private final ResourceCache<T> units;
    private final Publisher publisher;
    private final String logId;
    private final Clock clock;

    public Recorder(ResourceCache<T> units, Publisher publisher, String logId, Clock clock) {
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

    public void block(T unit, Step.Block block) throws IOException, InterruptedException {
        Attempt attempt = Statuses.attempt(unit, "", List.of(), now());
        units.writeStatus(unit, Statuses.blocked(unit, attempt, block.message(), now()));
        RunBlocked blocked = new RunBlocked(
                Blocker.SOURCE,
                List.of(unit.sourceKey().toString()),
                unit.generation(),
                Result.ARTIFACT_FAILED,
                block.message());
        publish(List.of(event(unit, attempt.id(unit) + ".blocked", null, blocked)));
        LOG.info("Blocked: {}", block.message());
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

    RunEvents eventsOf(T unit, Attempt attempt) {
        return new RunEvents(unit, attempt, publisher.cluster(), clock);
    }

    ResourceCache<T> units() {
        return units;
    }

    String logId() {
        return logId;
    }

    void publish(List<Event> events) throws IOException, InterruptedException {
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
