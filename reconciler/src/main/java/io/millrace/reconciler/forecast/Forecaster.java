package io.millrace.reconciler.forecast;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.platform.fields.Leaf;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.gate.Forecasts;
import io.millrace.reconciler.gate.Successors;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Declared;
import io.millrace.reconciler.render.Renderer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads another unit's files, to learn which objects it will want once it can run. */
public final class Forecaster implements Forecasts {
    private static final Duration MEMORY = Duration.ofMinutes(1);

    private final Renderer<Kustomization> renderer;
    private final Releases releases;
    private final Artifacts artifacts;
    private final Peers peers;
    private final Cache<String, Render> renders =
            CacheBuilder.newBuilder().expireAfterWrite(MEMORY).build();
    private final Cache<String, Declared> declared =
            CacheBuilder.newBuilder().expireAfterWrite(MEMORY).build();

    /** Renders releases without installing them. */
    public interface Releases {
        DryRun of(HelmRelease unit, Artifact artifact) throws InterruptedException;
    }

    /** A release's objects, which are absent if it does not render, and as much of its values as can be read. */
    public record DryRun(Optional<List<ObjectId>> objects, JsonNode values) {}

    public Forecaster(Renderer<Kustomization> renderer, Releases releases, Artifacts artifacts, Peers peers) {
        this.renderer = renderer;
        this.releases = releases;
        this.artifacts = artifacts;
        this.peers = peers;
    }

    @Override
    public Optional<Render> of(Unit other) throws InterruptedException {
        Artifact artifact =
                peers.source(other.sourceKey()).flatMap(Source::artifact).orElse(null);
        if (artifact == null || !(other instanceof Kustomization unit)) {
            return Optional.empty();
        }
        String inputs = unit.uid() + " " + unit.generation() + " " + artifact.digest();
        Render render = renders.getIfPresent(inputs);
        if (render == null) {
            try (Artifacts.Lease lease = artifacts.lease(unit.sourceKey(), artifact);
                    Renderer.Build build = renderer.prepare(
                            unit, lease.root(), Optional.empty(), new ReadSet(), Mask.ofKnownSecrets())) {
                List<ObjectNode> objects = build.run();
                render = new Render(
                        objects.stream().map(ObjectId::of).toList(),
                        objects.stream().anyMatch(this::editsAUnit));
            } catch (RunFailure | IOException e) {
                return Optional.empty();
            }
            renders.put(inputs, render);
        }
        return Optional.of(render);
    }

    @Override
    public boolean wants(HelmRelease release, List<ObjectId> objects) throws InterruptedException {
        Source chart = peers.source(release.sourceKey()).orElse(null);
        if (objects.isEmpty() || chart == null || chart.artifact().isEmpty()) {
            return false;
        }
        DryRun forecast = releases.of(release, chart.artifact().get());
        if (forecast.objects().isPresent()) {
            return Successors.overlap(forecast.objects().get(), objects);
        }
        Declared text = declaredIn(chart, "");
        List<String> values =
                Leaf.in(forecast.values()).stream().map(Leaf::text).toList();
        return objects.stream()
                .filter(id -> id.namespace().isEmpty() || id.namespace().equals(release.targetNamespace()))
                .anyMatch(id -> text.spells(id)
                        || values.contains(id.name())
                        || text.mayTemplate(id, release.releaseName(), release.inventory()));
    }

    @Override
    public Declared declaredIn(Source source, String folder) throws InterruptedException {
        Artifact artifact = source.artifact().orElse(null);
        if (artifact == null) {
            return Declared.NOTHING;
        }
        Declared found = declared.getIfPresent(artifact.digest() + folder);
        if (found == null) {
            try (Artifacts.Lease lease = artifacts.lease(source.key(), artifact)) {
                found = Declared.in(lease.root(), folder);
            } catch (IOException e) {
                return Declared.NOTHING;
            }
            declared.put(artifact.digest() + folder, found);
        }
        return found;
    }

    private boolean editsAUnit(JsonNode object) {
        ObjectId id = ObjectId.of(object);
        if (!id.isUnit() && !id.is(ArtifactGenerator.GROUP, "ArtifactGenerator")) {
            return false;
        }
        Map<String, String> live = (id.isUnit() ? peers.find(Lineage.keyOf(id)) : peers.source(Lineage.keyOf(id)))
                .stream()
                        .flatMap(unit -> Leaf.in(Json.tree(unit)).stream())
                        .collect(Collectors.toMap(Leaf::path, Leaf::text, (first, second) -> first));
        return Leaf.in(object).stream()
                .anyMatch(leaf ->
                        leaf.path().startsWith("/spec/") && !leaf.text().equals(live.getOrDefault(leaf.path(), "")));
    }
}
