package io.millrace.e2e.simulation;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.reconciler.memory.MemoryCache;
import io.millrace.reconciler.memory.MemoryLog;
import io.millrace.sourcewatcher.decide.ArtifactDetails;
import io.millrace.sourcewatcher.decide.FetchResult;
import io.millrace.sourcewatcher.decide.SourceStatusUpdate;
import java.util.Optional;

/** The source-watcher's steps for one source, around the real {@link SourceStatusUpdate}. */
final class SimulatedWatcher<T extends Polled> {
    private final World world;
    private final MemoryCache<T> sources;
    private T read;
    private StatusEdit found;
    private boolean published;

    SimulatedWatcher(World world, Class<T> type) {
        this.world = world;
        this.sources = new MemoryCache<>(world.harness.cluster, type, request -> {});
    }

    void crash() {
        read = null;
    }

    void step() {
        if (read == null) {
            sources.all().forEach(this::fetch);
        } else if (found != null) {
            write(found);
        } else if (!published) {
            SourceLedger.of(read)
                    .unpublished()
                    .forEach(
                            text -> world.harness.log.add(StoredEvent.read(text).orElseThrow()));
            published = true;
        } else {
            write(new StatusEdit(read, read.generation(), world.now())
                    .ledger(SourceLedger.of(read).published()));
        }
    }

    private void fetch(T source) {
        boolean chart = source instanceof HelmChart;
        Commit commit = chart ? world.fetched() : world.head;
        String digest = world.harness.artifacts.store(chart ? commit.chart() : commit.files());
        FetchResult fetched = new FetchResult.Stored(
                chart ? commit.chartVersion() : commit.revision(),
                new FetchResult.ArtifactFile("path", "url", digest, 1),
                ArtifactDetails.saying("stored"));
        read = source;
        found = SourceLedger.of(source).unpublished().isEmpty()
                ? new SourceStatusUpdate(source, world.harness.log.id(), MemoryLog.CLUSTER, world.now())
                        .edit(fetched, Optional.empty())
                : null;
        if (chart && found != null) {
            found.field("observedSourceArtifactRevision", commit.revision());
        }
        published = false;
    }

    private void write(StatusEdit edit) {
        try {
            sources.writeStatus(read, edit);
        } catch (ApiException e) {
            throw new AssertionError(e);
        }
        read = null;
    }
}
