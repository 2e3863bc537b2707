package io.millrace.reconciler.cause;

import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.events.RevisionChanged;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The latest revisions of each source, as the log tells them. What it has not heard, it reads back. It names causes and decides nothing. */
public final class RevisionHistory {
    private static final Logger LOG = LoggerFactory.getLogger(RevisionHistory.class);
    private static final int MAX_REVISIONS = 2_000;
    private static final int MAX_BYTES = 32 << 20;

    /** More than a watch lags, and than two clocks differ by. */
    private static final Duration MARGIN = Duration.ofMinutes(10);

    /** The revisions topic. */
    public interface Reader {
        /** A source's events from that time on, oldest first. */
        void read(SubjectKey source, Instant since, Consumer<Event> listener) throws IOException;
    }

    /** {@code readTo} is the revision for which the log was last read back, from {@code readSince} on. */
    private record Known(List<RevisionChanged> revisions, String readTo, Instant readSince) {
        static final Known NOTHING = new Known(List.of(), "", Instant.MAX);

        int bytes() {
            return revisions.stream()
                    .flatMap(revision -> revision.getCommits().stream())
                    .mapToInt(commit -> 1_000
                            + 100
                                    * requireNonNullElse(commit.getPaths(), List.of())
                                            .size())
                    .sum();
        }
    }

    private final Reader reader;
    private final Cache<SubjectKey, Known> sources = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MAX_BYTES)
            .<SubjectKey, Known>weigher((key, known) -> Math.min(known.bytes(), MAX_BYTES / 2))
            .build();

    public RevisionHistory(Reader reader) {
        this.reader = reader;
    }

    /** Takes a new event of the revisions topic. */
    public void hear(Event event) {
        if (event.payload() instanceof RevisionChanged changed
                && !changed.getCommits().isEmpty()) {
            sources.asMap().compute(event.key(), (key, before) -> {
                Known known = requireNonNullElse(before, Known.NOTHING);
                List<RevisionChanged> revisions = new ArrayList<>(known.revisions());
                append(revisions, changed);
                return new Known(revisions, known.readTo(), known.readSince());
            });
        }
    }

    CommitRange between(Source source, ChangeLedger.Position from, String to) {
        CommitRange heard = CommitRange.in(known(source).revisions(), from.revision(), to);
        if (heard.reached()) {
            return heard;
        }
        List<RevisionChanged> revisions = new ArrayList<>(readBack(source, from, to));
        // Status holds an event until Kafka does.
        for (String text : SourceLedger.of(source).unpublished()) {
            if (StoredEvent.read(text).map(Event::payload).orElse(null) instanceof RevisionChanged changed
                    && revisions.stream().noneMatch(known -> known.getSeenAt().equals(changed.getSeenAt()))) {
                revisions.add(changed);
            }
        }
        return CommitRange.in(revisions, from.revision(), to);
    }

    /** One at a time, so that the units of a source share one read. */
    private synchronized List<RevisionChanged> readBack(Source source, ChangeLedger.Position from, String to) {
        Known known = known(source);
        Instant since = from.time().minus(MARGIN);
        if ((known.readTo().equals(to) && !since.isBefore(known.readSince()))
                || CommitRange.in(known.revisions(), from.revision(), to).reached()) {
            return known.revisions();
        }
        List<RevisionChanged> revisions = new ArrayList<>();
        Set<String> ids = new HashSet<>();
        try {
            reader.read(source.key(), since.minus(MARGIN), event -> {
                if (event.payload() instanceof RevisionChanged changed && ids.add(event.id())) {
                    append(revisions, changed);
                }
            });
        } catch (IOException e) {
            LOG.warn("Cannot read which commits led to {}: {}", to, Texts.describe(e));
        }
        sources.put(source.key(), new Known(revisions, to, since.minus(MARGIN)));
        return revisions;
    }

    private Known known(Source source) {
        return requireNonNullElse(sources.getIfPresent(source.key()), Known.NOTHING);
    }

    private static void append(List<RevisionChanged> revisions, RevisionChanged changed) {
        revisions.add(changed);
        if (revisions.size() > MAX_REVISIONS) {
            revisions.remove(0);
        }
    }
}
