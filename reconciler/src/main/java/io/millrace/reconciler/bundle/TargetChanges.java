package io.millrace.reconciler.bundle;

import io.millrace.events.Action;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.bundle.decide.Trust;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Prune;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a run must do to a Bundle's targets.
 *
 * @param revision the digest of the PEM text; empty for a deletion
 * @param defaultsVersion empty if the Bundle has no default CAs
 * @param existing how many targets the Bundle has
 */
record TargetChanges(Trust trust, String revision, String defaultsVersion, List<TargetChange> all, int existing) {
    boolean isDeletion() {
        return revision.isEmpty();
    }

    boolean hasNews() {
        return trust.hasNews() || all.stream().anyMatch(TargetChange::isNews);
    }

    Plan plan(Bundle bundle) {
        List<Plan.Write> writes = all.stream()
                .filter(TargetChange::writes)
                .map(change -> new Plan.Write(
                        change.id(),
                        change.action(),
                        change instanceof TargetChange.Put put && put.before().isPresent()
                                ? List.of("data")
                                : List.of()))
                .toList();
        List<ObjectId> kept = all.stream()
                .filter(change -> !(change instanceof TargetChange.Remove))
                .map(TargetChange::id)
                .toList();
        Plan plan = Plan.of(writes);
        return plan.pruning(new Prune(
                        plan.deletes(),
                        kept,
                        List.of(),
                        isDeletion() ? Prune.lastRevision(bundle) : revision,
                        Prune.Mode.EXCLUSIVE,
                        false,
                        existing))
                .idleIf(!hasNews())
                .named(revision)
                .doing(trust.moves().stream()
                        .filter(move -> move.action() != Action.ADOPTED)
                        .map(Trust.Move::message)
                        .collect(Collectors.joining("; ")));
    }

    TargetChanges withoutRemovals() {
        return new TargetChanges(
                isDeletion() ? Trust.UNCHANGED : trust,
                revision,
                defaultsVersion,
                all.stream()
                        .map(change ->
                                change instanceof TargetChange.Remove ? new TargetChange.Keep(change.id()) : change)
                        .toList(),
                existing);
    }

    Set<Action> actions() {
        return all.stream().map(TargetChange::action).collect(Collectors.toSet());
    }
}
