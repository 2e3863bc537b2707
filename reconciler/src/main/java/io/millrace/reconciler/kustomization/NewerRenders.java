package io.millrace.reconciler.kustomization;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.apply.DesiredObject;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Renders;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Renders the inputs that arrive while a run is writing. The next run finds that render kept. */
final class NewerRenders {
    private static final Logger LOG = LoggerFactory.getLogger(NewerRenders.class);

    private final Kustomization unit;
    private final Renders<Kustomization> renders;
    private final Artifacts artifacts;
    private final ObjectStates states;
    private final ResourceManager manager;

    /** The run's artifact. */
    private final Artifact rendered;

    /** The digests of the run's objects, taken before a newer render replaces the one that is kept. */
    private @Nullable Set<String> running;

    private String tried;

    NewerRenders(
            Kustomization unit,
            Artifact artifact,
            Renders<Kustomization> renders,
            Artifacts artifacts,
            ObjectStates states,
            ResourceManager manager) {
        this.manager = manager;
        this.unit = unit;
        this.renders = renders;
        this.artifacts = artifacts;
        this.states = states;
        this.rendered = artifact;
        this.tried = artifact.digest() + 0;
    }

    /** Whether they give other objects than the run's. Inputs that do not build or that the cluster refuses do not, or the unit would be left half applied. */
    boolean differ(Artifact newest) throws InterruptedException {
        String inputs = newest.digest() + states.newInputs();
        if (inputs.equals(tried)) {
            return false;
        }
        tried = inputs;
        if (running == null) {
            running = renders.latest(unit, rendered, new Mask())
                    .map(render -> digests(render.objects()))
                    .orElse(Set.of());
        }
        Set<String> planned = running;
        try (Artifacts.Lease lease = artifacts.lease(unit.sourceKey(), newest)) {
            Renders.Render render = renders.render(unit, newest, lease, new ReadSet(), new Mask());
            return !planned.equals(digests(render.objects()))
                    && (render.is(UnitLedger.of(unit).applied())
                            || manager.accepts(render.objects().stream()
                                    .filter(object -> !planned.contains(DesiredObject.digest(object)))
                                    .toList()));
        } catch (RunFailure | IOException e) {
            LOG.debug(
                    "The run goes on, since newer inputs give no render: {}",
                    e.getClass().getSimpleName());
            return false;
        }
    }

    private static Set<String> digests(List<ObjectNode> objects) {
        return objects.stream().map(DesiredObject::digest).collect(Collectors.toSet());
    }
}
