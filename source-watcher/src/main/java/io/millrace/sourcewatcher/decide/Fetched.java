package io.millrace.sourcewatcher.decide;

import io.millrace.events.Commit;
import java.util.List;
import java.util.Optional;

/** What came of looking at a source's origin. */
public sealed interface Fetched {

    /** An archive in this instance's store. */
    record Archive(String path, String url, String digest, long size) {}

    /**
     * The store holds the origin's current revision.
     *
     * @param commits those after the revision in status, newest first
     * @param truncated whether there may be more
     */
    record Stored(String revision, Archive archive, List<Commit> commits, boolean truncated) implements Fetched {}

    /** It failed. {@code retry} is false when only a new spec can help. */
    record Failed(String reason, String message, boolean retry) implements Fetched {}

    /** The source is suspended, so at most its last artifact was put back in the store. */
    record Suspended(Optional<Stored> restored) implements Fetched {}
}
