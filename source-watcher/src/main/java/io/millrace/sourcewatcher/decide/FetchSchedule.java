package io.millrace.sourcewatcher.decide;

import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.resource.Source;
import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * When a source is looked at next, and what this instance last did for it. It lives in memory only.
 *
 * @param seen the {@link #state} that it was last looked at in
 * @param artifactState what that fetch found
 */
public record FetchSchedule(String seen, ArtifactState artifactState, int failures, Instant next) {
    public static final FetchSchedule NONE = new FetchSchedule("", ArtifactState.UNKNOWN, 0, Instant.EPOCH);

    private static final Duration MAX_BACKOFF = Duration.ofMinutes(5);
    private static final int QUIET_TRIES = 5;

    /** Changes whenever the source's spec does, or what its upstream sources offer. */
    public static String state(Polled source, List<? extends Source> upstream) {
        return source.uid() + " " + source.generation() + " " + source.suspended() + " "
                + upstream.stream()
                        .map(other -> other.uid() + " " + other.generation() + " "
                                + other.artifact()
                                        .map(artifact -> artifact.revision() + " " + artifact.digest())
                                        .orElse(""))
                        .toList();
    }

    public boolean isDue(Polled source, String state, Instant now) {
        boolean requested = source.openRequest().isPresent() && !source.suspended();
        return !seen.equals(state) || requested || !now.isBefore(next);
    }

    public ArtifactState artifactStateIn(String state) {
        return artifactState == ArtifactState.CURRENT && !seen.equals(state) ? ArtifactState.HELD : artifactState;
    }

    /** Whether a failure is not worth telling yet. An upstream source gets about half a minute. */
    public boolean suppresses(FetchResult fetched) {
        return fetched instanceof FetchResult.Failed failed
                && failed.reason().awaitsUpstream()
                && failures < QUIET_TRIES;
    }

    public FetchSchedule after(Polled source, String state, FetchResult fetched, boolean restored, Instant now) {
        ArtifactState found = fetched instanceof FetchResult.Stored || fetched instanceof FetchResult.Static
                ? ArtifactState.CURRENT
                : restored ? ArtifactState.HELD : ArtifactState.UNKNOWN;
        boolean retry = fetched instanceof FetchResult.Failed failed
                ? failed.retry()
                : fetched instanceof FetchResult.Suspended
                        && !restored
                        && (source.artifact().isPresent() || source instanceof ArtifactGenerator);
        if ((fetched instanceof FetchResult.Stored stored && stored.details().isIncomplete())
                || (fetched instanceof FetchResult.Static made && made.details().isIncomplete())) {
            // Each try downloads the chart again.
            return new FetchSchedule(
                    state, found, failures + 1, now.plus(Durations.backoff(failures + 6, source.interval())));
        }
        // The first retry comes after a second.
        Duration wait = retry
                ? Durations.backoff(failures + 3, Durations.min(source.interval(), MAX_BACKOFF))
                : source.interval();
        return new FetchSchedule(state, found, retry ? failures + 1 : 0, now.plus(wait));
    }
}
