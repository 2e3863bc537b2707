package io.millrace.reconciler.unit;

import io.millrace.events.Cause;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.fields.Unproven;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.work.NotYetException;
import io.millrace.platform.work.Retry;
import io.millrace.reconciler.cause.Attribution;
import io.millrace.reconciler.cause.Attributor;
import io.millrace.reconciler.peers.Backlog;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.unit.decide.Decisions;
import io.millrace.reconciler.unit.decide.Statuses;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Records what happens to a unit between its runs, in its status and in the log. */
record Recorder<T extends Unit>(
        ResourceCache<T> units, RunLog log, UnitEvents kubeEvents, Peers peers, Attributor attributor, Clock clock) {
    private static final Logger LOG = LoggerFactory.getLogger(Recorder.class);
    private static final int TRIES = 5;

    /** The event's id comes from the generation, so it can be published before status knows of it. */
    void announce(T unit, UnitChange change, Optional<String> editor) throws IOException, InterruptedException {
        String manager = change == UnitChange.DELETED ? null : editor.orElse(null);
        log.publish(List.of(Event.of(
                Decisions.changeId(unit),
                clock.instant(),
                log.cluster(),
                unit.subject(),
                attributor.eventBehind(unit, editor).orElse(null),
                new UnitChanged(change, unit.generation(), manager, unit.suspended()))));
        // Otherwise the run that follows writes the ledger.
        if (change != UnitChange.DELETED && (unit.suspended() || change == UnitChange.RESUMED)) {
            units.writeStatus(
                    unit,
                    new StatusEdit(unit, unit.generation(), clock.instant())
                            .ledger(UnitLedger.of(unit).seen(unit)));
        }
    }

    void block(T unit, Ruling.Block block, Optional<String> editor) throws IOException, InterruptedException {
        block(unit, block, editor, UnaryOperator.identity());
    }

    /** Tells of a held plan, unless status does. A commit that leaves the unit alone only moves its revision on. */
    void keep(T unit, Ruling.Keep keep, Optional<String> editor) throws IOException, InterruptedException {
        if (Statuses.showsKeep(unit, keep)) {
            units.writeStatus(
                    unit, Statuses.kept(new StatusEdit(unit, unit.generation(), clock.instant()), unit, keep));
        } else {
            block(unit, keep.why(), editor, edit -> Statuses.kept(edit, unit, keep));
        }
    }

    private void block(T unit, Ruling.Block block, Optional<String> editor, UnaryOperator<StatusEdit> amend)
            throws IOException, InterruptedException {
        Instant now = clock.instant();
        Attempt attempt = Statuses.attempt(unit, "", List.of(), now);
        Attribution attribution = attributor.ofBlock(unit, attempt.id(unit), editor, block.message(), now);
        StatusEdit blocked = attribution.writeTo(amend.apply(
                Statuses.blocked(unit, attempt, block, Lineage.revisions(unit, peers.source(unit.sourceKey())), now)));
        T after = units.writeStatus(
                unit,
                unit.hasSource()
                        ? Backlog.of(unit, peers, now).broken(unit, peers, now).writeTo(blocked)
                        : blocked);
        Optional<Cause> cause = block.reason().equals(Conditions.DEPENDENCY_CYCLE)
                ? attributor.closerOf(unit, attribution, block.waitingFor(), now)
                : attribution.cause();
        log.publish(List.of(new RunEvents(unit, attempt, cause, log.cluster(), clock).blocked(block)));
        kubeEvents.blocked(after, block);
        LOG.info("Blocked: {}", block.message());
    }

    /** Publishes what has been decided, before status says so, so that no crash can lose who decided it. */
    void tell(T unit, Course course) throws IOException, InterruptedException {
        List<Course.Notice> news = course.news();
        String prefix = unit.uid() + "." + (unit.ledger().run().sequence() + 1) + ".";
        if (!news.isEmpty()) {
            log.publish(news.stream()
                    .map(notice -> Event.of(
                            prefix + notice.name(),
                            clock.instant(),
                            log.cluster(),
                            unit.subject(),
                            null,
                            notice.payload()))
                    .toList());
        }
        news.forEach(notice -> kubeEvents.decided(unit, notice.payload()));
    }

    /** Ends the hold of a unit that cannot run. */
    void release(T unit) throws IOException, InterruptedException {
        Course course = new Course(unit);
        tell(unit, course);
        units.writeStatus(unit, course.writeTo(new StatusEdit(unit, unit.generation(), clock.instant())));
    }

    /** Tells of a hold that has no run to go with it. Ready stays as it is, if it speaks of a run. */
    void park(T unit, Course course) throws IOException, InterruptedException {
        tell(unit, course);
        StatusEdit edit = new StatusEdit(unit, unit.generation(), clock.instant())
                .ledger(unit.ledger().seen(unit))
                .handled(unit.openRequest());
        boolean silent = unit.condition(unit.readyCondition())
                .filter(ready -> "True".equals(ready.getStatus())
                        || !List.of(UnitLedger.Phase.NONE, UnitLedger.Phase.BLOCKED)
                                .contains(unit.ledger().run().phase()))
                .isEmpty();
        if (silent) {
            edit.set(
                            unit.readyCondition(),
                            "Unknown",
                            Conditions.PROGRESSING,
                            course.summary().orElseThrow())
                    .remove(Conditions.RECONCILING);
        }
        units.writeStatus(unit, course.writeTo(edit));
    }

    void judge(T unit, ReadinessChanged verdict, Driver<T> driver) throws IOException, InterruptedException {
        Instant now = clock.instant();
        if (verdict.getState() == Readiness.PROGRESSING) {
            units.writeStatus(unit, Statuses.stuck(unit, verdict, now));
            return;
        }
        if (Statuses.phaseAfter(verdict).orElseThrow()
                == UnitLedger.of(unit).run().phase()) {
            units.writeStatus(unit, Statuses.stillUnhealthy(unit, verdict, now));
            return;
        }
        UnitLedger.Phase phase = Statuses.phaseAfter(verdict).orElseThrow();
        StatusEdit judged = driver.judged(Statuses.judged(unit, phase, now), unit, verdict, now);
        kubeEvents.judged(
                units.writeStatus(
                        unit, verdict.getState() == Readiness.READY ? judged.remove(Unproven.CONDITION) : judged),
                verdict);
    }

    /** Closes a run that a crash, a lost partition or an outage cut short. */
    void closeInterrupted(T cached) throws IOException, InterruptedException {
        // The cache may lag behind the former owner's last write.
        T unit = units.refresh(cached).orElseThrow(() -> new NotYetException("the unit is gone"));
        Attempt attempt = UnitLedger.of(unit).run();
        if (attempt.phase() == UnitLedger.Phase.OPEN) {
            log.publish(List.of(new RunEvents(unit, attempt, Optional.empty(), log.cluster(), clock)
                    .interrupted("The run was cut short. The next one records what is live.")));
            units.writeStatus(unit, Statuses.interrupted(unit, clock.instant()));
            LOG.warn("Closed run {} as interrupted", attempt.id(unit));
        }
    }

    /** An approval is for one run, and not for a later one that happens to be at the same revision. */
    void useUp(T unit, String approval) throws IOException, InterruptedException {
        Retry.upTo(
                TRIES,
                () -> {
                    Optional<T> current = units.refresh(unit)
                            .filter(found ->
                                    Extensions.value(found, approval).equals(Extensions.value(unit, approval)));
                    return current.isPresent() ? units.removeAnnotation(current.get(), approval) : unit;
                },
                NotYetException.class,
                changed -> true);
    }
}
