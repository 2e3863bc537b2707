package io.millrace.reconciler.plan;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.ApplyOrder;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.PruneRule;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.plan.Plan.Leaving;
import io.millrace.reconciler.plan.Plan.State;
import io.millrace.reconciler.plan.Plan.Wanted;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes a unit's plan with reads and dry runs. */
public final class Planner {
    public static final String PRUNE_IS_OFF = "spec.prune is false";

    private static final int MAX_ERRORS = 20;

    private final ObjectApi api;
    private final Unit unit;
    private final Mask mask;

    public Planner(ObjectApi api, Unit unit, Mask mask) {
        this.api = api;
        this.unit = unit;
        this.mask = mask;
    }

    /** The plan, with its first stage of writes already validated. Later stages may need what that one makes. */
    public Plan plan(List<ObjectNode> objects) throws RunFailure, InterruptedException {
        Map<String, Wanted> wanted = new HashMap<>();
        for (ObjectNode object : objects.stream()
                .sorted(Comparator.comparing(ObjectId::of, ApplyOrder.IDS))
                .toList()) {
            Wanted entry;
            try {
                entry = compare(object, objects);
            } catch (RunFailure e) {
                return upTo(ObjectId.of(object), wanted.values(), e);
            }
            if (wanted.put(entry.id().inventoryId(), entry) != null) {
                throw RunFailure.build(entry.id() + " is rendered twice");
            }
        }
        Set<String> uids = uids(wanted.values().stream().flatMap(entry -> entry.live().stream()));
        return validated(new Plan(ordered(wanted.values().stream()), leaving(wanted.keySet(), uids), Optional.empty()));
    }

    /** An earlier stage may hold the cure for an object that cannot be read, such as the revert of its CRD. */
    private Plan upTo(ObjectId unreadable, Collection<Wanted> known, RunFailure failure)
            throws RunFailure, InterruptedException {
        Plan plan = new Plan(
                ordered(known.stream().filter(entry -> ApplyOrder.stage(entry.id()) < ApplyOrder.stage(unreadable))),
                List.of(),
                Optional.of(failure));
        if (!plan.writes()) {
            throw failure;
        }
        return validated(plan);
    }

    private static List<Wanted> ordered(Stream<Wanted> entries) {
        return entries.sorted(Comparator.comparing(Wanted::id, ApplyOrder.IDS)).toList();
    }

    private Plan validated(Plan plan) throws RunFailure, InterruptedException {
        validate(plan.stages().stream().findFirst().orElse(List.of()));
        return plan.withFirstStageValidated();
    }

    /** Dry-runs what is not yet validated in a stage, and reports all its errors together. */
    public void validate(List<Wanted> stage) throws RunFailure, InterruptedException {
        List<String> errors = new ArrayList<>();
        for (Wanted entry : stage) {
            try {
                if (!entry.validated() && errors.size() < MAX_ERRORS) {
                    api.dryRun(entry.object(), unit.fieldManager());
                }
            } catch (ApiException e) {
                if (e.passing()) {
                    throw failure(Result.RECONCILIATION_FAILED, entry.id(), "dry-run", e);
                }
                String note = Controls.forced(entry.object())
                        ? " (Millrace does not implement " + Kustomization.GROUP + "/force)"
                        : "";
                errors.add(describe(entry.id(), "dry-run", e) + note);
            }
        }
        if (!errors.isEmpty()) {
            throw new RunFailure(Result.RECONCILIATION_FAILED, String.join("\n", errors), Result.Retry.AT_INTERVAL);
        }
    }

    /**
     * Looks at an object that is no longer rendered; empty when there is nothing to do about it.
     *
     * @param wantedUids guards an object that is still wanted under another group or spelling
     */
    public Optional<Leaving> look(ObjectId id, Set<String> wantedUids) throws ApiException, InterruptedException {
        Optional<JsonNode> found = api.getAtAnyVersion(id);
        found.ifPresent(mask::addSecretsIn);
        return found.filter(live -> !wantedUids.contains(Json.text(live, "/metadata/uid")))
                .map(live -> new Leaving(id, Optional.of(live), PruneRule.objection(live, unit.ownerLabels())));
    }

