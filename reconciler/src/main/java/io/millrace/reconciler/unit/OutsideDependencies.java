package io.millrace.reconciler.unit;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.rules.Health;
import io.millrace.platform.rules.HealthRules;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Peers;
import io.millrace.schemas.SubjectKey;
import java.time.Clock;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Looks at, and watches, the dependencies that are not among the cached units. */
record OutsideDependencies(ObjectApi home, Identities identities, Tracker tracker, Peers peers, Clock clock) {
    private static final List<String> SAYS_READY = List.of("Ready", "Synced");

    /**
     * What was found.
     *
     * @param unready why each dependency that is not ready is not
     * @param watched whether a change of any of those would wake the unit
     */
    record Found(Map<Dependency, String> unready, boolean watched) {}

    /** Units and sources are read where they live, as in Flux. Any other kind is read as the unit, in its cluster. */
    Found look(Unit unit) throws InterruptedException {
        Map<Dependency, ObjectId> atHome = new HashMap<>();
        Map<Dependency, ObjectId> workloads = new HashMap<>();
        Map<Dependency, String> unready = new HashMap<>();
        ObjectApi own = home;
        for (Dependency dependency : unit.dependencies().stream()
                .filter(candidate -> !peers.covers(candidate))
                .toList()) {
            try {
                Optional<ObjectId> known = identify(home, dependency)
                        .filter(id -> id.group().endsWith(".toolkit.fluxcd.io")
                                || id.group().equals("trust.cert-manager.io"));
                if (known.isPresent()) {
                    atHome.put(dependency, known.get());
                    continue;
                }
                own = identities.as(unit);
                identify(own, dependency)
                        .ifPresentOrElse(
                                id -> workloads.put(dependency, id),
                                () -> unready.put(dependency, "not found: the cluster has no such kind"));
            } catch (ApiException e) {
                unready.put(dependency, "cannot be read: " + Texts.describe(e));
            }
        }
        boolean identified = unready.isEmpty();
        boolean homeWatched = read(unit, Tracker.Purpose.DEPENDENCIES_AT_HOME, home, atHome, unready);
        boolean workloadsWatched = read(unit, Tracker.Purpose.DEPENDENCIES, own, workloads, unready);
        return new Found(unready, identified && homeWatched && workloadsWatched);
    }

    private boolean read(
            Unit unit,
            Tracker.Purpose purpose,
            ObjectApi api,
            Map<Dependency, ObjectId> objects,
            Map<Dependency, String> unready)
            throws InterruptedException {
        tracker.follow(unit, purpose, api, objects.values());
        boolean watched = true;
        for (Map.Entry<Dependency, ObjectId> entry : objects.entrySet()) {
            watched &= tracker.covers(api, entry.getValue());
            try {
                Optional<JsonNode> live = api.get(entry.getValue());
                if (live.filter(this::isReady).isEmpty()) {
                    unready.put(entry.getKey(), live.isEmpty() ? "not found" : "is not ready");
                }
            } catch (ApiException e) {
                unready.put(entry.getKey(), "cannot be read: " + Texts.describe(e));
                watched = false;
            }
        }
        return watched;
    }

    /** kstatus takes an object with no status for current, and a unit that nobody has looked at is not. */
    private boolean isReady(JsonNode object) {
        return HealthRules.of(object, clock.instant()).status() == Health.Status.CURRENT
                && (!List.of("HelmRelease", "Bundle")
                                .contains(ObjectId.of(object).kind())
                        || object.at("/status/conditions")
                                .valueStream()
                                .anyMatch(condition -> SAYS_READY.contains(Json.text(condition, "/type"))
                                        && Json.text(condition, "/status").equals("True")
                                        && (!condition.has("observedGeneration")
                                                || condition
                                                        .path("observedGeneration")
                                                        .equals(object.at("/metadata/generation")))));
    }

    private static Optional<ObjectId> identify(ObjectApi api, Dependency dependency)
            throws ApiException, InterruptedException {
        SubjectKey key = dependency.key();
        return api.apiVersionOf(key.kind(), dependency.group())
                .map(version -> ObjectId.of(version, key.kind(), key.namespace(), key.name()));
    }
}
