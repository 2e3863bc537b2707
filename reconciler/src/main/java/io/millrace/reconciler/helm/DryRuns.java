package io.millrace.reconciler.helm;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.FeatureGate;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.apply.UnitClient;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.forecast.Forecaster;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.helm.decide.NextAction;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Provenance;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Renders a release that is not running, with its own chart, values and identity, to learn its objects' names. */
public final class DryRuns implements Forecaster.Releases {
    private final Values.Reader reader;
    private final Artifacts artifacts;
    private final ResourceManager.Factory managers;
    private final HelmClient.Factory helms;
    private final Cache<String, List<ObjectId>> rendered =
            CacheBuilder.newBuilder().expireAfterWrite(Duration.ofMinutes(1)).build();

    public DryRuns(ObjectApi home, Artifacts artifacts, ResourceManager.Factory managers, HelmClient.Factory helms) {
        this.reader = new Values.Reader(home, new Provenance(home), Optional.empty());
        this.artifacts = artifacts;
        this.managers = managers;
        this.helms = helms;
    }

    @Override
    public Forecaster.DryRun of(HelmRelease unit, Artifact artifact) throws InterruptedException {
        JsonNode known = Json.tree(unit.getSpec()).path("values");
        try {
            Mask mask = new Mask();
            Values values = reader.read(unit, new ReadSet(), mask);
            known = values.tree();
            String inputs = unit.uid() + " " + unit.generation() + " " + artifact.digest() + " "
                    + values.tree().hashCode();
            List<ObjectId> objects = rendered.getIfPresent(inputs);
            if (objects == null) {
                objects = render(unit, artifact, values, mask);
                rendered.put(inputs, objects);
            }
            return new Forecaster.DryRun(Optional.of(objects), known);
        } catch (RunFailure | IOException e) {
            return new Forecaster.DryRun(Optional.empty(), known);
        }
    }

    private List<ObjectId> render(HelmRelease unit, Artifact artifact, Values values, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        UnitClient client = managers.open(unit, mask).client();
        try (Artifacts.Lease lease = artifacts.lease(unit.sourceKey(), artifact);
                HelmClient helm = helms.open(client, mask)) {
            Chart chart = new Chart(lease.root());
            DesiredRelease desired = new DesiredRelease(
                            unit.getSpec(), chart.name(), chart.version(), "", values.tree(), "")
                    .from(unit.sourceKey().kind(), artifact.revision(), !unit.runsWith(FeatureGate.NO_DIGEST_TRACKING));
            helm.load(chart, desired);
            Storage storage = new Storage(client.api(), unit.storageNamespace(), unit.releaseName());
            NextAction.Deploy next = new NextAction.Deploy(
                    storage.latest().filter(Release::installed).isEmpty(), true);
            List<ObjectNode> objects = Manifests.once(
                            helm.render(
                                    storage,
                                    () -> Arguments.deploy(unit, next, desired, false)
                                            .add("--skip-schema-validation")),
                            unit.targetNamespace())
                    .stream()
                    .filter(object -> !Manifests.isHook(object))
                    .toList();
            for (HelmParts.Kustomize pass : unit.getSpec().kustomizations()) {
                objects = helm.kustomize(objects, pass);
            }
            return Manifests.ids(
                    Manifests.applied(objects, unit.releaseName(), unit.targetNamespace(), client.api(), mask));
        }
    }
}
