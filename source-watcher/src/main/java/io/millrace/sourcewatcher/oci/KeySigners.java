package io.millrace.sourcewatcher.oci;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.http.PemReader;
import io.millrace.platform.text.Json;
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

/** The public keys in a Secret. As in Flux, no transparency log is asked. */
final class KeySigners implements Signers {
    private static final String STATEMENT = "application/vnd.in-toto+json";

    private final List<PublicKey> keys = new ArrayList<>();

    KeySigners(Map<String, String> secret) throws IOException {
        for (Map.Entry<String, String> entry : secret.entrySet()) {
            if (entry.getKey().endsWith(".pub")) {
                keys.add(PemReader.publicKey(entry.getValue(), entry.getKey()));
            }
        }
        if (keys.isEmpty()) {
            throw new IOException("the Secret has no key whose name ends in .pub");
        }
    }

    @Override
    public void checkPayload(byte[] payload, JsonNode annotations) throws IOException {
        require(payload, List.of(Json.text(annotations, Cosign.SIGNATURE)));
    }

    @Override
    public void checkBundle(JsonNode bundle, String digest) throws IOException {
        byte[] payload = Base64.getMimeDecoder().decode(Json.text(bundle, "/dsseEnvelope/payload"));
        byte[] header = ("DSSEv1 " + STATEMENT.length() + " " + STATEMENT + " " + payload.length + " ").getBytes(UTF_8);
        require(
                ByteBuffer.allocate(header.length + payload.length)
                        .put(header)
                        .put(payload)
                        .array(),
                bundle.at("/dsseEnvelope/signatures")
                        .valueStream()
                        .map(signature -> Json.text(signature, "/sig"))
                        .toList());
    }

    private void require(byte[] payload, List<String> signatures) throws IOException {
        if (signatures.stream()
                .noneMatch(signature -> keys.stream().anyMatch(key -> isSigned(payload, signature, key)))) {
            throw new IOException("none of the Secret's keys has made it");
        }
    }

    /** {@code signature} is in base64. */
    static boolean isSigned(byte[] payload, String signature, PublicKey key) {
        return algorithms(key).anyMatch(algorithm -> {
            try {
                Signature verifier = Signature.getInstance(algorithm);
                verifier.initVerify(key);
                verifier.update(payload);
                return verifier.verify(Base64.getMimeDecoder().decode(signature));
            } catch (GeneralSecurityException | IllegalArgumentException e) {
                return false;
            }
        });
    }

    private static Stream<String> algorithms(PublicKey key) {
        return switch (key.getAlgorithm()) {
            case "EC", "ECDSA" -> Stream.of("SHA256withECDSA", "SHA384withECDSA", "SHA512withECDSA");
            case "RSA" -> Stream.of("SHA256withRSA");
            default -> Stream.of("Ed25519");
        };
    }
}
