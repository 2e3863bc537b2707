package io.millrace.reconciler.apply;

import static java.util.Objects.requireNonNull;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Retry;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Writes the objects of a stage. */
final class Applier {

    private static final Duration DELETE_WAIT = Duration.ofSeconds(2);
    private static final int TRIES = 5;

    private final ObjectApi api;
    private final UnitClient client;
    private final ObjectStates states;
    private final Mask mask;
    private final Clock clock;
    private final Journal journal;
    private final Set<String> wantedUids;
    private final boolean baselined;
    private boolean answered = true;

    /** Adds to {@code wantedUids} as it writes. */
    Applier(
            UnitClient client,
            ObjectStates states,
            Mask mask,
            Clock clock,
            Journal journal,
            Set<String> wantedUids,
            boolean baselined) {
        this.baselined = baselined;
        this.client = client;
        this.states = states;
        this.mask = mask;
        this.clock = clock;
        this.journal = journal;
        this.wantedUids = wantedUids;
        this.api = client.api();
    }

    /** What the API server made of an object, and the fields that had to be left out. */
    private record Written(JsonNode live, List<String> dropped) {}

    /** False if the run is overtaken. An object that is refused does not keep the others from being written. */
    boolean apply(List<DesiredObject> stage, ChangeSet plan) throws RunFailure, IOException, InterruptedException {
        List<RunFailure> errors = new ArrayList<>();
        for (List<DesiredObject> batch : Lanes.batches(stage, DesiredObject::id)) {
            if (journal.isOvertaken()) {
                RunFailure.throwAll(errors);
                return false;
            }
            if (!write(batch, errors)) {
                break;
            }
        }
        if (stage.size() == 1 && !errors.isEmpty() && answered) {
            // It may have had no dry run. A retry will, and the same fault must read the same both times.
            new Validator(client, mask).validate(List.of(stage.get(0).untried()), List.of());
        }
        RunFailure.throwAll(errors);
        List<ObjectId> users = stage.stream()
                .filter(entry -> entry.id().isCrd())
                .flatMap(crd -> plan.wanted()
                        .map(DesiredObject::id)
                        .filter(id -> id.is(
                                Json.text(crd.object(), "/spec/group"), Json.text(crd.object(), "/spec/names/kind")))
                        .limit(1))
                .toList();
        client.awaitServed(users);
        return true;
    }

    /** Adds to {@code errors}, and returns false after one that the next write would meet too. */
    private boolean write(List<DesiredObject> batch, List<RunFailure> errors) throws IOException, InterruptedException {
        List<Lanes.Outcome<DesiredObject, Written>> outcomes = client.lanes()
                .each(
                        batch,
                        entry -> {
                            journal.renew();
                            List<String> dropped = new ArrayList<>();
                            return new Written(send(entry, dropped), dropped);
                        },
                        refusal -> !refusal.passing());
        // All that has landed is recorded before any error can end the run.
        for (Lanes.Outcome<DesiredObject, Written> outcome : outcomes) {
            Written written = outcome.value();
            if (written != null) {
                record(
                        outcome.item(),
                        outcome.item().action(),
                        outcome.item().live(),
                        written.live(),
                        written.dropped());
            }
        }
        boolean goesOn = outcomes.size() == batch.size();
        for (Lanes.Outcome<DesiredObject, Written> outcome : outcomes) {
            DesiredObject entry = outcome.item();
            try {
                if (outcome.error() instanceof ApiException refusal && !refusal.passing()) {
                    replace(entry, refusal);
                } else {
                    outcome.get();
                }
            } catch (ApiException e) {
                client.refused(e);
                if (e.leavesDoubt() && answered) {
                    recordIfLanded(entry);
                }
                errors.add(ApiFailure.of(Result.RECONCILIATION_FAILED, entry.id(), "apply", e));
                goesOn &= !e.passing();
            } catch (RunFailure e) {
                errors.add(e);
            }
        }
        return goesOn;
    }

    /** Makes an object anew, if force may meet the refusal. */
    private void replace(DesiredObject entry, ApiException refusal)
            throws RunFailure, IOException, InterruptedException {
        RunFailure.throwAll(new Replacement(client, mask)
                .objection(entry, "apply", refusal).stream().toList());
        remove(entry.id(), entry.live().orElseThrow());
        List<String> dropped = new ArrayList<>();
        record(entry, Action.CREATED, Optional.empty(), client.apply(entry.rendered(), dropped), dropped);
    }

