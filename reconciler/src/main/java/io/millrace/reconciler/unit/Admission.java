package io.millrace.reconciler.unit;

import io.millrace.events.PruneApproved;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.fields.FieldOwners;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.Inputs;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.gate.Gate;
import io.millrace.reconciler.gate.PruneApproval;
import io.millrace.reconciler.peers.Backlog;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Inheritance;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.Ruling;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Puts one run's plan before the gates, and keeps in status what they leave undone. */
final class Admission<T extends Unit> {
    private final Backlog backlog;
    private Optional<Hold> hold = Optional.empty();
    private Optional<Prune> asked = Optional.empty();
    private boolean passed;

    /** What Flux left, if it still counts after this plan. */
    private Optional<Inheritance> inherited = Optional.empty();

    private final T unit;
    private final Gate gates;
    private final Recorder<T> recorder;
    private final ObjectStates states;
    private final Peers peers;
    private final Clock clock;

    Admission(T unit, Gate gates, Recorder<T> recorder, ObjectStates states, Peers peers, Clock clock) {
        this.unit = unit;
        this.gates = gates;
        this.recorder = recorder;
        this.states = states;
        this.peers = peers;
        this.clock = clock;
        this.backlog = Backlog.of(unit, peers, clock.instant());
    }

    /** Empty if all of the plan may go ahead. */
    Optional<Ruling> ask(
            Plan plan,
            List<UnitLedger.Revision> sources,
            boolean namespaceEnding,
            Predicate<ChangeLedger.Position> leftAlone)
            throws IOException, InterruptedException {
        asked = plan.prune();
        asked.ifPresent(prune -> states.await(() -> false, Optional.empty()));
        String revision = asked.map(Prune::revision).orElse("");
        String occasion = unit.generation() + " " + revision;
        Instant now = clock.instant();
        Instant since = states.waitingSince(occasion).orElse(now);
        Inputs inputs = new Inputs(unit.generation(), sources, plan.digest());
        Optional<Inheritance> covering =
                Inheritance.stored(unit).filter(found -> found.covers(unit, inputs, leftAlone));
        Optional<Ruling> ruling = gates.afterPlan(new Gate.Proposal(
                unit, plan, inputs, covering, backlog, since, states::versionOf, namespaceEnding, now));
        passed = ruling.filter(found -> !(found instanceof Hold)).isEmpty();
        inherited = covering.filter(found -> !plan.compares()).map(found -> found.planning(inputs));
        if (ruling.orElse(null) instanceof Hold held) {
            hold = Optional.of(held);
            if (!held.siblings().isEmpty()) {
                states.waiting(occasion, since);
                states.await(held.over(), held.until());
            }
            // It would pass for an approval of the new list.
            if (held.needsApproval() && PruneApproval.isAnnotated(unit, revision)) {
                recorder.useUp(unit, Extensions.APPROVE_PRUNE);
                throw new NotYetException("an approval of other deletes has been removed");
            }
        }
        return ruling;
    }

    /** The record of the approval that lets this run's prune go ahead, if one does. */
    Optional<PruneApproved> approval(String runId, ObjectApi home) throws ApiException, InterruptedException {
        Prune prune = asked.filter(deletes ->
                        hold.isEmpty() && !deletes.objects().isEmpty() && PruneApproval.covers(unit, deletes))
                .orElse(null);
        if (prune == null) {
            return Optional.empty();
        }
        // The cache does not keep who manages which field.
        Optional<String> manager = home.get(Lineage.idOf(unit))
                .flatMap(live -> FieldOwners.of(live)
                        .field("metadata")
                        .field("annotations")
                        .field(Extensions.APPROVE_PRUNE)
                        .manager());
        return Optional.of(
                new PruneApproved(runId, prune.revision(), prune.objects().size(), manager.orElse(null)));
    }

    /** An approval is used up by the run that relies on it. */
    void done() throws IOException, InterruptedException {
        if (!unit.isMarkedForDeletion()
                && unit.held().isPresent()
                && Extensions.value(unit, Extensions.APPROVE).isPresent()) {
            recorder.useUp(unit, Extensions.APPROVE);
        }
        if (!unit.isMarkedForDeletion()
                && asked.filter(prune -> !prune.objects().isEmpty() && PruneApproval.covers(unit, prune))
                        .isPresent()) {
            recorder.useUp(unit, Extensions.APPROVE_PRUNE);
        }
    }

    /** The message of a hold that Ready does not show, when it is news. */
    Optional<String> warning(Result result) {
        return hold.filter(held -> result instanceof Result.Done && held.deferred() && held.needsApproval())
                .map(Hold::message)
                .filter(message -> unit.condition(Conditions.PRUNE_HELD)
                        .filter(told -> message.equals(told.getMessage()))
                        .isEmpty());
    }

    /** Once a plan has passed, what Flux left no longer counts. */
    StatusEdit release(StatusEdit edit) {

        return passed
                ? inherited.map(kept -> kept.writeTo(edit)).orElseGet(() -> edit.remove(Inheritance.CONDITION))
                : edit;
    }

    StatusEdit note(StatusEdit edit, Result result) {
        release(edit);
        Backlog left = backlog;
        if (result instanceof Result.Failed failed) {
            states.await(() -> false, Optional.empty());
            hold.filter(unused -> failed.reason().equals(Hold.PRUNE_HELD)).ifPresent(held -> held.writeTo(edit));
            left = failed.reason().equals(Result.PRUNE_FAILED)
                    ? backlog.applied()
                    : backlog.broken(unit, peers, clock.instant());
        } else if (result instanceof Result.Done || result instanceof Result.Held) {
            if (hold.isEmpty()
                    && (asked.isPresent()
                            || unit.condition(Conditions.PRUNE_HELD).isEmpty())) {
                return edit.remove(Conditions.PRUNE_HELD).remove(Backlog.CONDITION);
            }
            hold.ifPresent(held -> held.writeTo(edit));
            left = backlog.applied();
        }
        // A change that no source has brought concerns no other unit.
        return unit.hasSource() ? left.writeTo(edit) : edit;
    }
}
