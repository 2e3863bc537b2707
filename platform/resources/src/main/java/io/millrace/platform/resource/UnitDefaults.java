package io.millrace.platform.resource;

import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a service's flags decide for every unit, where its spec is silent.
 *
 * @param ageSecret holds the age keys of a Kustomization whose {@code decryption} names no Secret
 */
public record UnitDefaults(Set<FeatureGate> gates, Optional<ObjectId> ageSecret) {
    public static final UnitDefaults NONE = new UnitDefaults(Set.of(), Optional.empty());

    /** Puts a resource that has just been read under these defaults. Its spec must not be written back. */
    public <T> T applyTo(T resource) {
        if (resource instanceof ReconciledResource<?, ?> reconciled) {
            reconciled.defaults = this;
        }
        if (resource instanceof HelmRelease release
                && release.getSpec() != null
                && (gates.contains(FeatureGate.RETRY_ON_FAILURE) || gates.contains(FeatureGate.HELM_3))) {
            release.setSpec(filledIn(release.getSpec()));
        }
        return resource;
    }

    private HelmSpec filledIn(HelmSpec given) {
        ObjectNode spec = (ObjectNode) Json.tree(given);
        if (gates.contains(FeatureGate.RETRY_ON_FAILURE)) {
            for (String action : List.of("install", "upgrade")) {
                spec.withObjectProperty(action)
                        .putIfAbsent("strategy", Json.object().put("name", "RetryOnFailure"));
            }
        }
        if (gates.contains(FeatureGate.HELM_3)) {
            spec.withObjectProperty("install").putIfAbsent("serverSideApply", Json.tree(false));
            spec.putIfAbsent("waitStrategy", Json.object().put("name", "legacy"));
            spec.putIfAbsent("postRenderStrategy", Json.tree("nohooks"));
        }
        return Json.parse(spec.toString(), HelmSpec.class);
    }
}
