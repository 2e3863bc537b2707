package io.millrace.sourcewatcher.store;

import io.millrace.platform.resource.Source;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.Fetched;
import java.io.IOException;
import java.util.Optional;

/** Turns one kind of source into artifacts in the store. */
public interface Fetcher<T extends Source> {

    /**
     * Looks at the origin, within the source's timeout.
     *
     * @param current whether the artifact in status, if its revision still stands, was made under today's spec
     */
    Fetched fetch(T source, boolean current) throws InterruptedException;

    /** Makes this instance hold the very artifact that status names, without moving on; empty if it cannot. */
    Optional<Fetched.Stored> restore(T source) throws InterruptedException;

    /** Removes what it keeps for a source that is gone. */
    void discard(SubjectKey key) throws IOException;
}
