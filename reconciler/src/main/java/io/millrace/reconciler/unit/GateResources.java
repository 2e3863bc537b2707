package io.millrace.reconciler.unit;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.fields.Owners;
import io.millrace.platform.resource.AdmissionPolicy;
import io.millrace.platform.resource.Approval;
import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.ClusterGate;
import io.millrace.platform.resource.NamespaceGate;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Pin;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.gate.GateRules;
import io.millrace.reconciler.gate.SelectedGates;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The gates, Approvals and Pins of the cluster. Nothing else has a say in whether a change is held. */
public final class GateResources {
    private static final Set<String> APPLIERS = Set.of("kustomize-controller", "helm-controller");

    private final List<ResourceCache<? extends ChangeGate>> gates = new ArrayList<>();
    private final Optional<ResourceCache<Approval>> approvals;
    private final Optional<ResourceCache<Pin>> pins;
    private final Function<String, List<Approval>> approvalsOf;
    private final Function<String, List<Pin>> pinsOf;
    private final LoadingCache<ChangeGate, GateRules> read =
            CacheBuilder.newBuilder().weakKeys().maximumSize(10_000).build(CacheLoader.from(GateRules::new));
    private final ObjectReader home;
    private final String namespace;

    /** Starts to watch a kind; empty if the cluster does not serve it. */
    public interface Watcher {
        <T extends HasMetadata> Optional<ResourceCache<T>> watch(Class<T> type)
                throws IOException, InterruptedException;
    }

    /** {@code namespace} is Millrace's own. */
    public GateResources(Watcher watcher, ObjectReader home, String namespace)
            throws IOException, InterruptedException {
        this.home = home;
        this.namespace = namespace;
        watcher.watch(NamespaceGate.class).ifPresent(gates::add);
        watcher.watch(ClusterGate.class).ifPresent(gates::add);
        approvals = watcher.watch(Approval.class);
        pins = watcher.watch(Pin.class);
        approvalsOf = approvals
                .map(cache -> cache.index("unit", approval -> unitOf(approval).toString()))
                .orElse(unit -> List.of());
        pinsOf = pins.map(cache -> cache.index("unit", pin -> unitOf(pin).toString()))
                .orElse(unit -> List.of());
    }

    /** Tells of the unit of each Approval and Pin that changes, and of the namespace of each gate, which is empty for all. */
    public void onChange(Consumer<SubjectKey> unit, Consumer<String> gated) {
        gates.forEach(cache -> cache.onChange(gate -> gated.accept(gate.key().namespace())));
        approvals.ifPresent(cache -> cache.onChange(approval -> unit.accept(unitOf(approval))));
        pins.ifPresent(cache -> cache.onChange(pin -> unit.accept(unitOf(pin))));
    }

    /** It asks the API server nothing, and so may name a gate that does not select the unit's namespace. */
    public List<GateRules> around(Unit unit) {
        return gates.stream()
                .flatMap(cache -> cache.all().stream())
                .filter(gate -> gate.key().namespace().isEmpty()
                        || gate.key().namespace().equals(unit.key().namespace()))
                .map(read::getUnchecked)
                .filter(gate -> gate.maySelect(unit))
                .toList();
    }

    /** The gates that select the unit.
     *
     * @throws NotYetException while a watch is down, since a freeze may have come meanwhile */
    public SelectedGates selecting(Unit unit) throws ApiException, InterruptedException {
        Stream.concat(gates.stream(), pins.stream())
                .flatMap(cache -> cache.problem().stream())
                .findFirst()
                .ifPresent(problem -> {
                    throw new NotYetException(problem);
                });
        return select(unit, around(unit), home);
    }

    /** Reads the unit's namespace if a gate selects by its labels. */
    public static SelectedGates select(Unit unit, List<GateRules> all, ObjectReader cluster)
            throws ApiException, InterruptedException {
        SelectedGates gates = SelectedGates.among(unit, all);
        String name = unit.key().namespace();
        return gates.askAboutTheNamespace()
                ? gates.in(cluster.get(ObjectId.of("v1", "Namespace", "", name))
                        .map(namespace -> namespace.at("/metadata/labels"))
                        .orElse(Json.tree(Map.of("kubernetes.io/metadata.name", name))))
                : gates;
    }

    /** Where the unit's Approvals and Pins are. */
    public String namespaceOf(Unit unit) {
        return unit.key().namespace().isEmpty() ? namespace : unit.key().namespace();
    }

    /** The newest. */
    public Optional<Pin> pin(Unit unit) {
        return pinsOf.apply(unit.key().toString()).stream()
                .filter(pin -> isFor(pin, unit))
                .max(Comparator.comparing((Pin pin) -> created(pin))
                        .thenComparing(pin -> new BigInteger(pin.getMetadata().getResourceVersion())));
    }

    /** Those that name the unit, whether they count or not. */
    public List<Approval> approvals(Unit unit) {
        return approvalsOf.apply(unit.key().toString()).stream()
                .filter(approval -> isFor(approval, unit))
                .sorted(Comparator.comparing((Approval approval) -> created(approval))
                        .thenComparing(approval -> approval.getMetadata().getName()))
                .toList();
    }

    /** The Approvals of one change that count: a person made them, while the admission policy was checking who that is. */
    public List<Approval> counting(Unit unit, String change) throws ApiException, InterruptedException {
        List<Approval> counting = new ArrayList<>();
        for (Approval approval : approvals(unit)) {
            if (change.equals(approval.getSpec().change()) && isVouchedFor(approval) && !isApplied(approval)) {
                counting.add(approval);
            }
        }
        return counting;
    }

    /** Whether the admission policy has been in force for all of the resource's life. */
    public boolean isVouchedFor(HasMetadata resource) throws ApiException, InterruptedException {
        try {
            Optional<JsonNode> policy = home.get(AdmissionPolicy.POLICY);
            Optional<JsonNode> binding = home.get(AdmissionPolicy.BINDING);
            return policy.isPresent()
                    && binding.isPresent()
                    && AdmissionPolicy.inForceSince(policy.get(), binding.get())
                            .filter(since -> since.isBefore(created(resource)))
                            .isPresent();
        } catch (ApiException e) {
            if (e.passing()) {
                throw e;
            }
            return false;
        }
    }

    /** A Helm hook has no owner labels, and the cache does not keep who wrote an object. */
    private boolean isApplied(Approval approval) throws ApiException, InterruptedException {
        return home.get(ObjectId.of(Json.tree(approval)))
                .filter(live -> Json.text(live, "/metadata/uid")
                                .equals(approval.getMetadata().getUid())
                        && live.at("/metadata/managedFields")
                                .valueStream()
                                .noneMatch(entry -> APPLIERS.contains(Json.text(entry, "/manager"))))
                .isEmpty();
    }

    private boolean isFor(HasMetadata resource, Unit unit) {
        return namespaceOf(unit).equals(resource.getMetadata().getNamespace())
                && !created(resource).isBefore(created(unit))
                && Owners.in(resource.getMetadata().getLabels()).isEmpty();
    }

    private static Instant created(HasMetadata resource) {
        return Instant.parse(resource.getMetadata().getCreationTimestamp());
    }

    private static SubjectKey unitOf(Approval approval) {
        return approval.getSpec().unit().in(approval.getMetadata().getNamespace());
    }

    private static SubjectKey unitOf(Pin pin) {
        return pin.getSpec().unit().in(pin.getMetadata().getNamespace());
    }
}
