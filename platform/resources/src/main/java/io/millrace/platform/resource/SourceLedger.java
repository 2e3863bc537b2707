package io.millrace.platform.resource;

import static java.util.Objects.requireNonNull;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The source-watcher's working memory of a source, kept in its status. It is a stored format: fields may be added,
 * and none may change its meaning.
 *
 * @param sequence the number of the latest event
 * @param log the id of the log that has been told of the source's state
 * @param failure the log and the reason of the last SourceFailed; empty once the source has recovered
 * @param unpublished events that status already shows and Kafka may lack, each as a stored event
 * @param suspended whether the log was last told that the source is suspended
 * @param newest the newest commit of the artifact; null when there is none
 * @param blamed while the source fails under a new spec, the change that brought that spec; else null
 */
public record SourceLedger(
        long sequence,
        String log,
        String failure,
        List<String> unpublished,
        boolean suspended,
        @Nullable Change newest,
        @Nullable Change blamed) {

    public static final SourceLedger NONE = new SourceLedger(0, "", "", List.of(), false, null, null);

    public SourceLedger {
        requireNonNull(log);
        requireNonNull(failure);
        unpublished = Specs.orEmpty(unpublished);
    }

    public static SourceLedger of(Source source) {
        return Conditions.ledger(source, SourceLedger.class).orElse(NONE);
    }

    public SourceLedger published() {
        return new SourceLedger(sequence, log, failure, List.of(), suspended, newest, blamed);
    }
}
