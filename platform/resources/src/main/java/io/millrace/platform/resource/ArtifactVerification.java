package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who must have signed an artifact in a registry. With no {@code secretRef}, the signature is keyless. */
@PreserveUnknownFields
public record ArtifactVerification(
        @Default("cosign") @Nullable String provider,
        @Nullable LocalRef secretRef,
        @Nullable List<Identity> matchOIDCIdentity,
        @Nullable LocalRef trustedRootSecretRef,
        @JsonAnySetter @JsonAnyGetter Map<String, Object> others) {
    /** Two regular expressions, both of which a signer's certificate must match. */
    public record Identity(
            @Required String issuer, @Required String subject) {}

    public ArtifactVerification {
        others = Specs.orEmpty(others);
    }

    List<String> unsupported() {
        List<String> paths = new ArrayList<>(Specs.asked("spec.verify", others));
        if (!Specs.or(provider, "cosign").equals("cosign")) {
            paths.add("spec.verify.provider: " + provider);
        }
        return paths;
    }
}
