package io.millrace.reconciler.artifact;

import io.millrace.platform.resource.Artifact;
import io.millrace.schemas.SubjectKey;
import java.nio.file.Path;

/** Gives one folder for every artifact, and downloads nothing. */
public record FolderArtifacts(Path root) implements Artifacts, Artifacts.Lease {
    @Override
    public Lease lease(SubjectKey source, Artifact artifact) {
        return this;
    }

    @Override
    public Contents contents() {
        return Contents.NONE;
    }

    @Override
    public void forget(SubjectKey source) {}

    @Override
    public void close() {}
}
