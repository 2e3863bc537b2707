package io.millrace.reconciler.helm.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.text.Json;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

/** A release is on trial while its Released condition is Unknown. */
class ReleaseStatusTest {
    @ParameterizedTest
    @CsvSource({"False, false", "Unknown, true"})
    void aRevisionThatOthersMadeAfterAFailedInstallIsNotRemediatedAsThatInstall(String released, boolean install) {
        HelmRelease unit = unit(released);
        ReleaseStatus status = new ReleaseStatus(unit);
        String body = """
            {"name": "web", "namespace": "shop", "version": 2, "info": {"status": "deployed"},
             "chart": {"metadata": {"name": "web", "version": "1.0.0"}}}""";

        status.observe(new Release(Json.object(), (ObjectNode) Json.parse(body)), Optional.empty());

        assertThat(status.remedy()).isEqualTo(new RemediationPolicy(unit.getSpec(), install, 0));
    }

    @ParameterizedTest
    @CsvSource({"True, False", "Unknown, Unknown"})
    void anUpgradeThatMakesNoRevisionEndsNoTrial(String before, String after) {
        HelmRelease unit = unit(before);
        ReleaseStatus status = new ReleaseStatus(unit);

        status.refused(
                false, new DesiredRelease(unit.getSpec(), "web", "1.1.0", "", Json.object(), ""), "a bad template");

        assertThat(status.said(HelmRelease.RELEASED))
                .map(ReleaseStatus.Said::status)
                .contains(after);
    }

    private static HelmRelease unit(String released) {
        return new KubernetesSerialization().unmarshal("""
            metadata: {name: web, namespace: shop, generation: 1}
            spec: {interval: 1h, chartRef: {kind: HelmChart, name: web}}
            status:
              lastAttemptedReleaseAction: install
              conditions: [{type: Released, status: '%s', reason: Any, message: any}]
              history: [{name: web, namespace: shop, version: 1, status: deployed, chartName: web, chartVersion: 1.0.0}]
            """.formatted(released), HelmRelease.class);
    }
}
