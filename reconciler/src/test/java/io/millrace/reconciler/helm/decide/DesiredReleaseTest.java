package io.millrace.reconciler.helm.decide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.resource.HelmSpec;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.plan.RunFailure;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DesiredReleaseTest {
    private static final String DIGEST = "sha256:" + "0123456789abcdef".repeat(4);

    @ParameterizedTest
    @CsvSource({
        "OCIRepository, v1.2.0@, v1.2.0, 1.2.0+0123456789ab",
        "OCIRepository, 1.2.0_up@, 1.2.0+up, 1.2.0+0123456789ab",
        "OCIRepository, latest@, 1.2-rc.1, 1.2.0-rc.1+0123456789ab",
        "ExternalArtifact, '', 1.2.0, 1.2.0+0123456789ab",
        "HelmChart, '', v1.2.0, v1.2.0"
    })
    void aChartFromARegistryHasItsDigestInItsVersion(String kind, String tag, String version, String expected)
            throws RunFailure {
        assertThat(desired("{}", version).from(kind, tag + DIGEST, true).chartVersion())
                .isEqualTo(expected);
        assertThat(desired("{}", version).from(kind, tag + DIGEST, false).chartVersion())
                .isEqualTo(version);
    }

    @Test
    void aTagThatIsAnotherVersionIsRefused() {
        assertThatThrownBy(() -> desired("{}", "1.2.0").from("OCIRepository", "1.3.0@" + DIGEST, true))
                .hasMessage("artifact revision 1.3.0 does not match chart version 1.2.0");
    }

    @Test
    void postRenderersAreDigestedAsGoWritesThem() {
        DesiredRelease desired = desired("""
            {"postRenderers": [{"kustomize": {"patches": [{"target": {"name": "a", "namespace": "b"}, "patch": "a<b"}]}}],
             "commonMetadata": {"labels": {"b": "1", "a": "2"}}}""", "1.0.0");
        assertThat(desired.postRenderersDigest())
                .isEqualTo(
                        Digests.of(
                                "[{\"kustomize\":{\"patches\":[{\"patch\":\"a\\u003cb\",\"target\":{\"namespace\":\"b\",\"name\":\"a\"}}]}}]\n"));
        assertThat(desired.commonMetadataDigest()).isEqualTo(Digests.of("{\"labels\":{\"a\":\"2\",\"b\":\"1\"}}\n"));
    }

    @Test
    void theLabelOnHelmsCommandLineDoesNotDependOnTheValues() {
        HelmSpec spec = Json.parse("{}", HelmSpec.class);
        DesiredRelease one =
                new DesiredRelease(spec, "web", "1.0.0", "", Json.object().put("password", "one"), "keyed-1");
        DesiredRelease two =
                new DesiredRelease(spec, "web", "1.0.0", "", Json.object().put("password", "two"), "keyed-2");
        assertThat(one.inputs()).isEqualTo(two.inputs());
    }

    @Test
    void fluxsDigestOfTheSameValuesIsNoChange() {
        DesiredRelease desired = new DesiredRelease(
                Json.parse("{}", HelmSpec.class),
                "web",
                "1.0.0",
                "",
                Json.object().put("replicas", 2),
                "keyed");
        assertThat(desired.hasValuesOf(Digests.of("replicas: 2\n"))).isTrue();
        assertThat(desired.hasValuesOf(Digests.of("replicas: 3\n"))).isFalse();
    }

    private static DesiredRelease desired(String spec, String version) {
        return new DesiredRelease(Json.parse(spec, HelmSpec.class), "web", version, "", Json.object(), "");
    }
}
