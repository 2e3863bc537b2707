package io.millrace.reconciler.render;

import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.RunFailure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Turns one kind of unit into the objects that it stands for. */
public interface Renderer<T extends Unit> {

    /**
     * Renders a unit from its unpacked artifact. The objects carry the unit's owner labels.
     *
     * @param mask is told of each secret value that the render meets, whether it succeeds or not
     */
    List<ObjectNode> render(T unit, Path artifact, Mask mask) throws RunFailure, IOException, InterruptedException;
}
