package io.millrace.reconciler;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.apply.ApiFailure;
import io.millrace.reconciler.apply.Depth;
import io.millrace.reconciler.apply.DesiredObject;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.apply.Replacement;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Asks the API server whether it would take a unit's writes. Nothing is written. */
public final class WriteTrials implements AutoCloseable {
    /** Why a write would not go through as it is. */
    public enum Obstacle {
        REFUSED,
        IMMUTABLE,
        /** Force would delete the object and make it anew. */
        REPLACED,
        LACKS_NAMESPACE,
        LACKS_KIND
    }

    public record Objection(Obstacle obstacle, String message) {}

    private final Tracker tracker = new Tracker("");
    private final Mask mask = Mask.ofKnownSecrets();
    private final Unit unit;
    private final ObjectApi api;
    private final ResourceManager manager;

    /** {@code unit} gives the settings, and {@code api} the identity. */
    public WriteTrials(Unit unit, ObjectApi api) {
        this.unit = unit;
        this.api = api;
        this.manager =
                new ResourceManager(unit, api, mask, tracker, Peers.NONE, Policy.DEFAULT, Lanes.ONE, Clock.systemUTC());
    }

    public Optional<Objection> apply(ObjectNode rendered) throws ApiException, InterruptedException {
        ObjectNode object = rendered.deepCopy();
        mask.addSecretsIn(object);
        try {
            if (!api.namespaced(ObjectId.of(object)).orElse(true)) {
                object.withObjectProperty("metadata").remove("namespace");
            }
            Optional<JsonNode> live = api.get(ObjectId.of(object));
            live.ifPresent(mask::addSecretsIn);
            if (live.filter(found -> Controls.ignored(found) || Controls.createOnly(object))
                            .isEmpty()
                    || unit instanceof HelmRelease) {
                manager.client()
                        .dryRun(
                                live.isEmpty() || unit instanceof HelmRelease
                                        ? object
                                        : manager.client().ignoredFields().spare(object, live.get()));
            }
            return Optional.empty();
        } catch (RunFailure e) {
            return objection(Obstacle.REFUSED, e);
        } catch (ApiException e) {
            if (e.passing()) {
                throw e;
            }
            Obstacle obstacle = e.lacksKind()
                    ? Obstacle.LACKS_KIND
                    : e.lacksNamespace()
                            ? Obstacle.LACKS_NAMESPACE
                            : Replacement.isImmutable(e)
                                    ? (replaces(object) ? Obstacle.REPLACED : Obstacle.IMMUTABLE)
                                    : Obstacle.REFUSED;
            return objection(obstacle, ApiFailure.of(Result.RECONCILIATION_FAILED, ObjectId.of(object), "dry-run", e));
        }
    }

    /** Asks only for the right to delete, so that no fault can ever make it a delete. */
    public Optional<Objection> delete(ObjectId id) throws ApiException, InterruptedException {
        Optional<Boolean> namespaced = api.namespaced(id);
        if (namespaced.isEmpty()) {
            return Optional.empty();
        }
        String[] path = api.path(id).split("/", -1);
        ObjectNode review =
                Json.object().put("apiVersion", "authorization.k8s.io/v1").put("kind", "SelfSubjectAccessReview");
        review.withObject("/spec/resourceAttributes")
                .put("verb", "delete")
                .put("group", id.group())
                .put("resource", path[path.length - 2])
                .put("namespace", namespaced.get() ? id.namespace() : id.is("", "Namespace") ? id.name() : "")
                .put("name", id.name());
        return api.create(review, unit.fieldManager()).at("/status/allowed").asBoolean(false)
                ? Optional.empty()
                : Optional.of(new Objection(
                        Obstacle.REFUSED, id + " cannot be deleted: the unit's identity has no right to"));
    }

    /** A run's own planning says whether force would do. */
    private boolean replaces(ObjectNode object) throws InterruptedException {
        try {
            return (unit instanceof Kustomization && unit.validates())
                    ? !manager.compare(List.of(object), Depth.FULL)
                            .in(DesiredObject.State.DIFFERS)
                            .toList()
                            .isEmpty()
                    : unit.forces();
        } catch (RunFailure e) {
            return false;
        }
    }

    private Optional<Objection> objection(Obstacle obstacle, RunFailure failure) {
        return Optional.of(new Objection(obstacle, failure.result(mask::hide).message()));
    }

    @Override
    public void close() {
        tracker.close();
    }
}
