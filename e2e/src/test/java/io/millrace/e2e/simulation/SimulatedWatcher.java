package io.millrace.e2e.simulation;

import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.sourcewatcher.decide.ArtifactDetails;
import io.millrace.sourcewatcher.decide.FetchResult;
import io.millrace.sourcewatcher.decide.SourceStatusUpdate;
import java.util.Optional;

/** The source-watcher's steps, around the real {@link SourceStatusUpdate}. */
final class SimulatedWatcher {
    private final World world;
    private GitRepository read;
    private StatusEdit found;
    private boolean published;

    SimulatedWatcher(World world) {
        this.world = world;
    }

    void step() {
        if (read == null) {
            read = world.source;
            FetchResult fetched = new FetchResult.Stored(
                    world.head,
                    new FetchResult.ArtifactFile("path", "url", "digest-" + world.head, 1),
                    ArtifactDetails.saying("stored"));
            found = SourceLedger.of(read).unpublished().isEmpty()
                    ? new SourceStatusUpdate(read, world.logId, "prod", world.now).edit(fetched, Optional.empty())
                    : null;
            published = false;
        } else if (found != null) {
            world.write(read, found);
            read = null;
        } else if (!published) {
            SourceLedger.of(read)
                    .unpublished()
                    .forEach(text -> world.log.add(StoredEvent.read(text).orElseThrow()));
            published = true;
        } else {
            world.write(
                    read,
                    new StatusEdit(read, 1, world.now)
                            .ledger(SourceLedger.of(read).published()));
            read = null;
        }
    }
}
