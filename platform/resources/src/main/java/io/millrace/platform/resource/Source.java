package io.millrace.platform.resource;

import java.util.Optional;

/** Something that has revisions. */
public interface Source extends Managed {

    String GROUP = "source.toolkit.fluxcd.io";

    /** The last good artifact. */
    Optional<Artifact> artifact();
}
