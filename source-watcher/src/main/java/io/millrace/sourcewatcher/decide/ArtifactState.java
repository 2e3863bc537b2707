package io.millrace.sourcewatcher.decide;

/** What this instance knows of the artifact that a source's status names. */
public enum ArtifactState {
    /** A file under its name must be checked against its digest. */
    UNKNOWN,
    /** The store holds it. */
    HELD,
    /** The store holds it, and neither the spec nor an upstream source has changed since it was found current. */
    CURRENT
}
