package io.millrace.reconciler.drift;

import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** How often the same drift of one object has been corrected, and so how long the next correction waits. */
final class DriftBackoff {
    private static final int FREE_CORRECTIONS = 5;
    /** An autoscaler acts only every 15 s, and is never a person. */
    private static final int FREE_AGAINST_KUBERNETES = 2;

    private static final Duration FIRST_PAUSE = Duration.ofSeconds(30);
    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);
    private static final Duration MEMORY = Duration.ofMinutes(2);

    private record Bout(int corrections, Instant nextAt) {}

    private final Map<FieldDrift, Bout> bouts = new HashMap<>();

    void corrected(Set<FieldDrift> culprits, Instant now) {
        expire(now);
        for (FieldDrift culprit : culprits) {
            int count = bouts.getOrDefault(culprit, new Bout(0, now)).corrections() + 1;
            int over = count
                    - (culprit.manager().equals("kube-controller-manager")
                            ? FREE_AGAINST_KUBERNETES
                            : FREE_CORRECTIONS);
            bouts.put(
                    culprit,
                    new Bout(
                            count,
                            over < 0
                                    ? now
                                    : now.plus(Durations.min(
                                            FIRST_PAUSE.multipliedBy(1L << Math.min(over, 10)), LONGEST_PAUSE))));
        }
    }

    /** Empty if any of this drift may be corrected now. */
    Optional<Instant> pausedUntil(Set<FieldDrift> culprits, Instant now) {
        return culprits.stream()
                .map(culprit -> bouts.getOrDefault(culprit, new Bout(0, now)).nextAt())
                .min(Comparator.naturalOrder())
                .filter(now::isBefore);
    }

    boolean isOver(Instant now) {
        expire(now);
        return bouts.isEmpty();
    }

    private void expire(Instant now) {
        bouts.values().removeIf(bout -> bout.nextAt().plus(MEMORY).isBefore(now));
    }
}
