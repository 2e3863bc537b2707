package io.millrace.reconciler.run;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.artifact.ArtifactCache;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.Peers;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.render.Renderer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Builds another unit's files, to learn which objects it will want once it can run. */
public final class Foresight {
    private final Renderer<Kustomization> renderer;
    private final ArtifactCache artifacts;
    private final Peers peers;
    private final Cache<String, List<ObjectId>> known =
            CacheBuilder.newBuilder().expireAfterWrite(Duration.ofMinutes(1)).build();

    public Foresight(Renderer<Kustomization> renderer, ArtifactCache artifacts, Peers peers) {
        this.renderer = renderer;
        this.artifacts = artifacts;
        this.peers = peers;
    }

    /** Empty if that cannot be told. */
    Optional<List<ObjectId>> objectsOf(Unit other) throws InterruptedException {
        Artifact artifact =
                peers.source(other.sourceKey()).flatMap(Source::artifact).orElse(null);
        if (artifact == null || !(other instanceof Kustomization unit)) {
            return Optional.empty();
        }
        String inputs = unit.uid() + " " + unit.generation() + " " + artifact.digest();
        List<ObjectId> objects = known.getIfPresent(inputs);
        if (objects == null) {
            try (ArtifactCache.Lease lease = artifacts.lease(unit.sourceKey(), artifact);
                    Renderer.Build build =
                            renderer.prepare(unit, lease.root(), Optional.empty(), Mask.ofKnownSecrets())) {
                objects = build.run().stream().map(ObjectId::of).toList();
            } catch (RunFailure | IOException e) {
                return Optional.empty();
            }
            known.put(inputs, objects);
        }
        return Optional.of(objects);
    }
}
