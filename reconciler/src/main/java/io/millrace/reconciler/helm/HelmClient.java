package io.millrace.reconciler.helm;

import com.google.common.collect.Sets;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.work.SidePool;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.apply.UnitClient;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.plan.RunFailure;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What one run asks of Helm, for one chart. */
public interface HelmClient extends Closeable {
    /** Gives a run its client. */
    interface Factory {
        HelmClient open(UnitClient client, Mask mask);
    }

    /**
     * What an action may do to the cluster.
     *
     * @param hidden the paths of objects that have passed to others, and that it must not delete
     * @param spared the paths of objects that others keep, and to which its writes change nothing
     * @param deletable asked just before it deletes the object at a path, since a hook may have taken long
     */
    record Limits(Set<String> hidden, Set<String> spared, Map<String, SidePool.Task<Boolean>> deletable) {
        static final Limits NONE = new Limits(Set.of(), Set.of(), Map.of());

        Limits and(Limits other) {
            Map<String, SidePool.Task<Boolean>> both = new HashMap<>(deletable);
            both.putAll(other.deletable);
            return new Limits(Sets.union(hidden, other.hidden), Sets.union(spared, other.spared), both);
        }
    }

    /**
     * An install, upgrade, rollback, uninstall or test.
     *
     * @param waits how many times it may wait for up to {@code timeout}
     * @param needsSpec whether it is left undone if the spec changes before it can start
     */
    record Command(List<String> arguments, Limits limits, long waits, Duration timeout, boolean needsSpec) {}

    /** Whether helm can read nothing outside the chart. */
    boolean confined() throws RunFailure;

    /** Takes the chart and its values, which all later calls go by. */
    void load(Chart chart, DesiredRelease desired) throws RunFailure, IOException;

    /** What the chart renders, hooks included, from the very text that plain helm would install. */
    List<ObjectNode> render(Storage storage, Supplier<Arguments> arguments)
            throws RunFailure, IOException, InterruptedException;

    /** What the chart renders with other values and no cluster; empty if it fails. */
    Optional<List<ObjectNode>> template(Storage storage, String namespace, JsonNode values, boolean upgrade)
            throws RunFailure, IOException, InterruptedException;

    /** The objects in the chart's {@code crds} folders. */
    List<ObjectNode> crds(Storage storage, Chart chart) throws RunFailure, IOException, InterruptedException;

    List<ObjectNode> kustomize(List<ObjectNode> objects, HelmParts.Kustomize pass)
            throws RunFailure, IOException, InterruptedException;

    /** Makes helm release exactly these objects, whatever its templates give a second time. */
    Arguments releasing(List<ObjectNode> objects, Arguments arguments) throws IOException;

    /** Runs the command for as long as the run holds its claim, and returns its error. */
    Optional<String> run(Storage storage, Command command, Journal journal)
            throws RunFailure, IOException, InterruptedException;
}
