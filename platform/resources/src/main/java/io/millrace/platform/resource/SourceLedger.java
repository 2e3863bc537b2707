package io.millrace.platform.resource;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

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
 * @param blamed the change that brought the spec, until a fetch under that has succeeded; else null
 * @param retargeted the last edit by hand that brought another revision, at the time when it did; null when none has
 * @param generation the last one that was seen; 0 when none was
 * @param spec the digest of its spec, less the fields that only say when to fetch
 */
public record SourceLedger(
        long sequence,
        String log,
        String failure,
        List<String> unpublished,
        boolean suspended,
        @Nullable Change newest,
        @Nullable Change blamed,
        @Nullable Change retargeted,
        long generation,
        String spec) {

    public static final SourceLedger NONE = new SourceLedger(0, "", "", List.of(), false, null, null, null, 0, "");

    public SourceLedger {
        requireNonNull(log);
        requireNonNull(failure);
        spec = requireNonNullElse(spec, "");
        unpublished = Specs.orEmpty(unpublished);
    }

    public static SourceLedger of(Source source) {
        return Conditions.ledger(source, SourceLedger.class).orElse(NONE);
    }

    public SourceLedger published() {
        return new SourceLedger(
                sequence, log, failure, List.of(), suspended, newest, blamed, retargeted, generation, spec);
    }
}
