package io.millrace.reconciler.bundle;

import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Bundle;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.bundle.decide.TrustPolicy;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.unit.Driver;
import io.millrace.reconciler.unit.Run;
import io.millrace.reconciler.unit.decide.Step;
import io.millrace.schemas.SubjectKey;
import java.time.Clock;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Copies each Bundle's certificates into its targets. */
public final class BundleDriver implements Driver<Bundle>, AutoCloseable {
    private final TargetApi targets;
    private final BundleWatches watches;
    private final Map<SubjectKey, BundleMemory> memories = new ConcurrentHashMap<>();
    private final ResourceCache<Bundle> bundles;
    private final TrustPolicy policy;
    private final Tracker tracker;
    private final Clock clock;

    /** {@code lanes} makes the requests for several targets at once. */
    public BundleDriver(
            ResourceCache<Bundle> bundles,
            ObjectApi home,
            Lanes lanes,
            TrustPolicy policy,
            Tracker tracker,
            Clock clock) {
        this.bundles = bundles;
        this.policy = policy;
        this.tracker = tracker;
        this.clock = clock;
        this.targets = new TargetApi(home, lanes);
        this.watches = new BundleWatches(home, policy, this::wake);
    }

    @Override
    public String controller() {
        return Bundle.MANAGER;
    }

    @Override
    public Run<Bundle> begin(Bundle unit, Step.Run step, boolean baselined, Mask mask) {
        Optional<JsonNode> saved = step.goal() instanceof Step.Restore restore ? restore.saved() : Optional.empty();
        Bundle bundle = saved.map(inputs -> BundleInputs.unitOf(unit, inputs)).orElse(unit);
        BundleMemory memory = memories.compute(
                bundle.key(),
                (key, old) -> old != null && old.uid.equals(bundle.uid()) ? old : new BundleMemory(bundle.uid()));
        ObjectStates states = tracker.of(bundle);
        return new BundleRun(
                bundle,
                step.trigger(),
                saved.map(BundleInputs::offerIn),
                watches,
                new TargetPlanner(bundle, baselined, memory, states, targets, policy, clock),
                targets,
                memory,
                states,
                clock);
    }

    @Override
    public boolean hasHealth() {
        return false;
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {
        memories.keySet().removeIf(subjects);
    }

    private void wake(Predicate<Bundle> concerned) {
        memories.keySet().stream()
                .filter(key -> bundles.get(key).filter(concerned).isPresent())
                .forEach(tracker::inputChanged);
    }

    @Override
    public void close() {
        watches.close();
    }
}
