package io.millrace.sourcewatcher.oci;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.http.Http;
import io.millrace.platform.http.PemReader;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.PublicKey;
import java.security.Signature;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Checks cosign's signatures against public keys. It asks only the registry, and no transparency log. */
public final class Cosign {
    private static final String BUNDLE = "application/vnd.dev.sigstore.bundle";
    private static final String STATEMENT = "application/vnd.in-toto+json";
    /** Any other statement, such as a scan's report, is no approval. */
    private static final String SIGNATURE = "https://sigstore.dev/cosign/sign/v1";

    private static final int MAX_BYTES = 4 << 20;

    private final Registry registry;
    private final List<PublicKey> keys = new ArrayList<>();
    private String passedOver = "";

    private Cosign(Registry registry, Map<String, String> secret) throws IOException {
        this.registry = registry;
        for (Map.Entry<String, String> entry : secret.entrySet()) {
            if (entry.getKey().endsWith(".pub")) {
                keys.add(PemReader.publicKey(entry.getValue(), entry.getKey()));
            }
        }
        if (keys.isEmpty()) {
            throw new IOException("the Secret has no key whose name ends in .pub");
        }
    }

    /** Refuses a manifest that none of the Secret's keys has signed. */
    public static void verify(Registry registry, String digest, Map<String, String> secret) throws IOException {
        Cosign cosign = new Cosign(registry, secret);
        if (!cosign.hasTaggedSignature(digest) && !cosign.hasBundle(digest)) {
            throw new IOException("no matching signatures were found for '" + registry.name() + "@" + digest + "'"
                    + cosign.passedOver);
        }
    }

    /** The form that cosign wrote before version 3. */
    private boolean hasTaggedSignature(String digest) throws IOException {
        for (JsonNode layer : registry.tagged(digest.replace(':', '-') + ".sig").path("layers")) {
            byte[] payload = read(layer);
            if (isSigned(payload, Json.text(layer, "/annotations/dev.cosignproject.cosign~1signature"))
                    && Json.text(Http.json(payload, "the signed payload"), "/critical/image/docker-manifest-digest")
                            .equals(digest)) {
                return true;
            }
        }
        return false;
    }

    /** Other things refer to a manifest too, and one that is huge or gone must not hide a signature. */
    private boolean hasBundle(String digest) throws IOException {
        for (JsonNode referrer : registry.referrers(digest)) {
            try {
                for (JsonNode layer :
                        registry.manifest(Json.text(referrer, "/digest")).path("layers")) {
                    if (Json.text(layer, "/mediaType").startsWith(BUNDLE)
                            && vouches(
                                    Http.json(read(layer), "a signature bundle").path("dsseEnvelope"), digest)) {
                        return true;
                    }
                }
            } catch (IOException e) {
                passedOver = "; a referrer could not be read: " + Texts.describe(e);
            }
        }
        return false;
    }

    /** Whether a DSSE envelope holds a signed statement about the digest. */
    private boolean vouches(JsonNode envelope, String digest) throws IOException {
        byte[] payload = Base64.getMimeDecoder().decode(Json.text(envelope, "/payload"));
        byte[] header = ("DSSEv1 " + STATEMENT.length() + " " + STATEMENT + " " + payload.length + " ").getBytes(UTF_8);
        byte[] signed = ByteBuffer.allocate(header.length + payload.length)
                .put(header)
                .put(payload)
                .array();
        String[] wanted = digest.split(":", 2);
        if (envelope.path("signatures")
                .valueStream()
                .noneMatch(signature -> isSigned(signed, Json.text(signature, "/sig")))) {
            return false;
        }
        JsonNode statement = Http.json(payload, "the signed statement");
        return Json.text(statement, "/predicateType").equals(SIGNATURE)
                && statement
                        .path("subject")
                        .valueStream()
                        .anyMatch(subject ->
                                Json.text(subject, "/digest/" + wanted[0]).equals(wanted[1]));
    }

    private boolean isSigned(byte[] payload, String signature) {
        return keys.stream()
                .anyMatch(key -> algorithms(key).anyMatch(algorithm -> {
                    try {
                        Signature verifier = Signature.getInstance(algorithm);
                        verifier.initVerify(key);
                        verifier.update(payload);
                        return verifier.verify(Base64.getMimeDecoder().decode(signature));
                    } catch (GeneralSecurityException | IllegalArgumentException e) {
                        return false;
                    }
                }));
    }

    private static Stream<String> algorithms(PublicKey key) {
        return switch (key.getAlgorithm()) {
            case "EC" -> Stream.of("SHA256withECDSA", "SHA384withECDSA", "SHA512withECDSA");
            case "RSA" -> Stream.of("SHA256withRSA");
            default -> Stream.of("Ed25519");
        };
    }

    private byte[] read(JsonNode layer) throws IOException {
        return registry.blob(layer, MAX_BYTES).bytes("a signature", MAX_BYTES);
    }
}
