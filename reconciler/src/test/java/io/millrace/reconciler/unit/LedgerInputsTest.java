package io.millrace.reconciler.unit;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Readiness;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Request;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LedgerInputsTest extends EngineTest {
    @Test
    void theLedgerTellsWhatIsWantedWhatIsAdmittedAndWhatWasHealthy() {
        commit("app/a", "base/b");
        unit("base", "", "");
        unit("app", "", "wait: true, dependsOn: [{name: base}]");
        assertThat(inputs()).isEqualTo("r1 r1 none");
        judge(Readiness.READY);
        assertThat(inputs()).isEqualTo("r1 r1 r1");

        commit("app/a=2", "base/b");
        judge(Readiness.FAILED);
        assertThat(inputs()).isEqualTo("r2 r2 r1");

        commit("app/a=3");
        assertThat(inputs()).isEqualTo("r3 r2 r1");
        commit("app/a=4");
        assertThat(inputs()).isEqualTo("r4 r2 r1");

        commit("app/a=5", "base/b");
        judge(Readiness.READY);
        assertThat(inputs()).isEqualTo("r5 r5 r5");
    }

    /** A ledger of format 1 has none of these fields. */
    @Test
    void aReadyUnitStoresNoInputsAndTheNextOwnerWritesNoWorkload() {
        commit("app/a");
        unit("app", "", "");
        assertThat(read("app").condition(Conditions.LEDGER).orElseThrow().getMessage())
                .doesNotContain("wanted", "admitted", "healthy");
        reconciler.close();
        requests.clear();

        reconciler = instance();
        reconciler.settle();

        assertThat(read("app").ledger().run().trigger()).isEqualTo("takeover");
        assertThat(requests).noneMatch(Request::writesAnObject);
        assertThat(inputs()).isEqualTo("r1 r1 r1");
    }

    private void judge(Readiness state) {
        reconciler.hear(harness.judge(read("app"), state));
        reconciler.settle();
    }

    private String inputs() {
        UnitLedger ledger = read("app").ledger();
        return Stream.of(ledger.wantedInputs(), ledger.admittedInputs(), ledger.healthyInputs())
                .map(inputs ->
                        inputs.map(found -> found.sources().get(0).revision()).orElse("none"))
                .collect(joining(" "));
    }
}
