package io.millrace.platform.resource;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.text.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A paused owner may have a request on its way that lands after another has taken the unit over. This is what the next
 * owner needs to make that harmless. It is a stored format: fields may be added, and none may change its meaning.
 *
 * @param doomed the inventory ids of objects that an unfinished run set out to delete; {@code *} stands for all
 * @param until for how long after an interruption a late write is looked out for
 * @param gone objects that have been pruned since, and that such a write would bring back
 */
public record LateWrites(List<String> doomed, Instant until, List<Inventory.Entry> gone) {
    public static final LateWrites NONE = new LateWrites(List.of(), Instant.EPOCH, List.of());

    private static final Duration WATCHED_FOR = Duration.ofHours(1);
    private static final String ALL = "*";
    /** For each list, of the 32 KiB that Flux's CRDs allow the ledger. */
    private static final int ROOM = 2_500;

    public LateWrites {
        doomed = Specs.orEmpty(doomed);
        until = requireNonNullElse(until, Instant.EPOCH);
        gone = Specs.orEmpty(gone);
    }

    public boolean threatens(ObjectId object) {
        return doomed.contains(ALL) || doomed.contains(object.inventoryId());
    }

    /** The objects that are pruned again if they turn up with the unit's labels. */
    public List<ObjectId> strays(Instant now) {
        return now.isBefore(until) ? new Inventory(gone).objects() : List.of();
    }

    /** A run is about to delete these. */
    public LateWrites dooming(List<ObjectId> deletes) {
        List<String> ids = Stream.concat(doomed.stream(), deletes.stream().map(ObjectId::inventoryId))
                .distinct()
                .toList();
        return new LateWrites(String.join("\",\"", ids).length() > ROOM ? List.of(ALL) : ids, until, gone);
    }

    public LateWrites interrupted(Instant now) {
        return new LateWrites(doomed, now.plus(WATCHED_FOR).truncatedTo(ChronoUnit.SECONDS), gone);
    }

    /** A run has fenced off all earlier deletes and ended its own. {@code deleted} is in the order of deleting. */
    public LateWrites settled(List<ObjectId> deleted, List<ObjectId> inventory, Instant now) {
        if (!now.isBefore(until)) {
            return NONE;
        }
        // The first that an interrupted run had yet to write is the likeliest to be on its way.
        List<ObjectId> candidates = new ArrayList<>(deleted);
        Collections.reverse(candidates);
        candidates.addAll(strays(now));
        Set<String> seen = inventory.stream().map(ObjectId::inventoryId).collect(Collectors.toCollection(HashSet::new));
        List<Inventory.Entry> kept = new ArrayList<>();
        int room = ROOM;
        for (ObjectId object : candidates) {
            if (seen.add(object.inventoryId())) {
                Inventory.Entry entry = new Inventory.Entry(object.inventoryId(), object.version());
                room -= Json.write(entry).length() + 1;
                if (room >= 0) {
                    kept.add(entry);
                }
            }
        }
        return new LateWrites(List.of(), until, kept);
    }
}
