package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PruneLimit;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.plan.Prune;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PruneApprovalTest {

    @ParameterizedTest
    @CsvSource({"'', false, false", "'', true, true", "off, true, true", "10, true, true", "100%, true, false"})
    void onlyAnEmptyRenderIsHeldWithNoLimit(String limit, boolean emptied, boolean held) {
        assertThat(new PruneLimitGate(PruneLimit.OFF)
                        .check(
                                unit(Extensions.PRUNE_LIMIT, limit, ""),
                                prune(0, 2, "A").emptiedIf(emptied))
                        .isPresent())
                .isEqualTo(held);
    }

    @ParameterizedTest
    @CsvSource({
        "2, 0, 2, true",
        "2, 1, 2, true",
        "2, 0, 7, false",
        "2, 1, 3, false",
        "300, 0, 300, true",
        "300, 1, 301, false"
    })
    void anApprovalCoversWhatWasListed(int listed, int from, int to, boolean covered) {
        String message = new PruneLimitGate(new PruneLimit(1, false))
                .check(unit("other", "", ""), prune(0, listed, "A"))
                .orElseThrow()
                .message();

        assertThat(PruneApproval.covers(unit(Extensions.APPROVE_PRUNE, "A", message), prune(from, to, "A")))
                .isEqualTo(covered);
        assertThat(PruneApproval.covers(unit(Extensions.APPROVE_PRUNE, "B", message), prune(from, to, "B")))
                .isFalse();
    }

    private static Prune prune(int from, int to, String revision) {
        return new Prune(maps(from, to), List.of(), List.of(), revision, Prune.Mode.MAY_DEFER, false, 0);
    }

    private static List<ObjectId> maps(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(i -> ObjectId.of("v1", "ConfigMap", "shop", "map-" + i))
                .toList();
    }

    private static Kustomization unit(String annotation, String value, String held) {
        return Json.parse(
                Json.write(Map.of(
                        "metadata",
                        Map.of("name", "app", "namespace", "shop", "annotations", Map.of(annotation, value)),
                        "status",
                        Map.of("conditions", List.of(Map.of("type", Conditions.PRUNE_HELD, "message", held))))),
                Kustomization.class);
    }
}
