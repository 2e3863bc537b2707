package io.millrace.reconciler;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Kustomization;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.cause.RevisionHistory;
import io.millrace.reconciler.helm.HelmClient;
import io.millrace.reconciler.render.Renderer;
import io.millrace.reconciler.unit.EventRecorder;
import io.millrace.reconciler.unit.RunLog;
import io.millrace.reconciler.unit.RunMarkers;
import java.io.IOException;
import java.time.Clock;
import java.util.Optional;
import java.util.concurrent.ExecutorService;

/** All that the {@link Engine} reaches outside itself: the cluster, the log, the files, the programs and the time. */
public interface Environment {
    /** Empty if the cluster does not serve the kind. */
    <T extends HasMetadata> Optional<ResourceCache<T>> watch(Class<T> type) throws IOException, InterruptedException;

    /** The cluster that holds the units, as Millrace. */
    ObjectApi home();

    /** Millrace's own namespace there. */
    String namespace();

    Identities identities();

    EventRecorder kubeEvents(String controller);

    RunLog log();

    RevisionHistory.Reader revisions();

    Artifacts artifacts();

    Renderer<Kustomization> kustomize();

    HelmClient.Factory helm();

    /** Makes a run's requests side by side. */
    ExecutorService lanes();

    RunMarkers markers();

    MeterRegistry meters();

    Clock clock();
}
