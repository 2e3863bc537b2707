package io.millrace.reconciler.run;

import static java.util.Objects.requireNonNull;

import io.millrace.events.ObjectChanged;
import io.millrace.events.PlannedWrite;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.reconciler.decide.Hold;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.decide.Statuses;
import io.millrace.reconciler.decide.Step;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Scope;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The record of one run of a kind that makes its own writes and words its own status. */
public final class OpenRun<T extends Unit> {
    private static final Logger LOG = LoggerFactory.getLogger(OpenRun.class);

    private final Workshop shop;
    private final Recorder<T> recorder;
    private final T unit;
    private final Step.Run step;
    private final Duration queued;
    private final Attempt attempt;
    private final RunEvents events;
    private final Journal journal;
    private final PruneCheck<T> check;
    private @Nullable Claim<T> claim;

    public OpenRun(Workshop shop, Recorder<T> recorder, T unit, Step.Run step, Duration queued, Mask mask) {
        this.shop = shop;
        this.recorder = recorder;
        this.unit = unit;
        this.step = step;
        this.queued = queued;
        this.attempt = Statuses.attempt(unit, step.trigger().word(), step.sources(), recorder.now());
        this.events = recorder.eventsOf(unit, attempt);
        this.journal = new Journal(
                recorder, events, new ObjectRecords(events.runId(), mask, shop.digestKey()), new Trial(unit));
        this.check = new PruneCheck<>(shop, recorder, unit);
    }

    public Attempt attempt() {
        return attempt;
    }

    public String logId() {
        return recorder.logId();
    }

    /** Whether the log has heard of the objects in the unit's inventory. */
    public boolean baselined() {
        return UnitLedger.of(unit).log().equals(logId());
    }

    public boolean claimed() {
        return claim != null;
    }

    /** Claims the unit with {@code objects} in its inventory, and returns once Kafka has the start of the run. */
    public void start(List<ObjectId> objects, List<PlannedWrite> planned, UnaryOperator<StatusEdit> status)
            throws IOException, InterruptedException {
        claim = new Claim<>(
                recorder,
                unit,
                attempt,
                status.apply(Statuses.claimed(unit, attempt, objects, List.of(), false, recorder.now())));
        recorder.publish(events.started(
                step.causedBy(),
                queued,
                unit.unsupported().isPresent() ? "" : shop.identities().describe(unit),
                planned));
    }

    /** Asks the API server whether the run may go on: false if the spec has changed. */
    public boolean holds() throws IOException, InterruptedException {
        return requireNonNull(claim).holds();
    }

    public ObjectRecords records() {
        return journal.records();
    }

    public void publish(List<ObjectChanged> changes) throws IOException, InterruptedException {
        journal.publish(changes);
    }

    /** Tells of something that does not fail the run. */
    public void warn(String reason, String message) throws IOException, InterruptedException {
        recorder.publish(List.of(events.warned(reason, message)));
        recorder.tell(unit, true, reason, message);
    }

    /** Starts the run and carries out a plan, unless that has nothing to write or to tell. */
    public Result carryOut(Plan plan, Scope scope) throws RunFailure, IOException, InterruptedException {
        Writer writer = new Writer(unit, plan, journal, true);
        if (writer.isIdle()) {
            return plan.done(false);
        }
        start(List.of(), writer.planned(), UnaryOperator.identity());
        return writer.write(requireNonNull(claim), () -> scope, error -> false);
    }

    /** Ends the run, after starting it if need be. {@code status} is given the unit as it then is. */
    public void finish(Result result, int unchanged, Function<T, StatusEdit> status)
            throws IOException, InterruptedException {
        if (claim == null) {
            start(List.of(), List.of(), UnaryOperator.identity());
        }
        Optional<String> held = check.warning(result);
        if (held.isPresent()) {
            warn(Hold.PRUNE_HELD, held.get());
        }
        recorder.publish(List.of(events.finished(result, unchanged, 0)));
        if (result instanceof Result.Held waits && !Statuses.shows(unit, attempt, result)) {
            recorder.publish(List.of(events.blocked(waits.hold().block())));
        }
        recorder.tellOfRun(unit, requireNonNull(claim).write(status), result, events);
        if (result instanceof Result.Failed failed) {
            LOG.warn("Run {} failed: {}: {}", events.runId(), failed.reason(), Texts.message(failed.message()));
        } else {
            LOG.info(
                    "Run {} ({}) has ended{}",
                    events.runId(),
                    attempt.trigger(),
                    attempt.revision().map(revision -> " at " + revision).orElse(""));
        }
    }

    public PruneCheck<T> check() {
        return check;
    }

    public Trial trial() {
        return journal.trial();
    }

    /** Adds what every kind keeps in status between its runs. */
    public StatusEdit noted(StatusEdit edit, Result result) {
        return trial().note(check.note(edit, result));
    }
}