    public static Set<String> uids(Stream<JsonNode> objects) {
        return objects.map(object -> Json.text(object, "/metadata/uid")).collect(Collectors.toSet());
    }

    public static RunFailure failure(String reason, ObjectId id, String verb, ApiException error) {
        return new RunFailure(
                reason, describe(id, verb, error), error.passing() ? Result.Retry.SOON : Result.Retry.AT_INTERVAL);
    }

    private static String describe(ObjectId id, String verb, ApiException error) {
        String message = Texts.describe(error);
        // Even a value too short for the mask must not come back in an error about its own Secret.
        return id + " " + verb + " failed: "
                + (Mask.isSecret(id)
                        ? message.replaceAll("(got |Invalid value: )(\"(?:[^\"\\\\]++|\\\\.)*+\"|&.*|[^:,]*)", "$1***")
                        : message);
    }

    private Wanted compare(ObjectNode object, List<ObjectNode> all) throws RunFailure, InterruptedException {
        Optional<JsonNode> live;
        try {
            if (!namespaced(ObjectId.of(object), all)) {
                // kustomize gives the target namespace to every kind that it does not know.
                object.withObjectProperty("metadata").remove("namespace");
            }
            live = api.get(ObjectId.of(object));
        } catch (ApiException e) {
            throw failure(Result.RECONCILIATION_FAILED, ObjectId.of(object), "query", e);
        }
        if (Controls.ignored(object)
                || live.filter(found -> Controls.ignored(found) || Controls.createOnly(object))
                        .isPresent()) {
            return new Wanted(object, live, State.SKIPPED, false);
        }
        if (live.isEmpty()) {
            return new Wanted(object, live, State.DIFFERS, false);
        }
        mask.addSecretsIn(live.get());
        try {
            JsonNode result = api.dryRun(object, unit.fieldManager());
            return new Wanted(
                    object, live, Differences.between(live.get(), result).isEmpty() ? State.SAME : State.DIFFERS, true);
        } catch (ApiException e) {
            if (e.passing()) {
                throw failure(Result.RECONCILIATION_FAILED, ObjectId.of(object), "dry-run", e);
            }
            // It may need an earlier stage, such as a new field in its CRD. Its own stage asks again.
            return new Wanted(object, live, State.DIFFERS, false);
        }
    }

    /** A kind that the cluster does not serve yet may have its CRD in the same render. */
    private boolean namespaced(ObjectId id, List<ObjectNode> all) throws ApiException, InterruptedException {
        return api.namespaced(id)
                .orElseGet(() -> all.stream()
                        .noneMatch(crd -> ApplyOrder.isCrd(ObjectId.of(crd))
                                && id.is(Json.text(crd, "/spec/group"), Json.text(crd, "/spec/names/kind"))
                                && Json.text(crd, "/spec/scope").equals("Cluster")));
    }

    private List<Leaving> leaving(Set<String> wantedIds, Set<String> wantedUids) throws InterruptedException {
        List<ObjectId> stale = unit.inventory().stream()
                .filter(id -> !wantedIds.contains(id.inventoryId()))
                .sorted(ApplyOrder.IDS.reversed())
                .toList();
        if (!unit.prunes()) {
            return Plan.orphaning(stale, PRUNE_IS_OFF).leaving();
        }
        List<Leaving> leaving = new ArrayList<>();
        for (ObjectId id : stale) {
            try {
                look(id, wantedUids).ifPresent(leaving::add);
            } catch (ApiException e) {
                // 400: no object can have this id. Any other error must not hold up the apply, and the prune looks
                // again.
                if (e.status() != 400) {
                    leaving.add(new Leaving(id, Optional.empty(), Optional.empty()));
                }
            }
        }
        return leaving;
    }
}
