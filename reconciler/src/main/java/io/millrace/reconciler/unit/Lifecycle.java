package io.millrace.reconciler.unit;

import io.millrace.events.PruneApproved;
import io.millrace.platform.cel.Expression;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.rules.CustomRules;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.cause.Attribution;
import io.millrace.reconciler.cause.Attributor;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.gate.Gate;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.plan.Trigger;
import io.millrace.reconciler.unit.decide.Statuses;
import io.millrace.reconciler.unit.decide.Step;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a unit of any kind through one run: plan, gates, claim, record, write, and close. Nothing else claims or closes one. */
record Lifecycle<T extends Unit>(
        ResourceCache<T> units,
        Recorder<T> recorder,
        RunLog log,
        UnitEvents kubeEvents,
        Gate gates,
        Identities identities,
        ObjectApi home,
        Tracker tracker,
        Peers peers,
        Attributor attributor,
        Steering.Parts steering,
        Optional<String> digestKey,
        Clock clock) {
    private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);

    /** How a run ended, and when its inputs change by the passing of time alone. */
    record Ending(Result result, Optional<Instant> expiry) {}

    /** {@code editor} is the field manager that last wrote the spec. */
    Ending run(T unit, Step.Run step, Optional<String> editor, Duration queued, Driver<T> driver)
            throws IOException, InterruptedException {
        tracker.of(unit).begin();
        Attempt attempt = Statuses.attempt(unit, step.trigger().word(), step.sources(), clock.instant());
        Course course = new Course(unit);
        try (Drafts<T> drafts =
                new Drafts<>(unit, step, driver, UnitLedger.of(unit).log().equals(log.id()))) {
            Result result;
            try {
                result = new Steps(unit, editor, queued, attempt, drafts, course).perform();
            } catch (ApiException e) {
                // A run that has its claim is closed as interrupted first, and the next one comes here.
                if (!StatusSize.isRefusal(e)
                        || units.get(unit.key())
                                .filter(now -> now.ledger().equals(unit.ledger()))
                                .isEmpty()) {
                    throw e;
                }
                result = new Steps(unit, editor, queued, attempt, drafts, new Course(unit))
                        .fail(StatusSize.failure(unit, Texts.describe(e)));
            }
            steering.store()
                    .tidy(
                            unit,
                            units.get(unit.key())
                                    .filter(after -> after.uid().equals(unit.uid()))
                                    .orElse(unit));
            return new Ending(
                    result,
                    Stream.concat(drafts.run().expiry().stream(), course.until().stream())
                            .min(Comparator.naturalOrder()));
        }
    }

    private final class Steps {
        private final T unit;
        private final Optional<String> editor;
        private final Duration queued;
        private final Attempt begun;
        private final Drafts<T> drafts;
        private final Course course;
        private final Admission<T> admission;
        private final Mask mask;
        private final Overtaking overtaking;

        Steps(T unit, Optional<String> editor, Duration queued, Attempt begun, Drafts<T> drafts, Course course) {
            this.unit = unit;
            this.editor = editor;
            this.queued = queued;
            this.begun = begun;
            this.drafts = drafts;
            this.course = course;
            this.admission = new Admission<>(unit, gates, recorder, tracker.of(unit), peers, clock);
            this.mask = drafts.mask();
            this.overtaking = new Overtaking(unit, drafts, tracker.of(unit), gates, steering);
        }

        Result perform() throws IOException, InterruptedException {
            Plan plan;
            try {
                checkSpec();
                boolean ending = new Deletions(identities, home, peers, clock).namespaceIsEnding(unit);
                Choice choice = new Steering<>(unit, drafts, course, steering)
                        .choose(begun, ending, () -> attribution(true, Optional.empty()));
                if (!(choice instanceof Choice.Go go)) {
                    return choice instanceof Choice.Park ? park() : new Result.PutOff();
                }
                plan = go.plan();
                if (hasLostADependency(plan)) {
                    return new Result.PutOff();
                }
                StatusSize.check(unit, plan.inventory());
                Ruling ruling = admission
                        .ask(
                                plan,
                                drafts.step().sources(),
                                ending,
                                from -> drafts.artifact()
                                        .filter(offered -> attributor.leftAlone(
                                                unit,
                                                from,
                                                offered,
                                                drafts.run().reads()))
                                        .isPresent())
                        .orElse(null);
                if (ruling instanceof Hold hold) {
                    plan = drafts.run().hold(hold);
                } else if (ruling != null) {
                    return stop(ruling);
                }
            } catch (RunFailure e) {
                // A program that was ended with this thread has not failed.
                if (Thread.interrupted()) {
                    throw new InterruptedException();
                }
                recorder.tell(unit, course);
                return fail(e);
            }
            course.pass();
            recorder.tell(unit, course);
            RunJournal<T> journal = journal(plan, Optional.empty());
            Fence fence = new Fence(unit, identities);
            if (plan.idle() && !fence.isOwed()) {
                return recordOnly(journal, write(journal));
            }
            Attempt attempt = attempt();
            StatusEdit claimed = journal.attribution()
                    .writeTo(
                            course.writeTo(admission.release(Statuses.claimed(unit, attempt, plan, clock.instant()))),
                            plan,
                            journal.events().startedId(0),
                            peers);
            journal.start(
                    units, plan.idle() ? claimed : drafts.run().claimed(claimed, attempt), started(journal, plan));
            Optional<PruneApproved> approved = admission.approval(journal.runId(), home);
            if (approved.isPresent()) {
                journal.note(List.of(new Journal.Note("approved", approved.get(), "")));
            }
            // The plan may hold the cure for what keeps the fence from going up, such as a webhook that is down.
            Optional<RunFailure> unfenced = fence.raise(plan);
            Result result = write(journal);
            if (unfenced.isPresent() && (result instanceof Result.Done || result instanceof Result.Held)) {
                result = unfenced.get().result(mask::hide);
            }
            drafts.run().ended(close(journal, result, baseline(result)), result);
            if (result instanceof Result.Done) {
                admission.done();
            }
            if (result instanceof Result.Done done && done.wrote() && course.proposes()) {
                // The plan that is held was made before this repair.
                tracker.inputChanged(unit.key());
            }
            return result;
        }

        private Result fail(RunFailure failure) throws IOException, InterruptedException {
            Result.Failed failed = failure.result(mask::hide);
            return recordOnly(journal(Plan.IDLE, Optional.of(failed.message())), failed);
        }

        private void checkSpec() throws RunFailure, InterruptedException {
            if (drafts.step().goal() instanceof Step.Stall stall) {
                throw stall.why().failure();
            }
            tracker.follow(unit, Tracker.Purpose.REFERENCES, home, unit.references());
            try {
                CustomRules.check(unit.isMarkedForDeletion() ? List.of() : unit.healthExpressions());
            } catch (Expression.Failure e) {
                throw new RunFailure(
                        Result.INVALID_CEL, "spec.healthCheckExprs: " + e.getMessage(), Result.Retry.NEVER);
            }
        }

        private Result stop(Ruling ruling) throws RunFailure, IOException, InterruptedException {
            Optional<Instant> until = Optional.empty();
            if (ruling instanceof Ruling.Stall stall) {
                throw stall.failure();
            } else if (ruling instanceof Ruling.Delay delay) {
                until = delay.until();
            } else if (ruling instanceof Ruling.Keep keep) {
                recorder.keep(unit, keep, editor);
            } else if (ruling instanceof Ruling.Block block) {
                if (!Statuses.showsBlock(unit, block)) {
                    recorder.block(unit, block, editor);
                }
                until = block.until();
            }
            return new Result.Gated(until.orElse(clock.instant().plus(unit.retryInterval())));
        }

        /** One that was held when the run began, and so let it begin, may have been released since and have yet to apply. */
        private boolean hasLostADependency(Plan plan) {
            Step.Run step = drafts.step();
            return step.goal() instanceof Step.Apply
                    && Proposals.isGated(plan)
                    && gates.beforePlan(new Gate.Request(
                                    unit, step.trigger(), step.full(), step.sources(), Map.of(), clock.instant()))
                            .isPresent();
        }

        private Result park() throws IOException, InterruptedException {
            recorder.park(unit, course);
            Instant again = clock.instant().plus(unit.retryInterval());
            return new Result.Gated(course.until().filter(again::isAfter).orElse(again));
        }

        private Attempt attempt() {
            Attempt attempt = drafts.describe(begun);
            return attempt.rendered().digest().isEmpty() ? attempt : attempt.actingAs(identities.describe(unit));
        }

        private Attribution attribution(boolean writes, Optional<String> failure) throws InterruptedException {
            return course.attribution().isPresent()
                    ? course.attribution().get()
                    : attributor.ofRun(
                            unit,
                            new Attributor.Finding(
                                    begun.id(unit),
                                    begun.started(),
                                    editor,
                                    drafts.artifact(),
                                    drafts.run().reads(),
                                    drafts.describe(begun).rendered().digest(),
                                    failure,
                                    writes));
        }

        private RunJournal<T> journal(Plan plan, Optional<String> failure) throws InterruptedException {
            return new RunJournal<>(
                    unit,
                    attempt(),
                    attribution(plan.writes().stream().anyMatch(Plan.Write::isChange), failure),
                    new ObjectRecords(begun.id(unit), mask, digestKey),
                    overtaking,
                    log,
                    kubeEvents,
                    clock);
        }

        private Result write(RunJournal<T> journal) throws IOException, InterruptedException {
            try {
                return drafts.run().write(journal);
            } catch (RunFailure e) {
                return e.result(mask::hide);
            } catch (ApiException | NotYetException e) {
                // The run stays open, and what it did write must still reach the log.
                journal.send(List.of());
                throw e;
            }
        }

        /** Ends a run that has written nothing. */
        private Result recordOnly(RunJournal<T> journal, Result result) throws IOException, InterruptedException {
            String logId = baseline(result);
            Attribution attribution = journal.attribution();
            if (isQuiet() && !attribution.isNew() && isShown(journal, result, logId)) {
                if (attribution.isOwed()) {
                    units.writeStatus(
                            unit, attribution.writeTo(new StatusEdit(unit, unit.generation(), clock.instant())));
                }
                return result;
            }
            if (result instanceof Result.Done) {
                // One status write is enough. If a crash then loses the events, the next owner's first run says the
                // same.
                T after = units.writeStatus(unit, lastStatus(journal, unit, result, logId));
                log.publish(Stream.concat(started(journal, Plan.IDLE).stream(), ending(journal, result).stream())
                        .toList());
                kubeEvents.ran(unit, after, result, journal.events());
            } else {
                // With the claim, a crash cannot leave status with a failure that the log lacks.
                journal.start(
                        units,
                        attribution.writeTo(Statuses.claimed(unit, attempt(), Plan.IDLE, clock.instant())),
                        started(journal, Plan.IDLE));
                close(journal, result, logId);
            }
            return result;
        }

        private T close(RunJournal<T> journal, Result result, String logId) throws IOException, InterruptedException {
            overtaking.ended(result);
            journal.send(ending(journal, result));
            T after = journal.write(current -> lastStatus(journal, current, result, logId));
            kubeEvents.ran(unit, after, result, journal.events());
            Attempt attempt = UnitLedger.of(after).run();
            if (result instanceof Result.Failed failed) {
                LOG.warn("Run {} failed: {}: {}", journal.runId(), failed.reason(), Texts.message(failed.message()));
            } else {
                LOG.info(
                        "Run {} ({}) has ended{}",
                        journal.runId(),
                        attempt.trigger(),
                        attempt.revision().map(revision -> " at " + revision).orElse(""));
            }
            return after;
        }

        /** Whether only a timer or a watch has asked, so that a run which finds nothing new leaves no trace. */
        private boolean isQuiet() {
            return drafts.step().trigger().routine()
                    || (drafts.step().trigger() == Trigger.DELETION
                            && UnitLedger.of(unit).run().trigger().equals(Trigger.DELETION.word()));
        }

        /** The same failure once more is no news, even to a kind that counts its failures. */
        private boolean isShown(RunJournal<T> journal, Result result, String logId) {
            StatusEdit again = status(
                    journal, unit, closed(result).repeating(UnitLedger.of(unit).run()), result, logId);
            return result instanceof Result.Failed
                    ? again.keepsMessages()
                    : again.patch().isEmpty();
        }

        private String baseline(Result result) {
            return tracker.of(unit)
                    .baseline(
                            drafts.run().hasBaselined(result)
                                    ? log.id()
                                    : UnitLedger.of(unit).log());
        }

        private Attempt closed(Result result) {
            return Statuses.closed(unit, attempt(), result, this::applied);
        }

        /** A unit that is held keeps its health, even under a new spec. */
        private Attempt applied(Attempt attempt, Result.Done done) {
            UnitLedger.Phase last = UnitLedger.of(unit).run().phase();
            return course.stays()
                            && !done.wrote()
                            && last.applied()
                            && unit.openRequest().isEmpty()
                            && !unit.actsOnVerdict()
                    ? attempt.in(last)
                    : drafts.run().applied(attempt, done, clock.instant());
        }

        private StatusEdit lastStatus(RunJournal<T> journal, T current, Result result, String logId) {
            Attempt closed = closed(result);
            return journal.attribution()
                    .writeTo(drafts.run()
                            .counted(status(journal, current, closed, result, logId), closed, result, clock.instant()));
        }

        private StatusEdit status(RunJournal<T> journal, T current, Attempt closed, Result result, String logId) {
            StatusEdit edit = Statuses.finished(
                    unit, current, closed, result, journal.events().deleted(), logId, clock.instant());
            return course.writeTo(
                    journal.unproven().note(admission.note(drafts.run().finished(edit, closed, result), result)),
                    closed.phase(),
                    result,
                    drafts.run().release(),
                    clock.instant());
        }

        private List<Event> started(RunJournal<T> journal, Plan plan) {
            return journal.events()
                    .started(
                            drafts.step().causedBy().or(journal.attribution()::causedBy),
                            queued,
                            unit.unsupported().isPresent() ? "" : identities.describe(unit),
                            plan.writes());
        }

        private List<Event> ending(RunJournal<T> journal, Result result) {
            RunEvents events = journal.events();
            List<Event> last = new ArrayList<>();
            admission.warning(result).ifPresent(message -> {
                last.add(events.noted(Journal.Note.warning(Hold.PRUNE_HELD, message)));
                kubeEvents.tell(unit, true, Hold.PRUNE_HELD, message);
            });
            last.add(events.finished(result, drafts.run().totals()));
            if (result instanceof Result.Held held && !Statuses.showsHold(unit, closed(result), held.hold())) {
                last.add(events.blocked(held.hold().block()));
            }
            return last;
        }
    }
}
