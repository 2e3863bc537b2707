package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.CommonMetadata;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmSpec;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.helm.decide.NextAction;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Renders a release's chart, post-renders it, and finds which of its values are private. */
record ChartRenderer(
        HelmRelease unit, HelmClient helm, Storage storage, PrivateValues privateValues, ObjectReader api, Mask mask) {
    /**
     * One render.
     *
     * @param all what helm is to release, hooks included
     * @param objects those that it applies, as it applies them
     * @param marks those of their fields that are not known to be public
     */
    record Rendered(List<ObjectNode> all, List<ObjectNode> objects, Set<String> marks) {
        static final Rendered NOTHING = new Rendered(List.of(), List.of(), Set.of());
    }

    void load(Chart chart, DesiredRelease desired, NextAction.Deploy next)
            throws RunFailure, IOException, InterruptedException {
        Optional<String> open =
                helm.confined() || HelmAction.on(next.settings(unit.getSpec()).disableSchemaValidation())
                        ? Optional.empty()
                        : chart.openSchema();
        if (open.isPresent()) {
            throw RunFailure.build(
                    open.get()
                            + " refers to something outside itself, and this system has no Landlock to confine helm; set disableSchemaValidation to do without the schema");
        }
        helm.load(chart, desired);
        privateValues.publicChart().render(helm, storage, !next.install());
    }

    Rendered render(Supplier<Arguments> arguments, boolean kindsAreServed)
            throws RunFailure, IOException, InterruptedException {
        PublicChart shown = privateValues.publicChart();
        List<ObjectNode> raw;
        try {
            raw = Manifests.once(helm.render(storage, arguments), unit.targetNamespace());
        } catch (RunFailure e) {
            throw e.reworded(shown::explain);
        }
        // A post-renderer or a hook may be quoted in an error too.
        shown.judge(raw, true, mask);
        List<ObjectNode> rendered = postRender(unit, raw, helm::kustomize);
        for (ObjectNode object : rendered) {
            ObjectId id = ObjectId.of(object);
            if (kindsAreServed
                    && !Manifests.isHook(object)
                    && api.namespaced(id).isEmpty()) {
                throw RunFailure.build(Manifests.origin(object) + ": no matches for kind \"" + id.kind()
                        + "\" in version \"" + id.apiVersion() + "\"; ensure CRDs are installed first");
            }
        }
        List<ObjectNode> objects = Manifests.applied(rendered, unit.releaseName(), unit.targetNamespace(), api, mask);
        Set<String> marks = shown.judge(objects, true, mask);
        mask.disclosure().learn(objects, marks);
        return new Rendered(rendered, objects, marks);
    }

    /** Runs one of a spec's post-renderers. */
    interface Pass {
        List<ObjectNode> run(List<ObjectNode> objects, HelmParts.Kustomize pass)
                throws RunFailure, IOException, InterruptedException;
    }

    /** In Flux's order: the spec's passes, then the common metadata, then the owner's labels. */
    static List<ObjectNode> postRender(HelmRelease unit, List<ObjectNode> all, Pass kustomize)
            throws RunFailure, IOException, InterruptedException {
        HelmSpec spec = unit.getSpec();
        String strategy = requireNonNullElse(spec.postRenderStrategy(), "combined");
        List<ObjectNode> done = new ArrayList<>();
        for (boolean hooks : List.of(false, true)) {
            List<ObjectNode> group = all.stream()
                    .filter(object -> hooks == (Manifests.isHook(object) && !strategy.equals("combined")))
                    .toList();
            if (!group.isEmpty() && !(hooks && strategy.equals("nohooks"))) {
                for (HelmParts.Kustomize pass : spec.kustomizations()) {
                    group = kustomize.run(group, pass);
                }
                for (ObjectNode object : group) {
                    label(unit, object, spec.commonMetadata());
                }
            }
            done.addAll(group);
        }
        return done;
    }

    private static void label(HelmRelease unit, ObjectNode object, @Nullable CommonMetadata common) throws RunFailure {
        if (common != null) {
            common.labels().forEach(Manifests.mapping(object, "labels")::put);
            common.annotations().forEach(Manifests.mapping(object, "annotations")::put);
        }
        unit.ownerLabels().forEach(Manifests.mapping(object, "labels")::put);
    }
}
