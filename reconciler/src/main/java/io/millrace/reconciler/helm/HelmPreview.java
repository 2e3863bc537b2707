package io.millrace.reconciler.helm;

import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.plan.Trigger;
import io.millrace.reconciler.render.Provenance;
import io.millrace.reconciler.unit.Deletions;
import io.millrace.reconciler.unit.decide.Step;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What a release's first run would write, found by that run's own planning. Nothing is written. */
public record HelmPreview(ObjectApi home, Identities identities, Artifacts artifacts, HelmClient.Factory helms) {
    /** A line for each write; none if the release would be adopted as it is. */
    public List<String> of(HelmRelease unit, Artifact artifact, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        List<String> lines = new ArrayList<>();
        if (HelmCharts.wouldChange(unit, home)) {
            lines.add(unit.sourceKey() + " would be written");
        }
        plans(unit, artifact, mask).forEach(plan -> lines.addAll(plan.describe()));
        return lines;
    }

    /** The run's plan, and the corrections that would follow if it adopts the release. */
    public List<Plan> plans(HelmRelease unit, Artifact artifact, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        Clock clock = Clock.systemUTC();
        try (Tracker tracker = new Tracker("");
                HelmRun run = new HelmRun(
                        unit,
                        new Step.Run(
                                Trigger.TAKEOVER,
                                new Step.Apply(Optional.of(artifact)),
                                List.of(),
                                Optional.empty(),
                                false,
                                true),
                        false,
                        mask,
                        new Values.Reader(home, new Provenance(home), Optional.empty()),
                        artifacts,
                        (release, secrets) -> new ResourceManager(
                                release,
                                identities.as(release),
                                secrets,
                                tracker,
                                Peers.NONE,
                                Policy.DEFAULT,
                                Lanes.ONE,
                                clock),
                        helms,
                        new Deletions(identities, home, Peers.NONE, clock),
                        tracker,
                        Peers.NONE,
                        clock)) {
            return List.of(run.plan().orElseThrow(), Plan.of(run.drift()));
        }
    }
}
