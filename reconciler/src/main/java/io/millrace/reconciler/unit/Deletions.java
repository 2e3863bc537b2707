package io.millrace.reconciler.unit;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Result;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** When a deleted unit leaves its objects behind. {@code home} is the cluster that holds the units. */
public record Deletions(Identities identities, ObjectApi home, Peers peers, Clock clock) {
    /** Why nothing is deleted at all; empty if the unit may go ahead. {@code own} is the reason that its spec gives. */
    public Optional<String> objection(Unit unit, Optional<String> own) throws ApiException, InterruptedException {
        if (unit.suspended()) {
            return Optional.of("the unit was deleted while suspended");
        }
        // A deletion cannot be taken back. The parent makes the unit anew, which finds its objects in place.
        if (unit.isHeldBack() && new Lineage(peers).isWantedByItsParent(unit)) {
            return Optional.of("its deletion was held, and its parent renders it");
        }
        return own.isPresent()
                ? own
                : identities
                        .missingAccount(unit)
                        .map(account -> account + " is gone, so there is nobody to delete it as");
    }

    /** A namespace that is being deleted takes the unit's rights with it, and they cannot be given back. */
    public boolean namespaceIsEnding(Unit unit) throws ApiException, InterruptedException {
        String name = unit.key().namespace();
        return unit.isMarkedForDeletion()
                && !name.isEmpty()
                && home.get(ObjectId.of("v1", "Namespace", "", name))
                        .filter(namespace -> !namespace.path("metadata").has("deletionTimestamp"))
                        .isEmpty();
    }

    /** Whether a unit in such a namespace gives up after this error. */
    public boolean isFinal(Unit unit, Exception error) {
        return (error instanceof ApiException refused && !refused.passing())
                || Instant.parse(unit.getMetadata().getDeletionTimestamp())
                        .plus(unit.timeout())
                        .isBefore(clock.instant());
    }

    /** Lets go of the unit's objects without looking at them. */
    public static Result orphan(Unit unit, String why, Journal journal) throws IOException, InterruptedException {
        journal.publish(unit.inventory().stream()
                .map(id -> journal.records().gone(Action.ORPHANED, id, Optional.empty(), Optional.of(why)))
                .toList());
        return new Result.Done(List.of(), List.of(), false);
    }
}
