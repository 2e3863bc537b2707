package io.millrace.reconciler.decide;

import static java.util.stream.Collectors.joining;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PruneLimit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.text.Digests;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Whether a unit may delete now what has left it. */
public final class PruneGate {
    private static final int MAX_NAMED_UNITS = 5;
    private static final int MAX_NAMED_OBJECTS = 100;
    private static final int LIST_BYTES = 5_000;

    private PruneGate() {}

    /** The hold for units that may take the objects over. After {@code until} it alerts, and it never runs out. */
    public static Hold waitFor(
            List<SubjectKey> units,
            List<ObjectId> deletes,
            String revision,
            boolean deferred,
            Instant until,
            Instant now) {
        List<SubjectKey> named = units.stream()
                .sorted(Comparator.comparing(SubjectKey::toString))
                .limit(MAX_NAMED_UNITS)
                .toList();
        String names = named.stream().map(SubjectKey::toString).collect(joining(", "));
        return now.isBefore(until)
                ? new Hold(
                        deletes,
                        named,
                        Optional.of(until),
                        "Pruning waits for other units, which may take objects over: " + names + list(deletes),
                        deferred)
                : new Hold(
                        deletes,
                        named,
                        Optional.empty(),
                        approvable(
                                "it goes ahead once these units have applied, which may take objects over: " + names,
                                deletes,
                                revision),
                        deferred);
    }

    /**
     * The hold that the unit's limit calls for, whether or not it has been approved. A limit that cannot be read holds
     * all. A render that is {@code emptied} is held under any limit but 100%.
     */
    public static Optional<Hold> overLimit(
            Unit unit, List<ObjectId> deletes, String revision, PruneLimit fallback, boolean emptied) {
        PruneLimit limit = Extensions.value(unit, Extensions.PRUNE_LIMIT)
                .map(text -> PruneLimit.parse(text).orElse(new PruneLimit(0, false)))
                .orElse(fallback);
        int size = UnitLedger.of(unit).sizeOf(unit);
        boolean exceeded = !limit.equals(PruneLimit.ALL) && limit.exceededBy(deletes.size(), size);
        if (!exceeded && (!emptied || limit.equals(PruneLimit.ALL))) {
            return Optional.empty();
        }
        String why = "it would delete " + deletes.size() + " of " + Math.max(size, deletes.size()) + " objects, "
                + (exceeded ? "and the limit is " + limit : "since the unit now renders nothing");
        return Optional.of(new Hold(deletes, List.of(), Optional.empty(), approvable(why, deletes, revision), false));
    }

    /** Another unit that wants the object too. One of another tenant counts only if it has shown that it may write it. */
    public static Optional<SubjectKey> otherHolder(Unit unit, ObjectId object, Peers peers) {
        return peers.alsoListing(unit, object).stream()
                .filter(other -> {
                    Attempt run = UnitLedger.of(other).run();
                    return other.key().namespace().equals(unit.key().namespace())
                            || (run.phase().applied() && !run.skipped().contains(object.inventoryId()));
                })
                .map(Unit::key)
                .findFirst();
    }

    public static boolean isAnnotated(Unit unit, String revision) {
        return Extensions.value(unit, Extensions.APPROVE_PRUNE).equals(Optional.of(revision));
    }

    /** An approval covers the objects that status listed for its revision, and no others. */
    public static boolean isApproved(Unit unit, List<ObjectId> deletes, String revision) {
        String shown = unit.condition(Hold.CONDITION).map(Condition::getMessage).orElse("");
        return isAnnotated(unit, revision)
                && shown.lines().limit(1).anyMatch(first -> first.endsWith(Extensions.APPROVE_PRUNE + "=" + revision))
                && (shown.endsWith(list(deletes))
                        || Set.copyOf(Hold.listedBy(unit))
                                .containsAll(
                                        deletes.stream().map(ObjectId::toString).toList()));
    }

    private static String approvable(String why, List<ObjectId> deletes, String revision) {
        return "Pruning is held: " + why + ". To approve it, annotate the unit with " + Extensions.APPROVE_PRUNE + "="
                + revision + list(deletes);
    }

    /** A digest stands for those that there is no room for. */
    private static String list(List<ObjectId> deletes) {
        List<String> names = deletes.stream().map(ObjectId::toString).sorted().toList();
        StringBuilder list = new StringBuilder();
        int named = 0;
        while (named < Math.min(names.size(), MAX_NAMED_OBJECTS) && list.length() < LIST_BYTES) {
            list.append('\n').append(names.get(named++));
        }
        return named == names.size()
                ? list.toString()
                : list + "\nand " + (names.size() - named) + " more ("
                        + Digests.of(String.join("\n", names)).substring(0, 23) + ")";
    }
}
