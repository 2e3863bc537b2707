package io.millrace.reconciler.kustomization;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.peers.DependencyGraph;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.render.Renders;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Tells {@link SourceChanges} of the units, by what their last renders read. */
public record RenderedUnits(Peers peers, Artifacts artifacts, Renders<?> renders, Predicate<SubjectKey> owned)
        implements SourceChanges.Units {
    @Override
    public Optional<Artifact> artifactOf(SubjectKey source) {
        return peers.source(source).flatMap(Source::artifact);
    }

    @Override
    public List<SubjectKey> on(SubjectKey source) {
        return peers.onSource(source).stream().map(Unit::key).toList();
    }

    @Override
    public boolean hasKnownFiles(SubjectKey unit) {
        return renders.knowsFilesOf(unit);
    }

    @Override
    public List<SubjectKey> touched(SubjectKey source, Artifact artifact, List<SubjectKey> units)
            throws IOException, InterruptedException {
        try (Artifacts.Lease lease = artifacts.lease(source, artifact)) {
            Set<SubjectKey> first = new HashSet<>();
            for (SubjectKey unit : units) {
                if (renders.isTouched(unit, lease.contents())) {
                    first.add(unit);
                    peers.find(unit).ifPresent(found -> first.addAll(DependencyGraph.needs(found, peers)));
                }
            }
            return units.stream().filter(first::contains).filter(owned).toList();
        }
    }

    @Override
    public boolean isBehind(SubjectKey key) {
        return peers.find(key)
                .filter(unit -> !unit.suspended()
                        && !UnitLedger.of(unit)
                                .run()
                                .sources()
                                .equals(Lineage.revisions(unit, peers.source(unit.sourceKey()))))
                .isPresent();
    }
}
