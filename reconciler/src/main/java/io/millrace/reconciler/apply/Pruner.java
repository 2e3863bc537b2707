package io.millrace.reconciler.apply;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Retry;
import io.millrace.reconciler.apply.ChangeSet.Leaving;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.peers.Precedence;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Deletes what has left a unit. */
record Pruner(UnitClient client, Planner planner, Peers peers, Mask mask, Journal journal, Set<String> wantedUids) {
    private static final int TRIES = 5;

    /** Returns those that it deleted. One that cannot be deleted does not keep the others, and is orphaned after an error that is {@code hopeless}. */
    List<ObjectId> prune(List<ObjectId> objects, Predicate<ApiException> hopeless)
            throws RunFailure, IOException, InterruptedException {
        List<ObjectId> deleted = new ArrayList<>();
        List<RunFailure> failures = new ArrayList<>();
        Optional<ApiException> silence = Optional.empty();
        for (ObjectId id : objects) {
            try {
                // Each further request would wait as long.
                if (silence.isPresent()) {
                    throw silence.get();
                }
                List<JsonNode> sent = new ArrayList<>();
                if (Retry.upTo(TRIES, () -> prune(id, sent), ApiException.class, ApiException::isStale)) {
                    deleted.add(id);
                }
            } catch (ApiException e) {
                client.refused(e);
                silence = Optional.of(e).filter(error -> error.status() == 0);
                RunFailure failure = ApiFailure.of(Result.PRUNE_FAILED, id, "delete", e);
                if (hopeless.test(e)) {
                    journal.gone(
                            Action.ORPHANED,
                            id,
                            Optional.empty(),
                            Optional.of(Texts.message(failure.result(mask::hide).message())));
                } else {
                    failures.add(failure);
                }
            }
        }
        RunFailure.throwAll(failures);
        return deleted;
    }

    /** Looks again just before the delete, and deletes only the very object that it looked at. It adds that to {@code sent}. */
    private boolean prune(ObjectId id, List<JsonNode> sent) throws IOException, InterruptedException {
        Leaving leaving = planner.look(id, wantedUids).orElse(null);
        if (leaving == null) {
            // A delete that landed with no answer is sent again, and then finds nothing.
            Optional<JsonNode> last = sent.stream().reduce((earlier, later) -> later);
            if (last.isPresent() || client.api().getAtAnyVersion(id).isEmpty()) {
                journal.gone(Action.DELETED, id, last, last.isPresent() ? Optional.empty() : Optional.of(Leaving.GONE));
            }
            return last.isPresent();
        }
        JsonNode live = leaving.live().orElseThrow();
        // This is asked only now, when the other units on the source have had their turn to let go of it too.
        Optional<String> objection = leaving.objection()
                .or(() -> Precedence.otherHolders(client.unit(), id, peers)
                        .filter(other -> !client.unit().isAliasOf(other))
                        .findFirst()
                        .map(other -> other.key() + " holds it too"));
        if (objection.isEmpty() && !live.path("metadata").has("deletionTimestamp")) {
            // After the look, so that a takeover is either seen here or has fenced this version off.
            journal.holds();
            sent.add(live);
            client.api().delete(live);
        }
        journal.gone(objection.isEmpty() ? Action.DELETED : Action.ORPHANED, id, leaving.live(), objection);
        return objection.isEmpty();
    }
}
