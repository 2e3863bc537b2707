package io.millrace.reconciler.gate;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A gate's windows. Deny wins, and where there is a window that allows, one of those must be open. */
record Windows(List<Window> allowing, List<Window> denying) {
    static final Windows NONE = new Windows(List.of(), List.of());
    private static final int MAX_STEPS = 400;

    /**
     * Changes must wait.
     *
     * @param until when to look again; {@link Instant#MAX} for never
     * @param opens whether changes may go ahead then
     */
    record Closed(Instant until, boolean opens) {}

    /** Empty if changes may go ahead. */
    Optional<Closed> at(Instant now) {
        Instant time = now;
        for (int step = 0; step < MAX_STEPS && !time.equals(Instant.MAX); step++) {
            Optional<Instant> later = obstacleAt(time);
            if (later.isEmpty()) {
                return step == 0 ? Optional.empty() : Optional.of(new Closed(time, true));
            }
            time = later.get();
        }
        return Optional.of(new Closed(time, false));
    }

    /** When what keeps this time closed is over. */
    private Optional<Instant> obstacleAt(Instant time) {
        Optional<Instant> denied = denying.stream()
                .flatMap(window -> window.endOfSpanAt(time).stream())
                .max(Comparator.naturalOrder());
        if (denied.isPresent()
                || allowing.isEmpty()
                || allowing.stream().anyMatch(window -> window.endOfSpanAt(time).isPresent())) {
            return denied;
        }
        return Optional.of(allowing.stream()
                .flatMap(window -> window.nextStart(time).stream())
                .min(Comparator.naturalOrder())
                .orElse(Instant.MAX));
    }
}
