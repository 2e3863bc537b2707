package io.millrace.reconciler.run;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.decide.PruneGate;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.plan.Plan.Leaving;
import io.millrace.reconciler.plan.Planner;
import io.millrace.reconciler.plan.Scope;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Deletes what has left a unit. */
final class Pruner {
    private static final int TRIES = 5;

    private final Scope scope;
    private final Claim<?> claim;
    private final Journal journal;
    private final Set<String> wantedUids;
    private final Predicate<ApiException> hopeless;

    /** An object is orphaned after an error that is {@code hopeless}. */
    Pruner(Scope scope, Claim<?> claim, Journal journal, Set<String> wantedUids, Predicate<ApiException> hopeless) {
        this.scope = scope;
        this.claim = claim;
        this.journal = journal;
        this.wantedUids = wantedUids;
        this.hopeless = hopeless;
    }

    /** Returns those that it deleted. One that cannot be deleted does not keep the others. */
    List<ObjectId> prune(List<ObjectId> objects) throws RunFailure, IOException, InterruptedException {
        List<ObjectId> deleted = new ArrayList<>();
        List<RunFailure> failures = new ArrayList<>();
        Optional<ApiException> silence = Optional.empty();
        for (ObjectId id : objects) {
            try {
                // Each further request would wait as long.
                if (silence.isPresent()) {
                    throw silence.get();
                }
                if (prune(id)) {
                    deleted.add(id);
                }
            } catch (ApiException e) {
                scope.applied().refused(e);
                silence = Optional.of(e).filter(error -> error.status() == 0);
                RunFailure failure = Scope.failure(Result.PRUNE_FAILED, id, "delete", e);
                if (hopeless.test(e)) {
                    journal.gone(
                            Action.ORPHANED,
                            id,
                            Optional.empty(),
                            Optional.of(Texts.message(
                                    failure.result(scope.mask()::hide).message())));
                } else {
                    failures.add(failure);
                }
            }
        }
        RunFailure.throwAll(failures);
        return deleted;
    }

    /** Looks again just before each delete, and deletes only the very object that it looked at. */
    private boolean prune(ObjectId id) throws IOException, InterruptedException {
        Optional<JsonNode> sent = Optional.empty();
        for (int tries = 1; ; tries++) {
            Leaving leaving = new Planner(scope).look(id, wantedUids).orElse(null);
            if (leaving == null) {
                // A delete that landed with no answer is sent again, and then finds nothing.
                if (sent.isPresent() || scope.api().getAtAnyVersion(id).isEmpty()) {
                    journal.gone(
                            Action.DELETED, id, sent, sent.isPresent() ? Optional.empty() : Optional.of(Leaving.GONE));
                }
                return sent.isPresent();
            }
            JsonNode live = leaving.live().orElseThrow();
            // This is asked only now, when the other units on the source have had their turn to let go of it too.
            Optional<String> objection = leaving.objection()
                    .or(() -> PruneGate.otherHolder(scope.unit(), id, scope.peers())
                            .map(other -> other + " holds it too"));
            try {
                if (objection.isEmpty() && !live.path("metadata").has("deletionTimestamp")) {
                    // After the look, so that a takeover is either seen here or has fenced this version off.
                    claim.holds();
                    sent = Optional.of(live);
                    scope.api().delete(live);
                }
            } catch (ApiException e) {
                if ((e.status() == 409 || e.status() == 404) && tries < TRIES) {
                    continue;
                }
                throw e;
            }
            journal.gone(objection.isEmpty() ? Action.DELETED : Action.ORPHANED, id, leaving.live(), objection);
            return objection.isEmpty();
        }
    }
}
