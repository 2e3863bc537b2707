package io.millrace.reconciler.helm;

import io.micrometer.core.instrument.Counter;
import io.millrace.events.ReadinessChanged;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.tool.Tool;
import io.millrace.platform.work.SidePool;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.Lineage;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.Snapshot;
import io.millrace.reconciler.decide.Step;
import io.millrace.reconciler.decide.Trigger;
import io.millrace.reconciler.helm.decide.HelmStatuses;
import io.millrace.reconciler.render.Provenance;
import io.millrace.reconciler.run.OpenRun;
import io.millrace.reconciler.run.Recorder;
import io.millrace.reconciler.run.Runs;
import io.millrace.reconciler.run.Workshop;
import io.millrace.schemas.SubjectKey;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** Runs HelmReleases. */
public final class HelmRunner implements Runs<HelmRelease> {
    /**
     * What their runs may use.
     *
     * @param helm empty if the program was not found
     * @param waiting where helm runs when it has hooks or workloads to wait for
     */
    public record Means(
            Optional<Tool> helm,
            Tool kustomize,
            Vertx vertx,
            SidePool waiting,
            Path scratch,
            Counter processes,
            Provenance provenance) {}

    private static final Duration RETRY = Duration.ofSeconds(2);

    private final Workshop shop;
    private final Recorder<HelmRelease> recorder;
    private final Means means;
    private final ChartKeeper charts;

    public HelmRunner(Workshop shop, ResourceCache<HelmRelease> units, Recorder<HelmRelease> recorder, Means means) {
        this.shop = shop;
        this.recorder = recorder;
        this.means = means;
        this.charts = new ChartKeeper(shop.home(), units, shop.clock());
    }

    @Override
    public Step review(HelmRelease unit, Snapshot snapshot, Step step) throws IOException, InterruptedException {
        // Its successor may be taking the release or its objects over.
        if (step instanceof Step.Run run
                && List.of(Trigger.SPEC, Trigger.REVISION).contains(run.trigger())
                && new Lineage(shop.peers()).isOnItsWayOut(unit)) {
            return new Step.Wait(Optional.of(shop.clock().instant().plus(RETRY)));
        }
        return charts.review(unit, snapshot, step);
    }

    @Override
    public Result run(HelmRelease unit, Step.Run step, Duration queued) throws IOException, InterruptedException {
        shop.tracker().of(unit).begin();
        Mask mask = new Mask();
        return new HelmRun(shop, means, unit, step, mask, new OpenRun<>(shop, recorder, unit, step, queued, mask))
                .perform();
    }

    @Override
    public StatusEdit judged(HelmRelease unit, ReadinessChanged verdict, Instant now) {
        return HelmStatuses.judged(unit, verdict, now);
    }

    @Override
    public void forget(Predicate<SubjectKey> units) {

        charts.forget(units);
    }
}
