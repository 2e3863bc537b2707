package io.millrace.reconciler.artifact;

import io.millrace.platform.resource.Artifact;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.file.Path;

/** Gives units the files of their sources. */
public interface Artifacts {
    /** An unpacked artifact, which stays until this is closed. Its files must not be changed. */
    interface Lease extends AutoCloseable {
        Path root();

        Contents contents();

        @Override
        void close();
    }

    /** Downloads the artifact if need be, and checks it against its digest before anything is unpacked. */
    Lease lease(SubjectKey source, Artifact artifact) throws IOException, InterruptedException;

    /** Drops the artifact of a source that is gone. */
    void forget(SubjectKey source);
}
