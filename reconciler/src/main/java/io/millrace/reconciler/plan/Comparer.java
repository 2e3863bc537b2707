package io.millrace.reconciler.plan;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Sighting;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.Differences.Difference;
import io.millrace.reconciler.compare.IgnoredFields;
import io.millrace.reconciler.compare.PruneRule;
import io.millrace.reconciler.decide.Precedence;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.drift.Applied;
import io.millrace.reconciler.drift.Culprit;
import io.millrace.reconciler.plan.Wanted.State;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Compares one rendered object with the cluster, and tells a change of the render from drift. */
final class Comparer {
    private static final int TRIES = 4;

    private final Scope scope;
    private final Applied applied;

    private final IgnoredFields ignored;
    private final Set<String> inventory;
    private final Depth depth;

    Comparer(Scope scope, Depth depth) throws RunFailure {

        this.scope = scope;
        this.applied = scope.applied();

        this.depth = depth;
        this.inventory =
                scope.unit().inventory().stream().map(ObjectId::inventoryId).collect(Collectors.toSet());
        this.ignored = scope.ignoredFields();
    }

    /** A change between the read and the dry run would show as a difference, so then both are made again. */
    Wanted compare(ObjectNode rendered) throws RunFailure, InterruptedException {
        for (int tries = 1; ; tries++) {
            Optional<Wanted> entry = attempt(rendered, tries == TRIES);
            if (entry.isPresent()) {
                return entry.get();
            }
        }
    }

    private Optional<Wanted> attempt(ObjectNode rendered, boolean last) throws RunFailure, InterruptedException {
        ObjectId id = ObjectId.of(rendered);
        String digest = Wanted.digest(rendered);
        Optional<String> uid = applied.stillEqual(id, digest);
        if (uid.isPresent() && !depth.full() && scope.tracker().covers(scope.api(), id)) {
            return Optional.of(Wanted.left(
                    rendered,
                    Optional.of(Json.tree(Map.of("metadata", Map.of("uid", uid.get())))),
                    State.SAME,
                    Optional.empty()));
        }
        Optional<JsonNode> live;
        try {
            live = inventory.contains(id.inventoryId())
                            && scope.api().namespaced(id).isEmpty()
                    ? scope.api().getAtAnyVersion(id)
                    : scope.api().get(id);
        } catch (ApiException e) {
            throw Scope.failure(Result.RECONCILIATION_FAILED, id, "query", e);
        }
        applied.read(id, live);
        live.ifPresent(scope.mask()::addSecretsIn);
        if (Controls.ignored(rendered)
                || live.filter(found ->
                                Controls.ignored(found) || Controls.createOnly(rendered) || ignored.coversAll(rendered))
                        .isPresent()) {
            return Optional.of(Wanted.left(rendered, live, State.SKIPPED, Optional.empty()));
        }
        boolean drift = inventory.contains(id.inventoryId())
                && applied.wasApplied(id, digest).orElse(depth.sameRender());
        if (live.isPresent()) {
            return existing(rendered, live.get(), drift, last);
        }
        if (drift && Wanted.isFleeting(rendered) && !depth.rerunsJobs()) {

            return Optional.of(Wanted.left(rendered, live, State.TOLERATED, Optional.empty()));
        }
        return Optional.of(judged(
                new Wanted(
                        rendered,
                        rendered,
                        live,
                        State.DIFFERS,
                        drift && !Wanted.isFleeting(rendered) ? Set.of(Culprit.DELETED) : Set.of(),
                        false,
                        Optional.empty()),
                rendered));
    }

