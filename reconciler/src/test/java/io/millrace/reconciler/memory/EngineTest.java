package io.millrace.reconciler.memory;

import io.millrace.events.ObjectChanged;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A test of the real engine in memory, whose units all read the GitRepository {@code git}. */
public abstract class EngineTest {
    protected final List<Request> requests = new ArrayList<>();
    /** Sees each request before it lands. */
    protected Request.Interceptor interceptor = request -> {};

    protected Harness harness;
    protected Instance reconciler;
    private int commits;

    @BeforeEach
    void startEngine(@TempDir Path folder) {
        harness = new Harness(folder);
        reconciler = instance();
    }

    protected Instance instance() {
        return new Instance(harness, Harness.POLICY, request -> {
            requests.add(request);
            interceptor.before(request);
        });
    }

    /** Commits ConfigMaps, each given as {@code folder/name} or {@code folder/name=value}, lets the units run, and returns the revision. */
    protected String commit(String... maps) {
        Map<String, String> files = new HashMap<>();
        for (String map : maps) {
            String[] parts = map.split("[/=]", -1);
            files.put(
                    parts[0] + "/" + parts[1] + ".yaml",
                    parts[1].isEmpty() ? "" : Harness.configMap(parts[1], parts.length > 2 ? parts[2] : "1"));
        }
        return commit(files);
    }

    protected String commit(Map<String, String> files) {
        harness.clock.advance(Duration.ofSeconds(5));
        String revision = "r" + ++commits;
        harness.commit("git", revision, files);
        reconciler.settle();
        return revision;
    }

    /** Applies a Kustomization that prunes the folder of its own name, unless {@code spec} says otherwise, and lets the units run. */
    protected void unit(String name, String annotations, String spec) {
        harness.apply(
                "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, annotations: {%s}}, spec: {sourceRef: {kind: GitRepository, name: git}, interval: 1h, %s %s %s}}"
                        .formatted(
                                name,
                                annotations,
                                spec.contains("path:") ? "" : "path: " + name + ",",
                                spec.contains("prune:") ? "" : "prune: true,",
                                spec));
        reconciler.settle();
    }

    protected void pass(Duration time) {
        harness.clock.advance(time);
        reconciler.settle();
    }

    protected static ObjectId unitId(String name) {
        return ObjectId.of("kustomize.toolkit.fluxcd.io/v1", "Kustomization", Harness.NAMESPACE, name);
    }

    protected static ObjectId mapId(String name) {
        return ObjectId.of("v1", "ConfigMap", Harness.NAMESPACE, name);
    }

    protected Kustomization read(String name) {
        return harness.read(unitId(name), Kustomization.class);
    }

    /** The reason and the message of the unit's Ready. */
    protected String ready(String name) {
        return read(name)
                .condition("Ready")
                .map(ready -> ready.getReason() + ": " + ready.getMessage())
                .orElseThrow();
    }

    protected String field(String map, String pointer) {
        return Json.text(harness.cluster.get(mapId(map)).orElseThrow(), pointer);
    }

    protected List<String> changes() {
        return harness.log.payloads(ObjectChanged.class).stream()
                .map(change -> change.getAction() + " " + change.getObject().getName())
                .toList();
    }
}
