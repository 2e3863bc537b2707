package io.millrace.reconciler.plan;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.PruneLimit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.WatchScope;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What the operator has set for all units.
 *
 * @param pruneWait how long a prune waits for other units before it alerts
 * @param stageKinds the kinds, as {@code group/Kind}, that get a stage before the last
 * @param overriddenManagers field managers whose fields are taken over, as kubectl's are
 * @param watchedConfigs selects the ConfigMaps and Secrets whose changes start a run
 */
public record Policy(
        boolean sameNamespaceOnly,
        PruneLimit pruneLimit,
        Duration pruneWait,
        List<String> stageKinds,
        List<String> overriddenManagers,
        WatchScope scope,
        String watchedConfigs) {
    /** As with no flags. */
    public static final Policy DEFAULT = new Policy(
            false,
            PruneLimit.OFF,
            Duration.ofMinutes(1),
            List.of(),
            List.of(),
            WatchScope.ALL,
            "reconcile.fluxcd.io/watch=Enabled");

    /** Why a unit cannot run, whatever its source holds; empty when it can. */
    public Optional<Ruling.Stall> objection(Unit unit) {
        Stream<SubjectKey> named = Stream.concat(
                Stream.of(unit.sourceKey()),
                Extensions.dependencies(unit).stream().map(Dependency::key));
        return unit.unsupported()
                .map(why -> new Ruling.Stall(Conditions.UNSUPPORTED, why))
                .or(() -> Extensions.problem(unit).map(why -> new Ruling.Stall(Result.INVALID_ANNOTATION, why)))
                .or(() -> named.filter(key -> (sameNamespaceOnly || scope.isOneNamespace())
                                && !key.namespace().isEmpty()
                                && !key.namespace().equals(unit.key().namespace()))
                        .findFirst()
                        .map(key -> new Ruling.Stall(
                                "AccessDenied",
                                "can't access '" + key + "', cross-namespace references have been blocked")));
    }
}
