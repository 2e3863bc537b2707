package io.millrace.sourcewatcher.oci;

import io.millrace.platform.http.Http;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.util.Base64;
import tools.jackson.databind.JsonNode;

/** Finds cosign's signatures of a manifest in its registry. */
public final class Cosign {
    /** Points at the signature among a layer's annotations. */
    static final String SIGNATURE = "/dev.cosignproject.cosign~1signature";

    private static final String BUNDLE = "application/vnd.dev.sigstore.bundle";
    private static final int MAX_BYTES = 4 << 20;

    private final Registry registry;
    private final String digest;
    private final Signers signers;
    private String passedOver = "";

    private Cosign(Registry registry, String digest, Signers signers) {
        this.registry = registry;
        this.digest = digest;
        this.signers = signers;
    }

    /** Refuses a manifest that none of the signers has signed. */
    public static void verify(Registry registry, String digest, Signers signers) throws IOException {
        Cosign cosign = new Cosign(registry, digest, signers);
        if (!cosign.hasTaggedSignature() && !cosign.hasBundle()) {
            throw new IOException("no matching signatures were found for '" + registry.name() + "@" + digest + "'"
                    + cosign.passedOver);
        }
    }

    /** The form that cosign wrote before version 3. */
    private boolean hasTaggedSignature() throws IOException {
        for (JsonNode layer : registry.tagged(digest.replace(':', '-') + ".sig").path("layers")) {
            byte[] payload = read(layer);
            try {
                signers.checkPayload(payload, layer.path("annotations"));
                requireSubject(
                        Json.text(Http.json(payload, "the signed payload"), "/critical/image/docker-manifest-digest")
                                .equals(digest));
                return true;
            } catch (IOException e) {
                passOver(e);
            }
        }
        return false;
    }

    /** Other things refer to a manifest too, and one that is huge or gone must not hide a signature. */
    private boolean hasBundle() throws IOException {
        for (JsonNode referrer : registry.referrers(digest)) {
            try {
                for (JsonNode layer :
                        registry.manifest(Json.text(referrer, "/digest")).path("layers")) {
                    if (Json.text(layer, "/mediaType").startsWith(BUNDLE)) {
                        check(Http.json(read(layer), "a signature bundle"));
                        return true;
                    }
                }
            } catch (IOException | IllegalArgumentException e) {
                passOver(e);
            }
        }
        return false;
    }

    private void check(JsonNode bundle) throws IOException {
        JsonNode statement = Http.json(
                Base64.getMimeDecoder().decode(Json.text(bundle, "/dsseEnvelope/payload")), "the signed statement");
        String[] wanted = digest.split(":", 2);
        requireSubject(statement
                .path("subject")
                .valueStream()
                .anyMatch(subject -> Json.text(subject, "/digest/" + wanted[0]).equals(wanted[1])));
        if (!signers.counts(Json.text(statement, "/predicateType"))) {
            throw new IOException("it is a statement of another kind");
        }
        signers.checkBundle(bundle, digest);
    }

    private static void requireSubject(boolean same) throws IOException {
        if (!same) {
            throw new IOException("it is of another artifact");
        }
    }

    private void passOver(Exception why) {
        passedOver = "; one was passed over: " + Texts.describe(why);
    }

    private byte[] read(JsonNode layer) throws IOException {
        return registry.blob(layer, MAX_BYTES).bytes("a signature", MAX_BYTES);
    }
}
