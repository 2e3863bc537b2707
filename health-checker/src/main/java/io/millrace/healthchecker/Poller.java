package io.millrace.healthchecker;

import io.millrace.events.Cause;
import io.millrace.events.ObjectChanged;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.healthchecker.decide.Culprits;
import io.millrace.healthchecker.decide.HealthSnapshot;
import io.millrace.healthchecker.decide.PollState;
import io.millrace.healthchecker.decide.Verdicts;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Durations;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls a unit's workloads when that is due, and publishes each change of verdict. */
final class Poller implements Shard.Worker {
    private static final Logger LOG = LoggerFactory.getLogger(Poller.class);

    private static final Duration REPEAT = Duration.ofSeconds(30);

    private final Function<SubjectKey, Optional<Unit>> units;
    private final Workloads workloads;
    private final VerdictLog log;
    private final InstantSource clock;
    private final Map<SubjectKey, String> finishedRuns = new ConcurrentHashMap<>();
    private final Map<SubjectKey, Event> verdicts = new ConcurrentHashMap<>();
    private final Map<SubjectKey, PollState> pollStates = new ConcurrentHashMap<>();
    private final Map<SubjectKey, Instant> repeats = new ConcurrentHashMap<>();

    Poller(Function<SubjectKey, Optional<Unit>> units, Workloads workloads, VerdictLog log, InstantSource clock) {
        this.units = units;
        this.workloads = workloads;
        this.log = log;

        this.clock = clock;
    }

    /** Takes note of a write, a finished run or a verdict. None says what to check: the unit in the cluster does. */
    void record(Event event) {
        if (event.payload() instanceof ObjectChanged change) {
            workloads.written(event.key(), change);
        } else if (event.payload() instanceof RunFinished finished) {
            finishedRuns.put(event.key(), finished.getRunId());
        } else {
            Optional<Unit> unit = units.apply(event.key());
            verdicts.merge(event.key(), event, (known, received) -> Verdicts.latest(known, received, unit));
        }
    }

    @Override
    public Optional<Duration> handle(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        Optional<Unit> found = units.apply(key);
        Optional<Event> last = Optional.ofNullable(verdicts.get(key));
        Optional<Event> superseded = last.flatMap(verdict -> Verdicts.superseded(verdict, found, clock.instant()));
        if (superseded.isPresent()) {
            publish(superseded.get());
        }
        Unit unit = found.filter(Verdicts::isCheckable).orElse(null);
        if (unit == null) {
            pollStates.remove(key);
            if (found.isEmpty()) {
                forget(key::equals);
            }
            return Optional.empty();
        }
        String runId = UnitLedger.of(unit).run().id(unit);
        Optional<ReadinessChanged> previous =
                last.map(Verdicts::payload).filter(verdict -> verdict.getRunId().equals(runId));
        PollState pollState = Optional.ofNullable(pollStates.get(key))
                .filter(known ->
                        known.runId().equals(runId) || UnitLedger.of(unit).run().phase() == UnitLedger.Phase.READY)
                .map(known -> known.runId().equals(runId) ? known : known.carriedTo(runId, clock.instant()))
                .orElse(PollState.start(runId, clock.instant()));
        pollState = workloads.hinted(key) ? pollState.hinted(clock.instant()) : pollState;
        pollStates.put(key, pollState);
        boolean finishedInLog = runId.equals(finishedRuns.get(key));
        if (pollState.isDue(finishedInLog, previous, clock.instant())) {
            log.requireAvailable();
            pollState = poll(unit, previous, pollState, finishedInLog);
            pollStates.put(key, pollState);
        }
        return Optional.of(Durations.min(
                Duration.between(clock.instant(), pollState.next()), repeatIfMissingFromStatus(unit, runId)));
    }

    /** A verdict that the reconciler has missed would otherwise stay out of status until the next one. Returns when to ask again. */
    private Duration repeatIfMissingFromStatus(Unit unit, String runId) throws IOException, InterruptedException {
        Event verdict = verdicts.get(unit.key());
        if (verdict == null
                || !Verdicts.payload(verdict).getRunId().equals(runId)
                || !Verdicts.isMissingFromStatus(Verdicts.payload(verdict), unit)) {
            repeats.remove(unit.key());
            return Durations.NEVER;
        }
        Instant now = clock.instant();
        Instant due = repeats.computeIfAbsent(unit.key(), key -> now.plus(REPEAT));
        if (now.isBefore(due)) {
            return Duration.between(now, due);
        }
        log.requireAvailable();
        log.publish(verdict);
        repeats.put(unit.key(), now.plus(REPEAT));
        return REPEAT;
    }

    private PollState poll(Unit unit, Optional<ReadinessChanged> previous, PollState pollState, boolean finishedInLog)
            throws IOException, InterruptedException {
        boolean failing = List.of(UnitLedger.Phase.UNHEALTHY, UnitLedger.Phase.DEGRADED)
                .contains(UnitLedger.of(unit).run().phase());
        HealthSnapshot snapshot = workloads.observe(unit, failing || pollState.isSlow(clock.instant()), finishedInLog);

        Instant now = clock.instant();
        PollState seen = pollState.observing(snapshot, now);
        ReadinessChanged verdict =
                Verdicts.blaming(Verdicts.judge(unit, previous, snapshot, seen, now), unit, new Culprits(units));
        boolean changed =
                previous.map(known -> Verdicts.outdates(verdict, known)).orElse(true);
        if (changed) {
            publish(Verdicts.event(
                    unit.subject(), log.cluster(), UnitLedger.of(unit).run().finishedId(unit), verdict, now));
        }
        return seen.after(unit, changed ? verdict : previous.orElseThrow(), snapshot, now);
    }

    /** The change behind the state that a unit's status shows. */
    Optional<Cause> causeOf(Unit unit) {
        UnitLedger.Attempt run = UnitLedger.of(unit).run();
        Culprits culprits = new Culprits(units);
        return Optional.ofNullable(verdicts.get(unit.key()))
                .map(Verdicts::payload)
                .filter(verdict ->
                        run.phase().applied() && !verdict.getHoldbacks().isEmpty())
                .map(verdict -> culprits.behind(unit, verdict.getHoldbacks()))
                .orElseGet(() -> culprits.behind(unit));
    }

    private void publish(Event verdict) throws IOException, InterruptedException {
        log.publish(verdict);
        verdicts.put(verdict.key(), verdict);
        LOG.info(
                "{}: {}",
                Verdicts.payload(verdict).getState(),
                Verdicts.payload(verdict).getMessage());
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {
        finishedRuns.keySet().removeIf(subjects);
        verdicts.keySet().removeIf(subjects);
        pollStates.keySet().removeIf(subjects);
        repeats.keySet().removeIf(subjects);
        workloads.forget(subjects);
    }
}
