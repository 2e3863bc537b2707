package io.millrace.audit;

import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Offsets of one partition that hold no record any more.
 *
 * @param topic its short name
 * @param to the first offset after the gap
 * @param before the time of the record at that offset; null when there is none
 */
public record Gap(
        String topic,
        int partition,
        long from,
        long to,
        @Nullable Instant before) {
    /** Retention removes only the oldest records. */
    public boolean isAtTheStart() {
        return from == 0;
    }

    /** What a history lacks, in words. */
    public static List<String> omissions(Collection<Gap> gaps, long unreadable) {
        return Stream.concat(
                        describe(gaps).stream(),
                        unreadable == 0
                                ? Stream.empty()
                                : Stream.of("history is incomplete: " + unreadable + " records cannot be read"))
                .toList();
    }

    /** A line for each topic that has gaps. */
    public static List<String> describe(Collection<Gap> gaps) {
        return gaps.stream()
                .collect(Collectors.groupingBy(Gap::topic, TreeMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(topic -> "history is incomplete: "
                        + topic.getValue().stream()
                                .mapToLong(gap -> gap.to - gap.from)
                                .sum() + " records of " + topic.getKey()
                        + " were removed by retention or deletion"
                        + topic.getValue().stream()
                                .map(Gap::before)
                                .filter(Objects::nonNull)
                                .max(Comparator.naturalOrder())
                                .map(time -> ", before " + PlainJson.time(time))
                                .orElse(""))
                .toList();
    }
}
