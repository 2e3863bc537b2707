package io.millrace.e2e.simulation;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.MemoryCluster;
import io.millrace.schemas.Event;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What outlasts a crash: Git, the cluster and the log. */
final class World {
    final Random random;
    final Harness harness;
    final People people = new People(this);
    final List<Commit> commits = new ArrayList<>();

    /** Every state that each kind's one source has had with an artifact. */
    final Map<String, List<JsonNode>> sourceStates =
            Map.of("GitRepository", new ArrayList<>(), "HelmChart", new ArrayList<>());

    /** The UIDs of the objects that somebody else has deleted. */
    final Set<String> deletedByOthers = new HashSet<>();

    Commit head = Commit.NONE;

    private final Map<App, ObjectId> ids = new EnumMap<>(App.class);
    private final Map<App, Unit> units = new EnumMap<>(App.class);
    private final Set<ObjectId> unobserved = new LinkedHashSet<>();

    World(long seed, Path folder) {
        random = new Random(new SplittableRandom(seed).nextLong());
        harness = new Harness(folder);
        harness.apply("""
                apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata: {name: widgets.example.com}
                spec: {group: example.com, names: {kind: Widget}, scope: Namespaced}
                """);
        harness.apply("""
                apiVersion: source.toolkit.fluxcd.io/v1
                kind: GitRepository
                metadata: {name: git}
                spec: {url: 'http://localhost/git', interval: 1m}
                """);
        Stream.of(App.values()).forEach(app -> ids.put(app, harness.apply(app.manifest)));
        harness.cluster.watch(this::changed);
        commit(List.of(App.values()), false);
    }

    private void changed(MemoryCluster.Change change) {
        appOf(change.id()).ifPresent(units::remove);
        if (change.id().kind().equals("Widget")) {
            unobserved.add(change.id());
        } else if (change.after().path("status").has("artifact")) {
            sourceStates.get(change.id().kind()).add(change.after());
        }
    }

    /** The commit that the GitRepository has an artifact of. */
    Commit fetched() {
        List<JsonNode> states = sourceStates.get("GitRepository");
        return states.isEmpty() ? head : commit(Json.text(states.get(states.size() - 1), "/status/artifact/revision"));
    }

    Commit commit(String revision) {
        return commits.get(Integer.parseInt(revision.substring(1)));
    }

    Instant now() {
        return harness.clock.instant();
    }

    List<Event> log() {
        return harness.log.events();
    }

    /** Empty if the id is not a unit's. */
    Optional<App> appOf(ObjectId id) {
        return ids.keySet().stream().filter(app -> ids.get(app).equals(id)).findFirst();
    }

    Unit unit(App app) {
        return units.computeIfAbsent(app, unused -> harness.read(ids.get(app), app.type));
    }

    boolean isReady(App app) {
        return unit(app)
                .condition(unit(app).readyCondition())
                .filter(ready -> ready.getStatus().equals("True"))
                .isPresent();
    }

    <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    void commit(List<App> changed, boolean mayBreak) {
        commits.add(head.next(commits.size(), changed, mayBreak, random));
        checkOut(commits.get(commits.size() - 1));
    }

    /** The Bundle's inputs are in the cluster, and follow at once. */
    void checkOut(Commit commit) {
        Map<ObjectId, String> targets = commit.values().get(App.TRUST);
        boolean same = targets.equals(head.values().get(App.TRUST));
        head = commit;
        if (!same) {
            harness.apply(Harness.configMap("roots", targets.values().iterator().next()));
            for (ObjectId id : App.TRUST.objects()) {
                harness.apply("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {trust: %s}}}"
                        .formatted(id.namespace(), targets.containsKey(id) ? "given" : "withheld"));
            }
        }
    }

    /** Somebody deletes an object, and may put one of their own in its place. */
    void meddle() {
        ObjectId id = any(any(List.of(App.values())).objects());
        harness.cluster.get(id).ifPresent(live -> {
            deletedByOthers.add(Json.text(live, "/metadata/uid"));
            harness.delete(id);
        });
        if (random.nextBoolean()) {
            harness.apply(Commit.manifest(id, "theirs").toString());
        }
    }

    /** The Widgets' controller says of each that has changed whether it works. */
    void observeWidgets() {
        for (ObjectId id : List.copyOf(unobserved)) {
            JsonNode live = harness.cluster.get(id).orElse(null);
            if (live != null) {
                String stalled = Commit.valueOf(live).equals(Commit.BROKEN) ? "True" : "False";
                try {
                    harness.cluster.mergeStatus(
                            id,
                            Json.tree(Map.of(
                                    "status",
                                    Map.of("conditions", List.of(Map.of("type", "Stalled", "status", stalled))))));
                } catch (ApiException e) {
                    throw new AssertionError(e);
                }
            }
        }
        unobserved.clear();
    }
}
