package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmSpec;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * All that a release is made from, which a gate may keep waiting until its source has moved on.
 *
 * @param configDigest stands for the values, and gives away no secret
 * @param origin the revision that the chart's artifact was made from; empty when it does not say
 */
record ReleaseInputs(HelmSpec spec, Chart chart, Values values, String configDigest, String origin) {
    /** It holds secrets. */
    ObjectNode save(Mask mask) throws RunFailure, IOException {
        return (ObjectNode) Json.tree(Map.of(
                "spec",
                spec,
                "chart",
                chart.save(),
                "values",
                values.save(),
                "configDigest",
                configDigest,
                "origin",
                origin,
                "secrets",
                mask.save()));
    }

    static ReleaseInputs restore(JsonNode saved, Mask mask) throws RunFailure, IOException {
        mask.recall(saved.path("secrets"));
        return new ReleaseInputs(
                Json.parse(saved.path("spec").toString(), HelmSpec.class),
                Chart.restore(saved.path("chart")),
                new Values(saved.path("values"), mask),
                Json.text(saved, "/configDigest"),
                Json.text(saved, "/origin"));
    }

    /** The unit under the saved spec. It acts as whom its present spec says, who may have fewer rights by now. */
    static HelmRelease unitOf(HelmRelease unit, JsonNode saved) {
        ObjectNode spec = (ObjectNode) saved.path("spec").deepCopy();
        spec.put("serviceAccountName", unit.getSpec().serviceAccountName());
        return unit.withSpec(Json.parse(spec.toString(), HelmSpec.class));
    }
}
