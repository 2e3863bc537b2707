package io.millrace.reconciler.kustomization;

import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.render.Renders;
import io.millrace.reconciler.unit.Deletions;
import io.millrace.reconciler.unit.Driver;
import io.millrace.reconciler.unit.Run;
import io.millrace.reconciler.unit.decide.Step;
import io.millrace.schemas.SubjectKey;
import java.time.Clock;
import java.time.Instant;
import java.util.function.Predicate;

/** Builds Kustomizations, and applies their objects server-side. */
public record KustomizationDriver(
        Renders<Kustomization> renders,
        Artifacts artifacts,
        ResourceManager.Factory managers,
        Deletions deletions,
        Tracker tracker,
        Peers peers,
        Clock clock)
        implements Driver<Kustomization> {

    @Override
    public String controller() {
        return "kustomize-controller";
    }

    @Override
    public Run<Kustomization> begin(Kustomization unit, Step.Run step, boolean baselined, Mask mask) {
        return new KustomizationRun(
                unit, step, baselined, mask, renders, artifacts, managers, deletions, tracker, peers, clock);
    }

    @Override
    public StatusEdit judged(StatusEdit edit, Kustomization unit, ReadinessChanged verdict, Instant now) {
        return KustomizationStatus.judged(edit, unit, verdict, now);
    }

    @Override
    public void forget(Predicate<SubjectKey> units) {
        renders.forget(units);
    }
}
