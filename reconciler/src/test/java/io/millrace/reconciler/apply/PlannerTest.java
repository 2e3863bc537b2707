package io.millrace.reconciler.apply;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.MemoryApi;
import io.millrace.reconciler.memory.Request;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Plan;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class PlannerTest extends EngineTest {
    @Test
    void aPlanNamesEachWriteAndItsFieldsAndMakesNone() throws Exception {
        commit("app/same", "app/changes", "app/goes");
        unit("app", "", "");
        requests.clear();

        Plan plan = compare(
                        Harness.configMap("same", "1"),
                        Harness.configMap("changes", "2"),
                        Harness.configMap("comes", "1"))
                .plan(read("app"), true);

        assertThat(plan.writes())
                .containsExactly(
                        new Plan.Write(mapId("changes"), Action.CONFIGURED, List.of("data.value")),
                        new Plan.Write(mapId("comes"), Action.CREATED, List.of()),
                        Plan.Write.delete(mapId("goes")));
        assertThat(requests).isNotEmpty().noneMatch(Request::writesAnObject);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aPlanWithNoWriteIsIdleOnlyIfTheLogKnowsItsObjects(boolean baselined) throws Exception {
        commit("app/a");
        unit("app", "", "");
        assertThat(compare(Harness.configMap("a", "1"))
                        .plan(read("app"), baselined)
                        .idle())
                .isEqualTo(baselined);
    }

    @Test
    void anObjectThatIsRenderedTwiceFails() {
        commit("app/a");
        unit("app", "", "");
        assertThatThrownBy(() -> compare(Harness.configMap("a", "1"), Harness.configMap("a", "2")))
                .hasMessage("ConfigMap/apps/a is rendered twice");
    }

    @Test
    void anErrorIsNeverReadAsNothingToKeep() {
        commit("app/a");
        unit("app", "", "");
        interceptor = request -> {
            throw new ApiException(503, "unavailable");
        };
        assertThatThrownBy(() -> compare(Harness.configMap("a", "1")))
                .hasMessageContaining("query failed: unavailable");
    }

    private ChangeSet compare(String... manifests) throws Exception {
        Kustomization unit = read("app");
        List<ObjectNode> objects =
                Stream.of(manifests).map(text -> (ObjectNode) Json.parse(text)).toList();
        objects.forEach(object -> object.withObjectProperty("metadata").set("labels", Json.tree(unit.ownerLabels())));
        ObjectApi api = new MemoryApi(harness.cluster, request -> {
            requests.add(request);
            interceptor.before(request);
        });
        try (Tracker tracker = new Tracker("")) {
            return new ResourceManager(
                            unit, api, new Mask(), tracker, Peers.NONE, Harness.POLICY, Lanes.ONE, harness.clock)
                    .compare(objects, Depth.FULL);
        }
    }
}
