package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class DependencyGateTest extends EngineTest {
    @Test
    void aUnitWaitsForItsDependencyAndRunsWhenThatIsReady() {
        commit("app/a");
        unit("base", "", "");
        unit("app", "", "dependsOn: [{name: base}]");
        assertThat(ready("app")).isEqualTo("DependencyNotReady: dependency 'apps/base' is not ready");
        assertThat(harness.configMaps()).isEmpty();

        commit("app/a", "base/b");
        assertThat(changes()).containsExactly("CREATED b", "CREATED a");
    }

    @Test
    void aDependencyThatStaysMissingTakesAReasonThatAlerts() {
        commit("app/a");
        unit("app", "", "dependsOn: [{name: base}]");
        assertThat(ready("app")).startsWith("DependencyNotReady");
        pass(Duration.ofMinutes(5));
        assertThat(ready("app")).isEqualTo("DependencyNotFound: dependency 'apps/base' not found");
    }

    @Test
    void anExpressionReplacesTheUsualTestAndABadOneStalls() {
        commit("app/a");
        unit("base", "version: '1'", "suspend: true");
        unit(
                "app",
                "version: '2'",
                "dependsOn: [{name: base, readyExpr: 'dep.metadata.annotations.version == self.metadata.annotations.version'}]");
        assertThat(ready("app")).contains("DependencyNotReady", "apps/base");
        unit("base", "version: '2'", "suspend: true");
        assertThat(ready("app")).endsWith("Applied revision: r1");
        unit("app", "", "dependsOn: [{name: base, readyExpr: 'dep.('}]");
        assertThat(ready("app")).contains("InvalidCELExpression", "dep.(");
    }

    @Test
    void driftIsCorrectedWhateverHasBecomeOfTheDependency() {
        commit("app/a", "base/b");
        unit("base", "", "");
        unit("app", "", "dependsOn: [{name: base}]");
        unit("base", "", "path: nowhere");
        harness.apply(Harness.configMap("a", "edited"));
        reconciler.settle();
        assertThat(field("a", "/data/value")).isEqualTo("1");
    }
}
