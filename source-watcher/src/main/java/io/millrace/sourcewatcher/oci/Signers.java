package io.millrace.sourcewatcher.oci;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.ArtifactVerification;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import java.io.IOException;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Those whose signature counts. */
public interface Signers {
    /** The statement of {@code cosign sign}. Any other, such as a scan's report, is no approval. */
    String SIGNATURE = "https://sigstore.dev/cosign/sign/v1";

    static Signers of(ArtifactVerification verify, FetchAttempt attempt, TrustedRoots roots)
            throws IOException, InterruptedException {
        return verify.secretRef() != null
                ? new KeySigners(attempt.secret(verify.secretRef()))
                : new KeylessSigners(
                        roots.rootFor(verify, attempt), requireNonNullElse(verify.matchOIDCIdentity(), List.of()));
    }

    /** Refuses a payload that none of them has signed. The signature is in the annotations of its layer. */
    void checkPayload(byte[] payload, JsonNode annotations) throws IOException;

    /** Refuses a Sigstore bundle whose envelope none of them has signed. */
    void checkBundle(JsonNode bundle, String digest) throws IOException;

    /** Whether a signed statement of this type vouches for its subject. */
    default boolean counts(String predicateType) {
        return predicateType.equals(SIGNATURE);
    }
}
