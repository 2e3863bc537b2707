package io.millrace.reconciler.bundle;

import io.millrace.events.Action;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.bundle.decide.Sync;
import io.millrace.reconciler.bundle.decide.Trust;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.decide.Statuses;
import io.millrace.reconciler.decide.Trigger;
import io.millrace.reconciler.run.Claim;
import io.millrace.reconciler.run.Recorder;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a Bundle through one run: survey, claim, record, write, and close. */
final class BundleRun {
    private static final Logger LOG = LoggerFactory.getLogger(BundleRun.class);
    /** The targets that are written between two checks of the claim, and whose records go to Kafka together. */
    private static final int BATCH = 32;

    private static final int MAX_FAILURES = 20;
    private static final Result SUCCESS = new Result.Done(List.of(), List.of(), false);

    private final Depot depot;
    private final Recorder<Bundle> recorder;
    private final Bundle bundle;
    private final Knowledge known;
    private final Duration queued;
    private final Instant start;

    BundleRun(Depot depot, Bundle bundle, Knowledge known, Duration queued) {
        this.depot = depot;
        this.recorder = depot.recorder();
        this.bundle = bundle;
        this.known = known;
        this.queued = queued;
        this.start = recorder.now();
    }

    /** Returns when to run again unasked. */
    Instant perform() throws IOException, InterruptedException {
        Optional<Agenda> agenda = Optional.empty();
        Result result;
        try {
            agenda = Optional.of(new Survey(depot, bundle, known).agenda());
            result = resultOf(agenda.get().chores().stream()
                    .flatMap(chore ->
                            chore instanceof Chore.Refused refused ? Stream.of(refused.failure()) : Stream.empty())
                    .toList());
        } catch (RunFailure e) {
            result = e.result(message -> message);
        }
        if (!known.settled
                || agenda.filter(Agenda::hasNews).isPresent()
                || !Sync.shows(bundle, result, agenda.map(Agenda::defaultsVersion))) {
            result = record(agenda, result);
        }
        known.failures = result instanceof Result.Failed ? known.failures + 1 : 0;
        boolean soon = result instanceof Result.Failed failed && failed.retry() == Result.Retry.SOON;
        Instant again = recorder.now()
                .plus(soon ? Durations.backoff(known.failures + 2, bundle.retryInterval()) : bundle.interval());
        return Stream.of(
                        Optional.of(again),
                        agenda.flatMap(found -> found.trust().until()),
                        known.corrections.nextDue())
                .flatMap(Optional::stream)
                .min(java.util.Comparator.naturalOrder())
                .orElseThrow();
    }

    /** {@code foreseen} is the result of a run that has no agenda. */
    private Result record(Optional<Agenda> agenda, Result foreseen) throws IOException, InterruptedException {
        boolean newCertificates = agenda.stream()
                .flatMap(found -> found.trust().moves().stream())
                .anyMatch(move -> move.action() != Action.ADOPTED);
        Trigger trigger = Sync.trigger(
                bundle,
                known.settled,
                newCertificates,
                agenda.map(Agenda::actions).orElse(Set.of()));
        List<UnitLedger.Revision> sources = agenda.stream()
                .map(Agenda::revision)
                .filter(revision -> !revision.isEmpty())
                .map(revision -> new UnitLedger.Revision(bundle.sourceKey().toString(), revision, revision))
                .toList();
        Attempt attempt = Statuses.attempt(bundle, trigger.word(), sources, start);
        Claim<Bundle> claim = new Claim<>(recorder, bundle, attempt);
        BundleEvents events = new BundleEvents(depot, bundle, attempt);
        recorder.publish(
                events.started(trigger, queued, agenda.map(Agenda::planned).orElse(List.of())));
        Result result = agenda.isPresent() ? write(agenda.get(), claim, events) : foreseen;
        recorder.publish(
                List.of(events.finished(result, agenda.map(Agenda::chores).orElse(List.of()))));
        // A run that stopped early has not told the log of every target.
        String logId = agenda.isPresent() && !(result instanceof Result.Overtaken)
                ? recorder.logId()
                : UnitLedger.of(bundle).log();
        Bundle after = claim.write(current -> Sync.finished(
                bundle, current, attempt, result, logId, agenda.map(Agenda::defaultsVersion), recorder.now()));
        known.settled = true;
        if (result instanceof Result.Failed failed) {
            known.failed(bundle, after);
            depot.kubeEvents().record(bundle, true, failed.reason(), failed.message(), Map.of());
            LOG.warn("Run {} failed: {}: {}", attempt.id(bundle), failed.reason(), Texts.message(failed.message()));
        } else {
            if (result instanceof Result.Done && !bundle.isMarkedForDeletion()) {
                depot.kubeEvents().record(bundle, false, Sync.SYNCED, Sync.success(bundle), Map.of());
            }
            LOG.info("Run {} ({}) has ended", attempt.id(bundle), attempt.trigger());
        }
        return result;
    }

    private Result write(Agenda agenda, Claim<Bundle> claim, BundleEvents events)
            throws IOException, InterruptedException {
        Trust trust = agenda.trust();
        // Status has a certificate before any target does, so that no crash can rob it of its grace.
        if (trust.hasNews()) {
            recorder.publish(events.of(trust));
            claim.write(current -> trust.ledger().written(current, recorder.now()));
            trust.warnings()
                    .values()
                    .forEach(warning -> depot.kubeEvents()
                            .record(bundle, true, warning.getReason(), warning.getMessage(), Map.of()));
        }
        TargetWriter writer = new TargetWriter(depot, bundle, known, agenda, claim, events.runId());
        List<Chore> chores = agenda.chores().stream()
                .filter(chore -> !(chore instanceof Chore.Keep))
                .toList();
        List<RunFailure> failures = new ArrayList<>();
        for (int from = 0; from < chores.size(); from += BATCH) {
            if (!claim.holds()) {
                return new Result.Overtaken();
            }
            List<TargetWriter.Done> batch =
                    depot.each(chores.subList(from, Math.min(from + BATCH, chores.size())), writer::perform);
            recorder.publish(batch.stream()
                    .flatMap(done -> done.changes().stream())
                    .map(events::changed)
                    .toList());
            for (TargetWriter.Done done : batch) {
                done.learn().run();
                done.failure().ifPresent(failures::add);
            }
            if (writer.wasOvertaken()) {
                return new Result.Overtaken();
            }
        }
        return resultOf(failures);
    }

    private static Result resultOf(List<RunFailure> failures) {
        try {
            RunFailure.throwAll(failures.subList(0, Math.min(failures.size(), MAX_FAILURES)));
            return SUCCESS;
        } catch (RunFailure e) {
            return e.result(message -> failures.size() > MAX_FAILURES
                    ? failures.size() + " targets failed, among them:\n" + message
                    : message);
        }
    }
}
