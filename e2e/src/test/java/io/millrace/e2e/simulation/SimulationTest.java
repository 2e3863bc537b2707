package io.millrace.e2e.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.e2e.Slow;
import java.nio.file.Path;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The real reconciler and the other services' decisions under crashes, pauses, and events that are repeated, reordered or lost. */
class SimulationTest {
    private static final int SCHEDULES = 50 * Integer.getInteger("rounds", 1);
    private static final int SEARCHED = 1_000;
    private static final Mutants MUTANTS = new Mutants();

    @TempDir
    private Path folder;

    @Test
    void theInvariantsHoldInEverySchedule() {
        Long only = Long.getLong("seed");
        (only == null ? LongStream.range(0, SCHEDULES) : LongStream.of(only))
                .parallel()
                .forEach(seed -> {
                    try {
                        Schedule.run(seed, folder.resolve(Long.toString(seed)));
                    } catch (AssertionError | RuntimeException e) {
                        throw new AssertionError("run it again with -Dseed=" + seed + ": " + e.getMessage(), e);
                    }
                });
    }

    @Slow
    @ParameterizedTest
    @EnumSource
    void withoutASafeguardSomeScheduleBreaksAnInvariant(Safeguard missing) {
        OptionalLong breaking = LongStream.range(missing.seed, missing.seed + SEARCHED)
                .filter(seed -> MUTANTS.run(missing, seed, folder).startsWith(missing.invariant))
                .findFirst();

        assertThat(breaking)
                .as("a seed that breaks '%s' without %s", missing.invariant, missing.method)
                .isPresent();
        if (breaking.getAsLong() != missing.seed) {
            System.out.println(
                    "Pin the seed " + breaking.getAsLong() + " for " + missing + ", which spares this search");
        }
        // The same schedule passes with the safeguard in place.
        Schedule.run(breaking.getAsLong(), folder);
    }
}
