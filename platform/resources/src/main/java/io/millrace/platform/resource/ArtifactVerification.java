package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Default;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who must have signed an artifact in a registry. */
@PreserveUnknownFields
public record ArtifactVerification(
        @Default("cosign") @Nullable String provider,
        @Nullable LocalRef secretRef,
        @JsonAnySetter @JsonAnyGetter Map<String, Object> others) {
    public ArtifactVerification {
        others = Specs.orEmpty(others);
    }

    List<String> unsupported() {
        List<String> paths = new ArrayList<>(Specs.asked("spec.verify", others));
        if (!Specs.or(provider, "cosign").equals("cosign")) {
            paths.add("spec.verify.provider: " + provider);
        } else if (secretRef == null) {
            paths.add("spec.verify with no secretRef (keyless signatures)");
        }
        return paths;
    }
}
