package io.millrace.reconciler.unit.decide;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Json;
import java.time.Instant;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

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

    @Test
    void aRemovalJustAfterAnEditIsNotBlamedOnItsManager() {
        see(1, 0, "erin@0@{'f:spec': {'f:interval': {}, 'f:suspend': {}}}");
        assertThat(see(2, 4, "erin@0@{'f:spec': {'f:interval': {}}}")).isEmpty();
    }

    @Test
    void afterARestartOnlyAnEntryNewerThanStatusIsNamed() {
        assertThat(see(2, 60, "erin@5", "millrace@5@{'f:status': {}}")).isEmpty();
        known = null;
        assertThat(see(2, 60, "erin@6", "millrace@5@{'f:status': {}}")).contains("erin");
    }

    /** Each entry is {@code manager@second}, and may end in {@code @fields}. */
    private Optional<String> see(int generation, int second, String... entries) {
        String managed = Stream.of(entries)
                .map(entry -> entry.split("@", -1))
                .map(entry -> "{'manager': '%s', 'time': '%s', 'fieldsV1': %s}"
                        .formatted(
                                entry[0],
                                Instant.ofEpochSecond(Long.parseLong(entry[1])),
                                entry.length > 2 ? entry[2] : "{'f:spec': {}}"))
                .collect(joining(","));
        String metadata =
                "{'name': 'app', 'uid': 'u', 'generation': %d, 'managedFields': [%s]}".formatted(generation, managed);
        ObjectNode unit = Json.object().set("metadata", Json.parse(metadata.replace('\'', '"'), ObjectNode.class));
        UnitLedger ledger =
                new UnitLedger(generation - 1, false, "", UnitLedger.NONE.run(), "", 0, null, null, null, null);
        unit.putObject("status")
                .putArray("conditions")
                .addObject()
                .put("type", Conditions.LEDGER)
                .put("message", Json.write(ledger));
        known = SpecEdit.of(Json.parse(Json.write(unit), Kustomization.class), known, Instant.ofEpochSecond(second));
        return known.manager();
    }
}
