package io.millrace.platform.resource;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class SpecEditTest {
    private final ObjectNode spec = Json.object();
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
        spec.put("interval", "9m").put("suspend", true);
        see(1, 0, "erin@0");
        spec.remove("suspend");
        assertThat(see(2, 4, "erin@0")).isEmpty();
    }

    @Test
    void ofTwoManagersInOneSecondOnlyOneThatIsNewIsNamed() {
        see(1, 0, "ivy@0");
        assertThat(see(2, 0, "abe@0", "ivy@0")).contains("abe");
        assertThat(see(4, 30, "abe@30", "ivy@30")).isEmpty();
    }

    @Test
    void afterARestartOnlyAnEntryNewerThanStatusIsNamed() {
        assertThat(see(2, 60, "erin@5", "status@5")).isEmpty();
        known = null;
        assertThat(see(2, 60, "erin@6", "status@5")).contains("erin");
    }

    /** Each entry is {@code manager@second}. As in the cache, it tells only whether it is of the spec or of status. */
    private Optional<String> see(int generation, int second, String... entries) {
        ObjectNode unit = Json.object().set("spec", spec);
        ArrayNode managed = unit.putObject("metadata")
                .put("name", "app")
                .put("uid", "u")
                .put("generation", generation)
                .putArray("managedFields");
        for (String entry : entries) {
            String[] parts = entry.split("@", -1);
            managed.addObject()
                    .put("manager", parts[0])
                    .put("time", Instant.ofEpochSecond(Long.parseLong(parts[1])).toString())
                    .putObject("fieldsV1")
                    .putObject(parts[0].equals("status") ? "f:status" : "f:spec");
        }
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
