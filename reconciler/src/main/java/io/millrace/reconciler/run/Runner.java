package io.millrace.reconciler.run;

import io.millrace.events.PlannedWrite;
import io.millrace.platform.resource.Controls;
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
import io.millrace.reconciler.decide.Trigger;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Wanted;
import io.millrace.reconciler.render.Renders;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a unit through one run: render, plan, claim, record, write, and close. */
public final class Runner<T extends Unit> implements Runs<T> {
    private static final Logger LOG = LoggerFactory.getLogger(Runner.class);

    private final Workshop shop;
    private final Recorder<T> recorder;
    private final Renders<T> renders;

    public Runner(Workshop shop, Recorder<T> recorder, Renders<T> renders) {
        this.shop = shop;
        this.recorder = recorder;
        this.renders = renders;
    }

    @Override
    public Result run(T unit, Step.Run step, Duration queued) throws IOException, InterruptedException {
        shop.tracker().of(unit).begin();
        return new Run(unit, step, queued).perform();
    }

    @Override
    public void forget(Predicate<SubjectKey> units) {
        renders.forget(units);
    }

    private final class Run {
        private final T unit;
        private final Step.Run step;
        private final Duration queued;
        private final Mask mask = new Mask();
        private final Preparation<T> preparation;
        private final PruneCheck<T> check;
        private final Trial trial;
        private Attempt attempt;
        private RunEvents events;

        /** Whether the plan leaves no object with the values of an earlier render. */
        private boolean whole;

        Run(T unit, Step.Run step, Duration queued) {
            this.unit = unit;
            this.step = step;
            this.queued = queued;
            this.check = new PruneCheck<>(shop, recorder, unit);
            this.trial = new Trial(unit);
            this.preparation = new Preparation<>(shop, renders, unit, step, mask, check);
            this.attempt = Statuses.attempt(unit, step.trigger().word(), step.sources(), recorder.now());
            this.events = recorder.eventsOf(unit, attempt);
        }

        Result perform() throws IOException, InterruptedException {
            Optional<Plan> planned;
            try {
                planned = plan();
            } catch (RunFailure e) {
                return failEarly(e.result(mask::hide));
            }
            if (planned.isEmpty()) {
                return new Result.PutOff();
            }
            Plan plan = planned.get();
            whole = plan.hold().isEmpty()
                    && unit.ignoreRules().isEmpty()
                    && plan.wanted()
                            .allMatch(entry ->
                                    entry.state() == Wanted.State.SAME || entry.state() == Wanted.State.DIFFERS);
            Journal journal =
                    new Journal(recorder, events, new ObjectRecords(events.runId(), mask, shop.digestKey()), trial);
            plan.in(Wanted.State.SAME).forEach(entry -> trial.found(entry.live().orElseThrow()));
            trial.drop(plan.wanted()
                    .filter(entry -> Controls.ignored(entry.rendered()))
                    .map(Wanted::id)
                    .toList());
            plan.hold().map(Hold::objects).ifPresent(trial::drop);
            Writer writer =
                    new Writer(unit, plan, journal, UnitLedger.of(unit).log().equals(recorder.logId()));
            if (writer.isIdle() && (plan.done(false) instanceof Result.Done || isOldNews(plan.done(false)))) {
                return changeNothing(plan);
            }
            Claim<T> claim = new Claim<>(
                    recorder,
                    unit,
                    attempt,
                    preparation.notePrivateFields(
                            Statuses.claimed(
                                    unit,
                                    attempt,
                                    plan.inventory(),
                                    plan.endangered(unit),
                                    plan.writes(),
                                    recorder.now()),
                            false));
            recorder.publish(started(writer.planned()));
            Result result;
            try {
                result = writer.write(claim, preparation::scope, preparation::isHopeless);
            } catch (RunFailure e) {
                result = e.result(mask::hide);
            }
            T after = close(
                    claim,
                    plan,
                    result,
                    plan.cutShort().isPresent() ? UnitLedger.of(unit).log() : recorder.logId());
            if (result instanceof Result.Done done) {
                tidy(plan, done, UnitLedger.of(after).pending().strays(recorder.now()));
            }
            return result;
        }

        private Optional<Plan> plan() throws RunFailure, IOException, InterruptedException {
            try {
                return preparation.plan();
            } finally {
                attempt = attempt.of(preparation.rendered());
                events = recorder.eventsOf(unit, attempt);
            }
        }

