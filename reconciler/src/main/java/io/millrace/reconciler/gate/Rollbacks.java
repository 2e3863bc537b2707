package io.millrace.reconciler.gate;

import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.Versions;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/** When a unit is rolled back unasked, and what no rollback deletes. */
public final class Rollbacks {
    public static final String SPARED =
            "a rollback deletes no PersistentVolumeClaim, CRD or Namespace, nor a unit that holds one";

    private Rollbacks() {}

    /** Whether status says that a new version has failed, and the unit asks for it to be undone. */
    public static boolean isDue(Unit unit) {
        if (!Extensions.rollsBack(unit) || unit.isMarkedForDeletion()) {
            return false;
        }
        Versions versions = Versions.of(unit);
        UnitLedger.Phase phase = unit.ledger().run().phase();
        boolean failed = unit instanceof HelmRelease release
                ? phase == UnitLedger.Phase.FAILED
                        && release.state().history().stream()
                                .limit(1)
                                .anyMatch(latest -> latest.status().equals("failed") || latest.failedATest())
                : phase == UnitLedger.Phase.UNHEALTHY;
        return failed
                && !versions.earlier().isEmpty()
                && !versions.admitted().orElseThrow().healthy();
    }

    /** Whether a unit above this one has been rolled back. */
    public static boolean isUnderway(Unit unit, Peers peers) {
        return new Lineage(peers)
                .line(unit).stream()
                        .skip(1)
                        .anyMatch(above -> Versions.of(above).back() != null);
    }

    /** Whether the object is a unit that is held, or that renders one, and so is not ready for no fault of a change. */
    public static boolean waitsAtAGate(ObjectId object, Peers peers) {
        return within(
                object,
                peers,
                id -> id.isUnit()
                        && peers.find(Lineage.keyOf(id))
                                .filter(Unit::isHeldBack)
                                .isPresent());
    }

    public static boolean spares(ObjectId object, Peers peers) {
        return within(object, peers, id -> id.isCrd() || id.is("", "Namespace") || id.is("", "PersistentVolumeClaim"));
    }

    /** Whether the object passes the test, or any that it holds as a unit does. */
    private static boolean within(ObjectId object, Peers peers, Predicate<ObjectId> test) {
        Set<ObjectId> seen = new HashSet<>();
        Deque<ObjectId> open = new ArrayDeque<>(List.of(object));
        for (ObjectId id = open.poll(); id != null; id = open.poll()) {
            if (test.test(id)) {
                return true;
            }
            if (id.isUnit() && seen.add(id)) {
                peers.find(Lineage.keyOf(id)).ifPresent(child -> open.addAll(child.inventory()));
            }
        }
        return false;
    }
}
