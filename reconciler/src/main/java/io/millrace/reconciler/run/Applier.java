package io.millrace.reconciler.run;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.ApplyOrder;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.PruneRule;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.plan.OldVersions;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Replacement;
import io.millrace.reconciler.plan.Scope;
import io.millrace.reconciler.plan.Wanted;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Writes the objects of a stage. */
final class Applier {
    private static final Duration CRD_WAIT = Duration.ofSeconds(10);
    private static final Duration DELETE_WAIT = Duration.ofSeconds(2);
    private static final int TRIES = 5;

    private final Scope scope;
    private final ObjectApi api;
    private final Claim<?> claim;
    private final Journal journal;
    private final Set<String> wantedUids;

    /** Adds to {@code wantedUids} as it writes. */
    Applier(Scope scope, Claim<?> claim, Journal journal, Set<String> wantedUids) {
        this.scope = scope;
        this.api = scope.api();
        this.claim = claim;
        this.journal = journal;
        this.wantedUids = wantedUids;
    }

    static Action action(Wanted entry) {
        return !entry.drift().isEmpty()
                ? Action.DRIFT_CORRECTED
                : entry.live().isPresent() ? Action.CONFIGURED : Action.CREATED;
    }

    /** An object that is refused does not keep the others from being written. */
    void apply(List<Wanted> stage, Plan plan) throws RunFailure, IOException, InterruptedException {
        List<RunFailure> errors = new ArrayList<>();
        for (Wanted entry : stage) {
            claim.renew();
            try {
                write(entry);
            } catch (ApiException e) {
                scope.applied().refused(e);
                if (e.leavesDoubt()) {
                    recordIfLanded(entry);
                }
                errors.add(Scope.failure(Result.RECONCILIATION_FAILED, entry.id(), "apply", e));
                if (e.passing()) {
                    break;
                }
            } catch (RunFailure e) {
                errors.add(e);
            }
        }
        RunFailure.throwAll(errors);
        long deadline = System.nanoTime() + CRD_WAIT.toNanos();
        for (Wanted entry : stage) {
            if (ApplyOrder.isCrd(entry.id())) {
                awaitServed(entry.object(), plan, deadline);
            }
        }
    }

    private void write(Wanted entry) throws RunFailure, IOException, InterruptedException {
        Optional<JsonNode> before = entry.live();
        Action action = action(entry);
        List<String> dropped = new ArrayList<>();
        JsonNode live;
        try {
            live = send(entry, dropped);

        } catch (ApiException e) {
            if (e.passing()) {
                throw e;
            }
            RunFailure.throwAll(
                    new Replacement(scope).objection(entry, "apply", e).stream().toList());
            remove(entry.id(), before.orElseThrow());
            live = scope.apply(entry.rendered(), dropped);
            before = Optional.empty();
            action = Action.CREATED;
        }
        record(entry, action, before, live, dropped);
    }

    /** If the object cannot be read either, the next run's baseline finds it. */
    private void recordIfLanded(Wanted entry) throws IOException, InterruptedException {
        JsonNode live;
        try {
            live = api.get(entry.id())
                    .filter(found -> PruneRule.carries(found, scope.unit().ownerLabels()))
                    .orElse(null);
            if (live == null
                    || entry.live()
                            .filter(before -> Differences.between(before, live).isEmpty())
                            .isPresent()
                    || !Differences.between(live, scope.dryRun(entry.object())).isEmpty()) {
                return;
            }
        } catch (ApiException e) {
            return;
        }
        Optional<JsonNode> before =
                entry.live().filter(old -> old.at("/metadata/uid").equals(live.at("/metadata/uid")));
        record(entry, before.equals(entry.live()) ? action(entry) : Action.CREATED, before, live, List.of());
    }

