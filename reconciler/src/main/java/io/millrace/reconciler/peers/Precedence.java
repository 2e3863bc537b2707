package io.millrace.reconciler.peers;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Which of two units in different namespaces keeps an object that both render. The order of writing does not decide it. */
public final class Precedence {
    private static final String PLATFORM = "flux-system";

    private Precedence() {}

    /** The unit that this one must leave the object to. It must have shown that it may write it. */
    public static Optional<Unit> keeper(Unit unit, JsonNode live, Peers peers) {
        ObjectId id = ObjectId.of(live);
        return rivals(unit, id, peers)
                .filter(other -> outranks(other, unit, id, peers))
                .filter(other -> {
                    UnitLedger.Attempt run = UnitLedger.of(other).run();
                    return !run.skipped().contains(id.inventoryId())
                            && (run.phase().applied() || OwnerLabels.areOn(live, other.ownerLabels()));
                })
                .findFirst();
    }

    /** The units that must leave the object to this one. */
    public static List<Unit> outranked(Unit unit, ObjectId id, Peers peers) {
        return rivals(unit, id, peers)
                .filter(other -> outranks(unit, other, id, peers))
                .toList();
    }

    /** The other units that want the object too. One of another tenant counts only if it has shown that it may write it. */
    public static Stream<Unit> otherHolders(Unit unit, ObjectId object, Peers peers) {
        return peers.alsoListing(unit, object).stream().filter(other -> {
            UnitLedger.Attempt run = UnitLedger.of(other).run();
            return other.key().namespace().equals(unit.key().namespace())
                    || (run.phase().applied() && !run.skipped().contains(object.inventoryId()));
        });
    }

    public static String lost(Unit unit, Unit keeper) {
        return "it is rendered by both " + unit.key() + " and " + keeper.key()
                + ", which comes first and keeps it. Remove it from " + unit.key();
    }

    private static Stream<Unit> rivals(Unit unit, ObjectId id, Peers peers) {
        return peers.alsoListing(unit, id).stream()
                .filter(other -> !other.key().namespace().equals(unit.key().namespace()));
    }

    private static boolean outranks(Unit first, Unit second, ObjectId id, Peers peers) {
        Function<Unit, Boolean> isBelowTheOther = each -> new Lineage(peers)
                .line(each).stream()
                        .anyMatch(above -> above.key().equals((each.key().equals(first.key()) ? second : first).key()));
        return Comparator.<Unit, Boolean>comparing(
                                each -> !each.key().namespace().equals(PLATFORM))
                        .thenComparing(isBelowTheOther)
                        .thenComparing(each -> each.key().namespace().equals(id.namespace()))
                        .thenComparing(each -> each.serviceAccount().isPresent())
                        .thenComparing(each -> each.getMetadata().getCreationTimestamp())
                        .thenComparing(each -> each.key().toString())
                        .compare(first, second)
                < 0;
    }
}
