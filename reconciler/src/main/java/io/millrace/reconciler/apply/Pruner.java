package io.millrace.reconciler.apply;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Retry;
import io.millrace.reconciler.apply.ChangeSet.Leaving;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.peers.Precedence;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Deletes what has left a unit. */
record Pruner(
        UnitClient client,
        Planner planner,
        Tracker tracker,
        Peers peers,
        Mask mask,
        Journal journal,
        Set<String> wantedUids) {
    private static final int TRIES = 5;

    /**
     * Returns those that it deleted, or nothing if the run is overtaken. One that cannot be deleted does not keep the others, and is
     * orphaned after an error that is {@code hopeless}.
     */
    Optional<List<ObjectId>> prune(List<Leaving> objects, Predicate<ApiException> hopeless)
            throws RunFailure, IOException, InterruptedException {
        List<ObjectId> deleted = new ArrayList<>();
        List<RunFailure> failures = new ArrayList<>();
        AtomicReference<ApiException> silence = new AtomicReference<>();
        for (List<Leaving> batch : Lanes.batches(objects, Leaving::id)) {
            if (journal.isOvertaken()) {
                RunFailure.throwAll(failures);
                return Optional.empty();
            }
            List<Lanes.Outcome<Leaving, Optional<Leaving>>> outcomes =
                    client.lanes().each(batch, planned -> prune(planned, silence), refusal -> true);
            // All that has gone is recorded before any error can end the run.
            for (Lanes.Outcome<Leaving, Optional<Leaving>> outcome : outcomes.stream()
                    .sorted(Comparator.comparing(each -> each.error() != null))
                    .toList()) {
                ObjectId id = outcome.item().id();
                try {
                    Leaving left = outcome.get().orElse(null);
                    if (left != null) {
                        journal.record(journal.records().gone(left.action(), id, left.live(), left.objection()));
                        tracker.of(client.unit()).left(id);
                    }
                    if (left != null && left.objection().isEmpty()) {
                        deleted.add(id);
                    }
                } catch (ApiException e) {
                    client.refused(e);
                    RunFailure failure = ApiFailure.of(Result.PRUNE_FAILED, id, "delete", e);
                    if (hopeless.test(e)) {
                        journal.record(journal.records()
                                .gone(
                                        Action.ORPHANED,
                                        id,
                                        Optional.empty(),
                                        Optional.of(Texts.message(
                                                failure.result(mask::hide).message()))));
                    } else {
                        failures.add(failure);
                    }
                }
            }
        }
        RunFailure.throwAll(failures);
        return objects.isEmpty() || journal.renew() ? Optional.of(deleted) : Optional.empty();
    }

    /** How the object has left; empty if it is still wanted, or the spec has changed. Once a request has met with {@code silence}, each further one would wait as long. */
    private Optional<Leaving> prune(Leaving planned, AtomicReference<ApiException> silence)
            throws RunFailure, IOException, InterruptedException {
        if (silence.get() != null) {
            throw silence.get();
        }
        List<JsonNode> sent = new ArrayList<>();
        try {
            return Retry.upTo(TRIES, () -> tryOnce(planned, sent), ApiException.class, ApiException::isStale);
        } catch (ApiException e) {
            if (e.status() == 0) {
                silence.set(e);
            }
            throw e;
        }
    }

    /** Deletes only the very object that was looked at, and adds that to {@code sent}. */
    private Optional<Leaving> tryOnce(Leaving planned, List<JsonNode> sent) throws IOException, InterruptedException {
        ObjectId id = planned.id();
        boolean asPlanned = sent.isEmpty() && isAsPlanned(planned);
        Leaving leaving = asPlanned ? planned : planner.look(id, wantedUids).orElse(null);
        if (leaving == null) {
            // A delete that landed with no answer is sent again, and then finds nothing.
            Optional<JsonNode> last = sent.stream().reduce((earlier, later) -> later);
            return last.isPresent() || client.api().getAtAnyVersion(id).isEmpty()
                    ? Optional.of(
                            new Leaving(id, last, last.isPresent() ? Optional.empty() : Optional.of(Leaving.GONE)))
                    : Optional.empty();
        }
        JsonNode live = leaving.live().orElseThrow();
        // This is asked only now, when the other units on the source have had their turn to let go of it too.
        Optional<String> objection = leaving.objection()
                .or(() -> Precedence.otherHolders(client.unit(), id, peers)
                        .filter(other -> !client.unit().isAliasOf(other))
                        .findFirst()
                        .map(other -> other.key() + " holds it too"));
        if (objection.isEmpty() && !live.path("metadata").has("deletionTimestamp")) {
            if (!journal.renew()) {
                return Optional.empty();
            }
            sent.add(live);
            client.api().delete(live);
        }
        return Optional.of(new Leaving(id, leaving.live(), objection));
    }

    /** Whether the plan's look still stands, as far as the watch knows. If it does not, the delete's preconditions fail. */
    private boolean isAsPlanned(Leaving planned) {
        return planned.live()
                        .filter(live -> !wantedUids.contains(Json.text(live, "/metadata/uid")))
                        .isPresent()
                && tracker.covers(client.api(), planned.id())
                && tracker.of(client.unit()).isAsRead(planned.id());
    }
}
