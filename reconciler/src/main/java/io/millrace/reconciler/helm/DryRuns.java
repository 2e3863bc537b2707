package io.millrace.reconciler.helm;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.artifact.ArtifactCache;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.Desired;
import io.millrace.reconciler.helm.decide.Move;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.plan.Scope;
import io.millrace.reconciler.run.Foresight;
import io.millrace.reconciler.run.Workshop;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Renders a release that is not running, with its own chart, values and identity, to learn its objects' names. */
public final class DryRuns implements Foresight.Releases {
    private final HelmRunner.Means means;
    private final Cache<String, List<ObjectId>> rendered =
            CacheBuilder.newBuilder().expireAfterWrite(Duration.ofMinutes(1)).build();

    public DryRuns(HelmRunner.Means means) {
        this.means = means;
    }

    @Override
    public Foresight.Forecast of(Workshop shop, HelmRelease unit, Artifact artifact) throws InterruptedException {
        JsonNode known = Json.tree(unit.getSpec()).path("values");
        try {
            Mask mask = new Mask();
            Values values = new Values(unit, shop.home(), means.provenance(), mask);
            known = values.tree();
            String inputs = unit.uid() + " " + unit.generation() + " " + artifact.digest() + " "
                    + values.tree().hashCode();
            List<ObjectId> objects = rendered.getIfPresent(inputs);
            if (objects == null) {
                objects = render(shop, unit, artifact, values, mask);
                rendered.put(inputs, objects);
            }
            return new Foresight.Forecast(Optional.of(objects), known);
        } catch (RunFailure | IOException e) {
            return new Foresight.Forecast(Optional.empty(), known);
        }
    }

    private List<ObjectId> render(Workshop shop, HelmRelease unit, Artifact artifact, Values values, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        Scope scope = shop.scope(unit, mask);
        try (ArtifactCache.Lease lease = shop.artifacts().lease(unit.sourceKey(), artifact);
                Workbench bench = new Workbench(means, scope)) {
            Chart chart = new Chart(lease.root());
            Desired desired = new Desired(unit.getSpec(), chart.name(), chart.version(), "", values.tree(), "")
                    .from(unit.sourceKey().kind(), artifact.revision());
            bench.lay(chart, desired);
            Storage storage = new Storage(scope.api(), unit.storageNamespace(), unit.releaseName());
            Move.Deploy move =
                    new Move.Deploy(storage.latest().filter(Release::installed).isEmpty(), true);
            List<ObjectNode> objects = Manifests.once(
                            bench.render(
                                    storage,
                                    () -> Arguments.deploy(unit, move, desired, false)
                                            .add("--skip-schema-validation")),
                            unit.targetNamespace())
                    .stream()
                    .filter(object -> !Manifests.isHook(object))
                    .toList();
            for (HelmParts.Kustomize pass : unit.getSpec().kustomizations()) {
                objects = bench.kustomize(objects, pass);
            }
            return Manifests.ids(Manifests.applied(objects, unit.releaseName(), unit.targetNamespace(), scope));
        }
    }
}