    private void record(Wanted entry, Action action, Optional<JsonNode> before, JsonNode live, List<String> dropped)
            throws IOException, InterruptedException {
        wantedUids.add(Json.text(live, "/metadata/uid"));
        boolean changed =
                before.isEmpty() || !Differences.between(before.get(), live).isEmpty();
        ObjectChanged change =
                journal.records().present(changed ? action : Action.ADOPTED, entry.rendered(), before, live);
        journal.publish(List.of(
                dropped.isEmpty()
                        ? change
                        : ObjectChanged.newBuilder(change)
                                .setMessage(Texts.message(
                                        scope.mask().hide("its kind has no " + String.join(", ", dropped))))
                                .build()));

        Instant now = scope.clock().instant();
        journal.trial().written(live, entry.drift().isEmpty());
        if (!entry.drift().isEmpty()) {
            scope.applied().corrected(entry.id(), entry.drift(), now);
        }
        scope.applied().equal(entry.id(), Wanted.digest(entry.rendered()), live, now);
    }

    /** Takes kubectl's fields over, and applies. Ignored fields are sent as they are live, so that must hold when they arrive. */
    private JsonNode send(Wanted entry, List<String> dropped) throws RunFailure, ApiException, InterruptedException {
        Optional<JsonNode> live = entry.live();
        for (int tries = 1; ; tries++) {
            try {
                Optional<ObjectNode> patch =
                        live.flatMap(found -> scope.takeover(entry.id()).patch(entry.rendered(), found));
                if (patch.isPresent()) {
                    live = Optional.of(
                            api.merge(entry.id(), patch.get(), scope.unit().fieldManager()));
                }
                ObjectNode object = live.isPresent()
                        ? scope.ignoredFields().spareAtVersion(entry.rendered(), live.get())
                        : entry.rendered();
                return scope.apply(object, dropped);
            } catch (ApiException e) {
                boolean outdated = live.filter(found -> OldVersions.explain(e, entry.id(), found))
                        .isPresent();
                if (live.isEmpty() || (e.status() != 409 && e.status() != 404 && !outdated) || tries == TRIES) {
                    throw e;
                }
                live = api.get(entry.id());
                if (outdated && live.isPresent()) {
                    live = Optional.of(api.merge(
                            entry.id(),
                            OldVersions.patch(entry.id(), live.get()),
                            scope.unit().fieldManager()));
                }
            }
        }
    }

    /** Deletes the very object that was judged, and gives it a moment to go. */
    private void remove(ObjectId id, JsonNode judged) throws RunFailure, IOException, InterruptedException {
        long deadline = System.nanoTime() + DELETE_WAIT.toNanos();
        for (Optional<JsonNode> live = api.get(id); live.isPresent(); live = api.get(id)) {
            if (!live.get().at("/metadata/uid").equals(judged.at("/metadata/uid"))
                    || !PruneRule.carries(live.get(), scope.unit().ownerLabels())
                    || System.nanoTime() > deadline) {
                throw new RunFailure(
                        Result.RECONCILIATION_FAILED,
                        id + " has an immutable field to change, and the old object is not gone yet",
                        Result.Retry.SOON);
            }
            if (live.get().path("metadata").has("deletionTimestamp")) {
                Thread.sleep(50);
            } else {
                claim.holds();
                api.delete(live.get());
                journal.gone(
                        Action.DELETED, id, live, Optional.of("it is made anew, since an immutable field has changed"));
            }
        }
    }

    /** The API server takes a moment to serve a new kind. If it never does, the next stage's dry run says so. */
    private void awaitServed(JsonNode crd, Plan plan, long deadline) throws ApiException, InterruptedException {
        Optional<ObjectId> user = plan.wanted()
                .map(Wanted::id)
                .filter(id -> id.is(Json.text(crd, "/spec/group"), Json.text(crd, "/spec/names/kind")))
                .findFirst();
        while (user.isPresent() && api.namespaced(user.get()).isEmpty() && System.nanoTime() < deadline) {
            Thread.sleep(50);
        }
    }
}
