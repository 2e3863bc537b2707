package io.millrace.reconciler.render;

import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.RunFailure;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** Turns one kind of unit into the objects that it stands for. */
public interface Renderer<T extends Unit> {
    /**
     * The files of an artifact that a build reads. It reads no others while these and the artifact's names stay the same.
     *
     * @param paths relative to the artifact's root
     * @param digest of what was read in them
     */
    record Reads(List<String> paths, String digest) {}

    /** A render whose inputs have been read. */
    interface Build extends Closeable {
        /** Equal for two builds of one spec only if their objects are. It may give away a secret, and stays in memory. */
        String inputs();

        /** Empty if it reads more than some known files of its artifact. */
        Optional<Reads> reads();

        /** Changes whenever a secret value from outside the artifact may have, and gives away none. */
        String secretVersions();

        /** The objects, which carry the unit's owner labels. */
        List<ObjectNode> run() throws RunFailure, IOException, InterruptedException;

        /** The marks of the fields whose values are not known to be public, once it has run. */
        Set<String> privateFields();
    }

    /**
     * Reads all that a unit's render depends on.
     *
     * @param unchanged what the last build of this spec read, if none of that has changed
     * @param reads is told of each file and each object that the render reads, whether it succeeds or not
     * @param mask is told of each secret value that the render meets, whether it succeeds or not
     */
    Build prepare(T unit, Path artifact, Optional<Reads> unchanged, ReadSet reads, Mask mask)
            throws RunFailure, IOException, InterruptedException;
}
