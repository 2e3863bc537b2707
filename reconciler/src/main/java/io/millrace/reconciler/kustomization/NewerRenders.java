package io.millrace.reconciler.kustomization;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Kustomization;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Renders;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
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

    /** The artifact of the kept render. */
    private Artifact rendered;

    private String tried;

    NewerRenders(
            Kustomization unit,
            Artifact artifact,
            Renders<Kustomization> renders,
            Artifacts artifacts,
            ObjectStates states) {
        this.unit = unit;
        this.renders = renders;
        this.artifacts = artifacts;
        this.states = states;
        this.rendered = artifact;
        this.tried = artifact.digest() + false;
    }

    /** Whether they give other objects than the run's. Inputs that fail do not, or the unit would be left half applied. */
    boolean differ(Artifact newest) throws InterruptedException {
        String inputs = newest.digest() + states.hasNewInputs();
        if (inputs.equals(tried)) {
            return false;
        }
        tried = inputs;
        Optional<List<ObjectNode>> running =
                renders.latest(unit, rendered, new Mask()).map(Renders.Render::objects);
        try (Artifacts.Lease lease = artifacts.lease(unit.sourceKey(), newest)) {
            List<ObjectNode> objects = renders.render(unit, newest, lease, new ReadSet(), new Mask())
                    .objects();
            rendered = newest;
            return !running.equals(Optional.of(objects));
        } catch (RunFailure | IOException e) {
            LOG.debug(
                    "The run goes on, since newer inputs give no render: {}",
                    e.getClass().getSimpleName());
            return false;
        }
    }
}
