package io.millrace.sourcewatcher.decide;

import io.millrace.events.Commit;
import java.util.List;

/** What came of looking at a source's origin. */
public sealed interface FetchResult {
    /** A file in this instance's store. {@code pieces} is the digest of the list of its pieces, or empty. */
    record ArtifactFile(String path, String url, String digest, long size, String pieces) {
        public ArtifactFile(String path, String url, String digest, long size) {
            this(path, url, digest, size, "");
        }
    }

    /**
     * The commits after the revision in status, newest first.
     *
     * @param truncated whether there may be more
     * @param removed the hashes of that revision's commits that are gone
     */
    record Commits(List<Commit> list, boolean truncated, List<String> removed) {
        static final Commits NONE = new Commits(List.of(), false, List.of());
    }

    /** The store holds the origin's current revision. */
    record Stored(String revision, ArtifactFile archive, ArtifactDetails details, Commits commits)
            implements FetchResult {
        public Stored(String revision, ArtifactFile archive, ArtifactDetails details) {
            this(revision, archive, details, Commits.NONE);
        }
    }

    /** It failed. {@code retry} is false when trying again soon cannot help. */
    record Failed(FailureReason reason, String message, boolean retry) implements FetchResult {}

    /** The source is suspended, and was not looked at. */
    record Suspended() implements FetchResult {}

    /** The source has no artifact of its own: it only says how to reach something, or makes those of others. */
    record Static(ArtifactDetails details) implements FetchResult {
        public Static(String message) {
            this(ArtifactDetails.saying(message));
        }
    }
}