    /** If the object cannot be read either, the next run's baseline finds it. */
    private void recordIfLanded(DesiredObject entry) throws IOException, InterruptedException {
        JsonNode live;
        try {
            live = api.get(entry.id())
                    .filter(found -> OwnerLabels.areOn(found, client.unit().ownerLabels()))
                    .orElse(null);
            if (live == null
                    || entry.live()
                            .filter(before -> Differences.between(before, live).isEmpty())
                            .isPresent()
                    || !Differences.between(live, client.dryRun(entry.object())).isEmpty()) {
                return;
            }
        } catch (ApiException e) {
            answered = e.status() != 0;
            return;
        }
        Optional<JsonNode> before =
                entry.live().filter(old -> old.at("/metadata/uid").equals(live.at("/metadata/uid")));
        record(entry, before.equals(entry.live()) ? entry.action() : Action.CREATED, before, live, List.of());
    }

    private void record(
            DesiredObject entry, Action action, Optional<JsonNode> before, JsonNode live, List<String> dropped)
            throws IOException, InterruptedException {
        wantedUids.add(Json.text(live, "/metadata/uid"));
        boolean changed =
                before.isEmpty() || !Differences.between(before.get(), live).isEmpty();
        if (changed
                || !baselined
                || !entry.drift().isEmpty()
                || states.wasApplied(entry.id(), "").isEmpty()) {
            ObjectChanged change =
                    journal.records().present(changed ? action : Action.ADOPTED, entry.rendered(), before, live);
            journal.record(
                    dropped.isEmpty()
                            ? change
                            : ObjectChanged.newBuilder(change)
                                    .setMessage(
                                            Texts.message(mask.hide("its kind has no " + String.join(", ", dropped))))
                                    .build());
        }

        Instant now = clock.instant();
        if (changed) {
            journal.unproven().written(live, entry.drift().isEmpty());
        } else {
            journal.unproven().found(live);
        }
        if (!entry.drift().isEmpty()) {
            states.corrected(entry.id(), entry.drift(), now);
        }
        states.equal(entry.id(), DesiredObject.digest(entry.rendered()), live, now);
    }

    /** Takes kubectl's fields over, and applies. Ignored fields are sent as they are live, so that must hold when they arrive. */
    private JsonNode send(DesiredObject entry, List<String> dropped)
            throws RunFailure, IOException, InterruptedException {
        ObjectId id = entry.id();
        AtomicReference<Optional<JsonNode>> seen = new AtomicReference<>(entry.live());
        return Retry.upTo(
                TRIES,
                () -> {
                    Optional<ObjectNode> patch = requireNonNull(seen.get())
                            .flatMap(found -> client.takeover(id).patch(entry.rendered(), found));
                    if (patch.isPresent()) {
                        seen.set(Optional.of(
                                api.merge(id, patch.get(), client.unit().fieldManager())));
                    }
                    Optional<JsonNode> live = requireNonNull(seen.get());
                    return client.apply(
                            live.isPresent()
                                    ? client.ignoredFields().spareAtVersion(entry.rendered(), live.get())
                                    : entry.rendered(),
                            dropped);
                },
                ApiException.class,
                error -> {
                    Optional<JsonNode> before = requireNonNull(seen.get());
                    boolean outdated = before.filter(found -> OldVersions.explain(error, id, found))
                            .isPresent();
                    if (before.isEmpty() || !(error.isStale() || outdated)) {
                        return false;
                    }
                    Optional<JsonNode> live = api.get(id);
                    seen.set(
                            outdated && live.isPresent()
                                    ? Optional.of(api.merge(
                                            id,
                                            OldVersions.patch(id, live.get()),
                                            client.unit().fieldManager()))
                                    : live);
                    return true;
                });
    }

    /** Deletes the very object that was judged, and gives it a moment to go. */
    private void remove(ObjectId id, JsonNode judged) throws RunFailure, IOException, InterruptedException {
        RunFailure failure = new RunFailure(
                Result.RECONCILIATION_FAILED,
                id + " has an immutable field to change, and the old object is not gone yet",
                Result.Retry.SOON);
        boolean gone = Retry.until(DELETE_WAIT, () -> {
            Optional<JsonNode> live = api.get(id);
            if (live.filter(found -> !found.at("/metadata/uid").equals(judged.at("/metadata/uid"))
                            || !OwnerLabels.areOn(found, client.unit().ownerLabels()))
                    .isPresent()) {
                throw failure;
            }
            if (live.isEmpty() || live.get().path("metadata").has("deletionTimestamp")) {
                return live.isEmpty();
            }
            journal.holds();
            api.delete(live.get());
            journal.gone(
                    Action.DELETED, id, live, Optional.of("it is made anew, since an immutable field has changed"));
            return api.get(id).isEmpty();
        });
        if (!gone) {
            throw failure;
        }
    }
}
