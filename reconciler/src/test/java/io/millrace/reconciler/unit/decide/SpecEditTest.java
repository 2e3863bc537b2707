package io.millrace.reconciler.unit.decide;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.text.Json;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SpecEditTest {
    private SpecEdit known;

    @Test
    void theRemovalOfAFieldIsNotBlamedOnAnEarlierManager() {
        assertThat(see(1, 0, "kubectl@0")).contains("kubectl");
        assertThat(see(2, 2, "kubectl@0", "flux@2")).contains("flux");
        assertThat(see(3, 4, "kubectl@0")).isEmpty();
        assertThat(see(4, 60, "kubectl@60")).contains("kubectl");
        assertThat(see(5, 120, "kubectl@60")).isEmpty();
    }

    @Test
    void twoEditsInOneSecondAreBothNamed() {
        see(1, 0, "kubectl@0");
        assertThat(see(2, 1, "kubectl@0")).contains("kubectl");
    }

    @Test
    void anEditOfMetadataNeitherRenamesTheEditorNorTakesTheNextBlame() {
        see(1, 0, "kubectl@0", "flux@1");
        assertThat(see(1, 30, "kubectl@30", "flux@1")).contains("flux");
        assertThat(see(2, 60, "kubectl@30")).isEmpty();
    }

    /** Each entry is {@code manager@second}. */
    private Optional<String> see(int generation, int second, String... entries) {
        String managed = Stream.of(entries)
                .map(entry -> entry.split("@", -1))
                .map(entry -> "{'manager': '%s', 'time': '%s', 'fieldsV1': {'f:spec': {}}}"
                        .formatted(entry[0], Instant.ofEpochSecond(Long.parseLong(entry[1]))))
                .collect(joining(","));
        String unit = "{'metadata': {'name': 'app', 'uid': 'u', 'generation': %d, 'managedFields': [%s]}}"
                .formatted(generation, managed);
        known = SpecEdit.of(
                Json.parse(unit.replace('\'', '"'), Kustomization.class), known, Instant.ofEpochSecond(second));
        return known.manager();
    }
}
