package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One commit moves an object between two artifacts of a generator, which are written one after the other. */
class GeneratedMoveTest extends EngineTest {
    private static final String GENERATOR =
            "{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: split, annotations: {%s}}, spec: {sources: [{alias: %s, kind: GitRepository, name: git}]}}";

    @ParameterizedTest
    @ValueSource(strings = {"", "source.extensions.fluxcd.io/reconcile: disabled"})
    void thePruneWaitsUntilTheGeneratorHasFinishedAndTheOtherUnitHasRun(String annotations) throws Exception {
        commit("x/a");
        ObjectId generator = harness.apply(GENERATOR.formatted(annotations, "git"));
        offer("from", "1", "kept", "moving");
        offer("to", "1", "other");
        finish(generator);
        consumer("from");
        consumer("to");
        String uid = field("moving", "/metadata/uid");

        commit("x/a=2");
        offer("from", "2", "kept");
        assertThat(read("from").condition(Conditions.PRUNE_HELD)).isPresent();
        offer("to", "2", "other", "moving");
        finish(generator);
        assertThat(field("moving", "/metadata/uid")).isEqualTo(uid);
        assertThat(ready("from")).endsWith("Applied revision: 2");
    }

    @Test
    void thePruneWaitsForTheSpecThatTheSameCommitGivesTheGenerator() throws Exception {
        commit(Map.of(
                "parent/generator.yaml",
                GENERATOR.replace("split,", "split, namespace: apps,").formatted("", "git")));
        unit("parent", "", "");
        ObjectId generator = ObjectId.of("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "apps", "split");
        offer("from", "1", "kept", "moving");
        finish(generator);
        consumer("from");
        String uid = field("moving", "/metadata/uid");
        unit("parent", "", "suspend: true");

        commit(Map.of(
                "parent/generator.yaml",
                GENERATOR.replace("split,", "split, namespace: apps,").formatted("", "wider")));
        offer("from", "2", "kept");
        finish(generator);
        assertThat(read("from").condition(Conditions.PRUNE_HELD)).isPresent();

        unit("parent", "", "");
        assertThat(read("from").condition(Conditions.PRUNE_HELD).orElseThrow().getMessage())
                .contains("ArtifactGenerator/apps/split");
        offer("from", "3", "kept", "moving");
        finish(generator);
        assertThat(field("moving", "/metadata/uid")).isEqualTo(uid);
        assertThat(ready("from")).endsWith("Applied revision: 3");
    }

    private void consumer(String name) {
        harness.apply(
                "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s}, spec: {sourceRef: {kind: ExternalArtifact, name: %1$s}, interval: 1h, path: app, prune: true}}"
                        .formatted(name));
        reconciler.settle();
    }

    private void offer(String name, String revision, String... maps) {
        harness.offer(
                harness.apply(
                        "{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: %s}, spec: {sourceRef: {kind: ArtifactGenerator, name: split}}}"
                                .formatted(name)),
                revision,
                Stream.of(maps)
                        .collect(Collectors.toMap(map -> "app/" + map + ".yaml", map -> Harness.configMap(map, "1"))));
        reconciler.settle();
    }

    private void finish(ObjectId generator) throws Exception {
        Artifact git = harness.read(
                        ObjectId.of("source.toolkit.fluxcd.io/v1", "GitRepository", "apps", "git"), GitRepository.class)
                .artifact()
                .orElseThrow();
        harness.cluster.mergeStatus(
                generator,
                Json.tree(Map.of(
                        "status",
                        Map.of(
                                "observedSourcesDigest",
                                harness.read(generator, ArtifactGenerator.class).digestOf(List.of(git))))));
        reconciler.settle();
    }
}
