package io.millrace.e2e.simulation;

import io.millrace.events.Holdback;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.healthchecker.decide.HealthSnapshot;
import io.millrace.healthchecker.decide.PollState;
import io.millrace.healthchecker.decide.Verdicts;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The health-checker's steps, around the real {@link Verdicts} and {@link PollState}. */
final class SimulatedChecker {
    private final World world;
    private int offset;
    private Event verdict;
    private String finished = "";
    private PollState pace;
    private Instant repeatAt;

    /** It reads the log again from {@code offset}, as after a crash that came before a commit. */
    SimulatedChecker(World world, int offset) {
        this.world = world;
        this.offset = offset;
    }

    void read() {
        for (int count = world.random.nextInt(12); count > 0 && offset < world.log.size(); count--) {
            Event event = world.log.get(offset++);
            if (event.payload() instanceof RunFinished run) {
                finished = run.getRunId();
            } else if (event.payload() instanceof ReadinessChanged) {
                verdict = verdict == null ? event : Verdicts.latest(verdict, event, Optional.of(world.unit));
            }
        }
    }

    void step() {
        Unit unit = world.unit;
        Optional.ofNullable(verdict)
                .flatMap(last -> Verdicts.superseded(last, Optional.of(unit), world.now))
                .ifPresent(this::publish);
        if (!Verdicts.isCheckable(unit)) {
            return;
        }
        UnitLedger.Attempt run = UnitLedger.of(unit).run();
        String runId = run.id(unit);
        Optional<ReadinessChanged> standing = Optional.ofNullable(verdict)
                .map(Verdicts::payload)
                .filter(last -> last.getRunId().equals(runId));
        pace = pace != null && pace.runId().equals(runId) ? pace : PollState.start(runId, world.now);
        if (pace.isDue(runId.equals(finished), standing, world.now)) {
            List<Holdback> holdbacks = world.unhealthy(unit).stream()
                    .map(id -> new Holdback(id.toRef(), "InProgress", ""))
                    .toList();
            HealthSnapshot look = new HealthSnapshot(unit.inventory().size(), holdbacks, Map.of(), true, false);
            pace = pace.observing(look, world.now);
            ReadinessChanged next = Verdicts.judge(unit, standing, look, pace, world.now);
            if (standing.filter(known -> known.getState() == next.getState()).isEmpty()) {
                publish(Verdicts.event(unit.subject(), "prod", null, next, world.now));
            }
            pace = pace.after(unit, Verdicts.payload(verdict), look, world.now);
        } else if (standing.filter(known -> Verdicts.isMissingFromStatus(known, unit))
                        .isPresent()
                && world.safeguards.contains(Safeguard.REPEAT)
                && world.now.isAfter(repeatAt == null ? Instant.MIN : repeatAt)) {
            publish(verdict);
        }
    }

    private void publish(Event event) {
        world.log.add(event);
        verdict = event;
        repeatAt = world.now.plusSeconds(30);
    }
}