    private Optional<Wanted> existing(ObjectNode rendered, JsonNode live, boolean drift, boolean last)
            throws RunFailure, InterruptedException {
        ObjectId id = ObjectId.of(rendered);
        ObjectNode object = ignored.spare(rendered, live);
        Set<Culprit> culprits = new LinkedHashSet<>();
        JsonNode result = live;
        boolean validated = true;
        try {
            result = scope.dryRun(object);
            if (!last && !Sighting.of(result).version().equals(Sighting.of(live).version())) {
                return Optional.empty();
            }
            for (Difference difference : Differences.between(live, result)) {
                culprits.add(new Culprit(difference.path(), difference.manager().orElse("")));
            }
        } catch (ApiException e) {
            if (e.passing() && !OldVersions.explain(e, id, live)) {
                throw Scope.failure(Result.RECONCILIATION_FAILED, id, "dry-run", e);
            }
            // It may need an earlier stage, such as a new field in its CRD. Its own stage asks again.
            culprits.add(new Culprit("it cannot be applied as it is", ""));
            validated = false;
        }
        if (culprits.isEmpty()) {
            scope.takeover(id)
                    .losers(rendered, live)
                    .forEach(manager -> culprits.add(new Culprit("fields set", manager)));
        }
        if (culprits.isEmpty()) {
            applied.equal(id, Wanted.digest(rendered), live, scope.clock().instant());
            return Optional.of(Wanted.left(rendered, Optional.of(live), State.SAME, Optional.empty()));
        }
        return Optional.of(judged(
                new Wanted(
                        rendered,
                        object,
                        Optional.of(live),
                        State.DIFFERS,
                        drift ? culprits : Set.of(),
                        validated,
                        Optional.empty()),
                result));
    }

    /** Drift is corrected, unless that would start a fight or the unit only reports it. */
    private Wanted judged(Wanted entry, JsonNode result) throws InterruptedException {
        Unit unit = scope.unit();
        ObjectId id = entry.id();
        Optional<Unit> keeper = entry.live().flatMap(live -> Precedence.keeper(unit, live, scope.peers()));
        if (keeper.isPresent()) {
            return tolerated(entry, Precedence.lost(unit, keeper.get()), result);
        }
        if (entry.drift().isEmpty()
                || Precedence.outranked(unit, id, scope.peers()).stream()
                        .anyMatch(other -> entry.live()
                                .filter(live -> PruneRule.carries(live, other.ownerLabels()))
                                .isPresent())) {
            return entry;
        }
        applied.drifted(id, Wanted.digest(entry.rendered()));
        String what = entry.drift().stream().limit(10).map(Culprit::toString).collect(joining(", "));
        Optional<Unit> holder = entry.live()
                .flatMap(live -> scope.peers().alsoListing(unit, id).stream()
                        .filter(other ->
                                other.key().namespace().equals(unit.key().namespace())
                                        && PruneRule.carries(live, other.ownerLabels()))
                        .findFirst());
        String incident;
        if (holder.isPresent()) {
            incident = "it is rendered by both " + unit.key() + " and "
                    + holder.get().key() + ", which wrote it last and keeps it. Remove it from one of them";
        } else if (unit.leavesDrift().isPresent()) {
            incident =
                    what + ". It is not corrected, since " + unit.leavesDrift().get();
        } else if (Extensions.reportsDrift(unit, entry.rendered())) {
            incident = what + ". It is not corrected, since " + Extensions.DRIFT + " is report";
        } else if (unit.openRequest().isEmpty()
                && applied.pause(id, entry.drift(), scope.clock().instant())) {
            incident = what
                    + " keeps coming back, so corrections are slowed down. Remove the field from the manifest, or add it to spec.ignore";
        } else {
            return entry;
        }
        return tolerated(entry, incident, result);
    }

    private Wanted tolerated(Wanted entry, String incident, JsonNode result) throws InterruptedException {
        return Wanted.left(
                entry.rendered(),
                entry.live(),
                State.TOLERATED,
                applied.hasTold(entry.id(), incident)
                        ? Optional.empty()
                        : Optional.of(new Wanted.Report(incident, incident + autoscaler(entry), result)));
    }

    /** Managed fields name only the controller manager. */
    private String autoscaler(Wanted entry) throws InterruptedException {
        ObjectId id = entry.id();
        if (entry.drift().stream().noneMatch(culprit -> culprit.field().equals("spec.replicas"))) {
            return "";
        }
        try {
            return scope
                    .api()
                    .list(ObjectId.of("autoscaling/v2", "HorizontalPodAutoscaler", id.namespace(), ""), "")
                    .stream()
                    .filter(hpa -> Json.text(hpa, "/spec/scaleTargetRef/kind").equals(id.kind())
                            && Json.text(hpa, "/spec/scaleTargetRef/name").equals(id.name()))
                    .map(hpa -> ". HorizontalPodAutoscaler/" + id.namespace() + "/" + Json.text(hpa, "/metadata/name")
                            + " scales it")
                    .collect(joining());
        } catch (ApiException e) {
            return "";
        }
    }
}
