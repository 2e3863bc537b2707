package io.millrace.reconciler.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PruneLimit;
import io.millrace.platform.text.Json;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PruneGateTest {
    @Test
    void aWaitTurnsIntoAHoldAndNeverRunsOut() {
        List<SubjectKey> units = List.of(new SubjectKey("Kustomization", "shop", "next"));

        assertThat(PruneGate.waitFor(units, maps(0, 1), "A", false, Instant.EPOCH.plusSeconds(60), Instant.EPOCH)
                        .needsApproval())
                .isFalse();
        assertThat(PruneGate.waitFor(units, maps(0, 1), "A", false, Instant.EPOCH, Instant.MAX)
                        .message())
                .contains("Kustomization/shop/next", "approve-prune=A", "ConfigMap/shop/map-0");
    }

    @ParameterizedTest
    @CsvSource({"'', false, false", "'', true, true", "off, true, true", "10, true, true", "100%, true, false"})
    void onlyAnEmptyRenderIsHeldWithNoLimit(String limit, boolean emptied, boolean held) {
        assertThat(PruneGate.overLimit(
                                unit(Extensions.PRUNE_LIMIT, limit, ""), maps(0, 2), "A", PruneLimit.OFF, emptied)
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
        String message = PruneGate.overLimit(
                        unit("other", "", ""), maps(0, listed), "A", new PruneLimit(1, false), false)
                .orElseThrow()
                .message();

        assertThat(PruneGate.isApproved(unit(Extensions.APPROVE_PRUNE, "A", message), maps(from, to), "A"))
                .isEqualTo(covered);
        assertThat(PruneGate.isApproved(unit(Extensions.APPROVE_PRUNE, "B", message), maps(from, to), "B"))
                .isFalse();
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
                        Map.of("conditions", List.of(Map.of("type", Hold.CONDITION, "message", held))))),
                Kustomization.class);
    }
}
