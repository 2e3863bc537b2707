package io.millrace.reconciler.run;

import io.millrace.events.PlannedWrite;
import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.artifact.ArtifactCache;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.decide.Statuses;
import io.millrace.reconciler.decide.Step;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Planner;
import io.millrace.reconciler.render.Renderer;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Takes a unit through one run: render, plan, claim, record, write, and close. */
public final class Runner<T extends Unit> {
    private static final Logger LOG = LoggerFactory.getLogger(Runner.class);
    private static final Plan NOTHING = new Plan(List.of(), List.of(), Optional.empty());

    private final Recorder<T> recorder;
    private final Cluster cluster;
    private final ArtifactCache artifacts;
    private final Renderer<T> renderer;
    private final Optional<String> digestKey;

    public Runner(
            Recorder<T> recorder,
            Cluster cluster,
            ArtifactCache artifacts,
            Renderer<T> renderer,
            Optional<String> digestKey) {
        this.recorder = recorder;
        this.cluster = cluster;
        this.artifacts = artifacts;
        this.renderer = renderer;
        this.digestKey = digestKey;
    }

    public Result run(T unit, Step.Run step, Duration queued) throws IOException, InterruptedException {
        return new Run(unit, step, queued).perform();
    }

    private final class Run {
        private final T unit;
        private final Step.Run step;
        private final Duration queued;
        private final Attempt attempt;
        private final RunEvents events;
        private final Mask mask = new Mask();

        Run(T unit, Step.Run step, Duration queued) {
            this.unit = unit;
            this.step = step;
            this.queued = queued;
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
            Writer writer = new Writer(
                    unit, plan, attempt, recorder, events, new ObjectRecords(events.runId(), mask, digestKey));
            if (!plan.writes() && plan.leaving().isEmpty() && writer.adopted().isEmpty()) {
                return changeNothing(plan);
            }
            Claim<T> claim = new Claim<>(recorder, unit, attempt, plan.inventory(), plan.writes());
            recorder.publish(started(writer.planned()));
            Result result;
            try {
                result = writer.write(claim, () -> cluster.as(unit), mask);
            } catch (RunFailure e) {
                result = e.result(mask::hide);
            }
            return close(
                    claim,
                    plan,
                    result,
                    plan.cutShort().isPresent() ? UnitLedger.of(unit).log() : recorder.logId());
        }

        /** The plan; empty if the run is put off. */
        private Optional<Plan> plan() throws RunFailure, IOException, InterruptedException {
            if (step.goal() instanceof Step.Stall stall) {
                throw new RunFailure(Conditions.UNSUPPORTED, stall.message(), Result.Retry.NEVER);
            }
            if (!(step.goal() instanceof Step.Apply apply)) {
                return Optional.of(
                        unit.suspended()
                                ? Plan.orphaning(unit.inventory(), "the unit was deleted while suspended")
                                : new Planner(cluster.as(unit), unit, mask).plan(List.of()));
            }
            ArtifactCache.Lease lease;
            try {
                lease = artifacts.lease(unit.sourceKey(), apply.artifact());
            } catch (IOException e) {
                if (step.patient()) {
                    LOG.debug("Put off: {}", Texts.describe(e));
                    return Optional.empty();
                }
                throw new RunFailure(Result.ARTIFACT_FAILED, Texts.describe(e), Result.Retry.SOON);
            }
            List<ObjectNode> objects;
            try (lease) {
                objects = renderer.render(unit, lease.root(), mask);
            } catch (IOException e) {
                throw new RunFailure(
                        Result.BUILD_FAILED,
                        "the build's files cannot be read or written: "
                                + e.getClass().getSimpleName(),
                        Result.Retry.SOON);
            }
            return Optional.of(new Planner(cluster.as(unit), unit, mask).plan(objects));
        }

        /** A failure takes the claim too, so that a crash cannot leave status with a failure that the log lacks. */
        private Result failEarly(Result.Failed failure) throws IOException, InterruptedException {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            if (step.trigger().routine() && Statuses.shows(unit, failure)) {
                return failure;
            }
            Claim<T> claim = new Claim<>(recorder, unit, attempt, List.of(), false);
            recorder.publish(started(List.of()));
            return close(claim, NOTHING, failure, UnitLedger.of(unit).log());
        }

        /** One status write is enough. If a crash then loses the events, the next owner's first run says the same. */
        private Result changeNothing(Plan plan) throws IOException, InterruptedException {
            Result result = plan.done(false);
            if (!step.trigger().routine() || !Statuses.shows(unit, result)) {
                recorder.units()
                        .writeStatus(
                                unit, Statuses.finished(unit, unit, attempt, result, recorder.logId(), recorder.now()));
                recorder.publish(Stream.concat(started(List.of()).stream(), Stream.of(finished(plan, result)))
                        .toList());
            }
            return result;
        }

        private Result close(Claim<T> claim, Plan plan, Result result, String logId)
                throws IOException, InterruptedException {
            recorder.publish(List.of(finished(plan, result)));
            claim.close(result, logId);
            if (result instanceof Result.Failed failed) {
                LOG.warn("Run {} failed: {}: {}", events.runId(), failed.reason(), Texts.message(failed.message()));
            } else {
                LOG.info(
                        "Run {} ({}) has ended{}",
                        events.runId(),
                        attempt.trigger(),
                        attempt.revision().map(revision -> " at " + revision).orElse(""));
            }
            return result;
        }

        private List<Event> started(List<PlannedWrite> planned) {
            String identity =
                    unit.unsupported().isPresent() ? "" : cluster.as(unit).identity();
            return events.started(step.causedBy(), queued, identity, planned);
        }

        private Event finished(Plan plan, Result result) {
            return events.finished(result, plan.count(Plan.State.SAME), plan.count(Plan.State.SKIPPED));
        }
    }
}
