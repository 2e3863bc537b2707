package io.millrace.reconciler.kustomization;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.WorkQueue;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wakes the units of a source that has changed. Of many, those whose files a new artifact touches get a head start. */
public final class SourceChanges implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SourceChanges.class);

    /** With no more units than this, the order matters less than waking them at once. */
    static final int FEW = 8;

    private static final Duration HEAD_START = Duration.ofMillis(500);

    /** What is known of the sources and their units. */
    public interface Units {
        Optional<Artifact> artifactOf(SubjectKey source);

        List<SubjectKey> on(SubjectKey source);

        boolean hasKnownFiles(SubjectKey unit);

        /** Whether the unit has yet to run on its source's artifact, as when it waits for a dependency to. */
        boolean isBehind(SubjectKey unit);

        /** Downloads the artifact, and returns those of the units that read a file which it has changed, and those that these need. */
        List<SubjectKey> touched(SubjectKey source, Artifact artifact, List<SubjectKey> units)
                throws IOException, InterruptedException;
    }

    private final Units units;
    private final Consumer<SubjectKey> wake;
    private final WorkQueue<SubjectKey> queue;
    private final Map<SubjectKey, Artifact> announced = new ConcurrentHashMap<>();
    private final Map<SubjectKey, CountDownLatch> ahead = new ConcurrentHashMap<>();

    public SourceChanges(Units units, Consumer<SubjectKey> wake) {
        this.units = units;
        this.wake = wake;
        this.queue = new WorkQueue<>("arrivals", 8, new SimpleMeterRegistry(), (source, queued) -> {
            announce(source);
            return Optional.empty();
        });
    }

    /** Does not block. */
    public void changed(SubjectKey source) {
        List<SubjectKey> users = units.on(source);
        if (units.artifactOf(source).isPresent()
                && users.stream().filter(units::hasKnownFiles).limit(FEW + 1).count() > FEW) {
            queue.add(source);
        } else {
            announced.remove(source);
            users.forEach(wake);
        }
    }

    /** A unit has had its turn. */
    public void handled(SubjectKey unit) {
        if (ahead.containsKey(unit) && !units.isBehind(unit)) {
            Optional.ofNullable(ahead.remove(unit)).ifPresent(CountDownLatch::countDown);
        }
    }

    private void announce(SubjectKey source) throws InterruptedException {
        Optional<Artifact> artifact = units.artifactOf(source);
        // While a source has an artifact, nothing else about it matters to a unit.
        if (artifact.isPresent() && artifact.get().equals(announced.get(source))) {
            return;
        }
        announced.remove(source);
        List<SubjectKey> users = units.on(source);
        if (artifact.isPresent()) {
            try {
                runFirst(units.touched(source, artifact.get(), users));
            } catch (IOException | RuntimeException e) {
                LOG.debug("The runs will meet this too: {}", Texts.describe(e));
            }
            announced.put(source, artifact.get());
        }
        users.forEach(wake);
    }

    private void runFirst(List<SubjectKey> touched) throws InterruptedException {
        CountDownLatch left = new CountDownLatch(touched.size());
        touched.forEach(unit -> ahead.put(unit, left));
        touched.forEach(wake);
        if (!left.await(HEAD_START.toMillis(), TimeUnit.MILLISECONDS)) {
            touched.forEach(unit -> ahead.remove(unit, left));
        }
    }

    @Override
    public void close() {
        queue.close();
    }
}
