package io.millrace.reconciler;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.ClusterGate;
import io.millrace.platform.resource.NamespaceGate;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.gate.GateRules;
import io.millrace.reconciler.gate.Obstacle;
import io.millrace.reconciler.gate.SelectedGates;
import io.millrace.reconciler.unit.GateResources;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Tells which of a cluster's gates would hold a change, with no reconciler. */
public final class GateCheck {
    private final ObjectApi cluster;
    private final List<GateRules> gates = new ArrayList<>();

    public GateCheck(ObjectApi cluster) throws ApiException, InterruptedException {
        this.cluster = cluster;
        for (Class<? extends ChangeGate> type : List.of(NamespaceGate.class, ClusterGate.class)) {
            ObjectId kind = ObjectId.of(HasMetadata.getApiVersion(type), HasMetadata.getKind(type), "", "");
            if (cluster.namespaced(kind).isPresent()) {
                cluster.listAll(kind, "").forEach(gate -> gates.add(new GateRules(Json.parse(gate.toString(), type))));
            }
        }
    }

    /** A sentence for each rule that would hold these writes and deletes of the unit, at a revision that nothing has run yet. */
    public List<String> holding(Unit unit, List<ObjectId> changed, boolean deletes, Instant now)
            throws ApiException, InterruptedException {
        if (!changed.isEmpty() && changed.stream().allMatch(ChangeGate::isOne)) {
            return List.of();
        }
        SelectedGates selected = GateResources.select(unit, gates, cluster);
        return Stream.of(selected.closed(now), selected.unsoaked(), selected.unapproved(deletes, List.of()))
                .flatMap(List::stream)
                .map(Obstacle::message)
                .toList();
    }
}
