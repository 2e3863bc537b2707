package io.millrace.sourcewatcher.oci;

import static java.util.Objects.requireNonNullElse;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.sigstore.KeylessVerificationException;
import dev.sigstore.KeylessVerifier;
import dev.sigstore.VerificationOptions;
import dev.sigstore.VerificationOptions.CertificateMatcher;
import dev.sigstore.bundle.Bundle;
import dev.sigstore.bundle.BundleParseException;
import dev.sigstore.encryption.certificates.Certificates;
import dev.sigstore.fulcio.client.FulcioVerificationException;
import dev.sigstore.fulcio.client.FulcioVerifier;
import dev.sigstore.rekor.client.ImmutableRekorEntry;
import dev.sigstore.rekor.client.ImmutableVerification;
import dev.sigstore.rekor.client.RekorEntry;
import dev.sigstore.trustroot.SigstoreConfigurationException;
import dev.sigstore.trustroot.SigstoreTrustedRoot;
import dev.sigstore.trustroot.TransparencyLog;
import io.millrace.platform.http.Http;
import io.millrace.platform.resource.ArtifactVerification;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.sourcewatcher.store.Blob;
import java.io.IOException;
import java.io.StringReader;
import java.security.GeneralSecurityException;
import java.security.cert.CertPath;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Identities that Fulcio has certified. Each signature brings its own proof from Rekor, so no log is asked. */
final class KeylessSigners implements Signers {
    private static final String PROVENANCE = "https://slsa.dev/provenance/v1";

    private final SigstoreTrustedRoot root;
    private final List<CertificateMatcher> identities = new ArrayList<>();

    /** With none {@code wanted}, any identity counts. */
    KeylessSigners(SigstoreTrustedRoot root, List<ArtifactVerification.Identity> wanted) throws IOException {
        this.root = root;
        try {
            for (ArtifactVerification.Identity identity : wanted) {
                Pattern issuer = Pattern.compile(identity.issuer());
                Pattern subject = Pattern.compile(identity.subject());
                identities.add(CertificateMatcher.fulcio()
                        .issuer(text -> issuer.matcher(text).find())
                        .subjectAlternativeName(text -> subject.matcher(text).find())
                        .build());
            }
        } catch (PatternSyntaxException e) {
            throw new IOException("spec.verify.matchOIDCIdentity: " + e.getMessage());
        }
    }

    /** GitHub's attestations say who built an artifact in this form. */
    @Override
    public boolean counts(String predicateType) {
        return List.of(SIGNATURE, PROVENANCE).contains(predicateType);
    }

    @Override
    public void checkBundle(JsonNode json, String digest) throws IOException {
        try {
            Bundle bundle = Bundle.from(new StringReader(json.toString()));
            KeylessVerifier.builder()
                    .trustedRootProvider(() -> root)
                    .build()
                    .verify(
                            HexFormat.of().parseHex(digest.substring(digest.indexOf(':') + 1)),
                            bundle,
                            VerificationOptions.empty());
            X509Certificate signer = Certificates.getLeaf(bundle.getCertPath());
            // The library checks a timestamp authority's time, and not the log's.
            if (bundle.getTimestamps().isEmpty()) {
                requireLoggedInTime(bundle.getEntries().get(0), signer);
            }
            requireIdentity(signer);
        } catch (BundleParseException
                | KeylessVerificationException
                | SigstoreConfigurationException
                | GeneralSecurityException
                | RuntimeException e) {
            throw new IOException(Texts.describe(e));
        }
    }

    /** This form has the log's signed promise and no proof of inclusion, so the library's verifier cannot take it whole. */
    @Override
    public void checkPayload(byte[] payload, JsonNode annotations) throws IOException {
        String certificate = Json.text(annotations, "/dev.sigstore.cosign~1certificate");
        String promise = Json.text(annotations, "/dev.sigstore.cosign~1bundle");
        if (certificate.isEmpty() || promise.isEmpty()) {
            throw new IOException("it has no certificate, or no entry of a transparency log");
        }
        try {
            CertPath path = Certificates.fromPemChain(certificate);
            FulcioVerifier.newFulcioVerifier(root).verifySigningCertificate(path);
            X509Certificate signer = Certificates.getLeaf(path);
            String signature = Json.text(annotations, Cosign.SIGNATURE);
            JsonNode logged = Json.parse(promise);
            RekorEntry entry = ImmutableRekorEntry.builder()
                    .body(Json.text(logged, "/Payload/body"))
                    .integratedTime(logged.at("/Payload/integratedTime").asLong(0))
                    .logIndex(logged.at("/Payload/logIndex").asLong(0))
                    .logID(Json.text(logged, "/Payload/logID"))
                    .verification(ImmutableVerification.builder()
                            .signedEntryTimestamp(Json.text(logged, "/SignedEntryTimestamp"))
                            .build())
                    .build();
            JsonNode body = Http.json(Base64.getDecoder().decode(entry.getBody()), "the log's entry")
                    .path("spec");
            if (!KeySigners.isSigned(payload, signature, signer.getPublicKey())) {
                throw new IOException("its certificate's key has not made it");
            }
            if (!Json.text(body, "/signature/content").equals(signature)
                    || !Blob.of(payload)
                            .digest("sha256")
                            .equals(Json.text(body, "/data/hash/algorithm") + ":" + Json.text(body, "/data/hash/value"))
                    || !Certificates.fromPem(
                                    Base64.getDecoder().decode(Json.text(body, "/signature/publicKey/content")))
                            .equals(signer)) {
                throw new IOException("the log's entry is of another signature");
            }
            requireLoggedInTime(entry, signer);
            requireIdentity(signer);
        } catch (FulcioVerificationException | GeneralSecurityException | RuntimeException e) {
            throw new IOException(Texts.describe(e));
        }
    }

    /** A certificate lasts for minutes, and its key proves nothing afterwards. */
    @SuppressWarnings("JavaUtilDate") // A certificate gives nothing else.
    private void requireLoggedInTime(RekorEntry entry, X509Certificate signer)
            throws IOException, GeneralSecurityException {
        Instant time = entry.getIntegratedTimeInstant();
        TransparencyLog log = TransparencyLog.find(
                        root.getTLogs(), HexFormat.of().parseHex(entry.getLogID()), time)
                .orElse(null);
        if (log == null
                || !KeySigners.isSigned(
                        entry.getSignableContent(),
                        requireNonNullElse(entry.getVerification().getSignedEntryTimestamp(), ""),
                        log.getPublicKey().toJavaPublicKey())) {
            throw new IOException("no trusted transparency log has signed its entry");
        }
        if (time.isBefore(signer.getNotBefore().toInstant())
                || time.isAfter(signer.getNotAfter().toInstant())) {
            throw new IOException("it was logged at " + time + ", when its certificate was not valid");
        }
    }

    private void requireIdentity(X509Certificate signer) throws IOException, GeneralSecurityException {
        if (!identities.isEmpty() && identities.stream().noneMatch(identity -> identity.test(signer))) {
            throw new IOException("no entry of matchOIDCIdentity matches both its issuer and its subject "
                    + signer.getSubjectAlternativeNames().iterator().next().get(1));
        }
    }
}