        private boolean isOldNews(Result result) {
            return noted(new StatusEdit(unit, unit.generation(), recorder.now()), result)
                            .keepsMessages()
                    && Statuses.shows(unit, attempt, result)
                    && (step.trigger().routine()
                            || (step.trigger() == Trigger.DELETION && result instanceof Result.Held));
        }

        private StatusEdit noted(StatusEdit edit, Result result) {
            return preparation.notePrivateFields(
                    trial.note(check.note(edit, result)), whole && result instanceof Result.Done);
        }

        /** The events that end the run. */
        private List<Event> ending(Plan plan, Result result) {
            return Stream.concat(
                            check.warning(result).map(message -> events.warned(Hold.PRUNE_HELD, message)).stream(),
                            Stream.of(finished(plan, result)))
                    .toList();
        }

        /** A failure takes the claim too, so that a crash cannot leave status with a failure that the log lacks. */
        private Result failEarly(Result.Failed failure) throws IOException, InterruptedException {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (!isOldNews(failure)) {
                Claim<T> claim = new Claim<>(recorder, unit, attempt);
                recorder.publish(started(List.of()));
                close(claim, Plan.NOTHING, failure, UnitLedger.of(unit).log());
            }
            return failure;
        }

        /** One status write is enough. If a crash then loses the events, the next owner's first run says the same. */
        private Result changeNothing(Plan plan) throws IOException, InterruptedException {
            Result result = plan.done(false);
            if (!isOldNews(result)) {
                T after = recorder.units()
                        .writeStatus(
                                unit,
                                noted(
                                        Statuses.finished(
                                                unit,
                                                unit,
                                                attempt,
                                                result,
                                                List.of(),
                                                recorder.logId(),
                                                recorder.now()),
                                        result));
                recorder.publish(Stream.concat(started(List.of()).stream(), ending(plan, result).stream())
                        .toList());
                recorder.tellOfRun(unit, after, result, events);
            }
            return result;
        }

        private T close(Claim<T> claim, Plan plan, Result result, String logId)
                throws IOException, InterruptedException {
            List<Event> last = new ArrayList<>(ending(plan, result));
            if (result instanceof Result.Held held && !Statuses.shows(unit, attempt, result)) {
                last.add(events.blocked(held.hold().block()));
            }
            recorder.publish(last);
            String log = shop.tracker().of(unit).baseline(logId);
            T after = claim.write(current -> noted(
                    Statuses.finished(unit, current, attempt, result, events.deleted(), log, recorder.now()), result));
            recorder.tellOfRun(unit, after, result, events);
            if (result instanceof Result.Failed failed) {
                LOG.warn("Run {} failed: {}: {}", events.runId(), failed.reason(), Texts.message(failed.message()));
            } else {
                LOG.info(
                        "Run {} ({}) has ended{}",
                        events.runId(),
                        attempt.trigger(),
                        attempt.revision().map(revision -> " at " + revision).orElse(""));
            }
            return after;
        }

        private void tidy(Plan plan, Result.Done done, List<ObjectId> strays) throws IOException, InterruptedException {
            renders.applied(unit.key());
            if (!unit.isMarkedForDeletion()) {
                shop.tracker()
                        .follow(
                                unit,
                                Tracker.Purpose.OBJECTS,
                                preparation.scope().api(),
                                Stream.of(done.inventory(), done.skipped(), strays)
                                        .flatMap(List::stream)
                                        .toList());
            }
            // Another unit that renders such an object has been leaving it alone.
            plan.leaving()
                    .forEach(leaving -> shop.peers()
                            .alsoListing(unit, leaving.id())
                            .forEach(other -> shop.tracker().doubt(other.key(), leaving.id())));
            check.done();
        }

        private List<Event> started(List<PlannedWrite> planned) {
            return events.started(
                    step.causedBy(),
                    queued,
                    unit.unsupported().isPresent() ? "" : shop.identities().describe(unit),
                    planned);
        }

        private Event finished(Plan plan, Result result) {
            return events.finished(result, (int) plan.in(Wanted.State.SAME).count(), (int)
                    (plan.in(Wanted.State.SKIPPED).count()
                            + plan.in(Wanted.State.TOLERATED).count()));
        }
    }
}
