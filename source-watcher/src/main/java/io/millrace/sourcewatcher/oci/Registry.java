package io.millrace.sourcewatcher.oci;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.http.Http;
import io.millrace.platform.text.Json;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.Limits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import okhttp3.Response;
import tools.jackson.databind.JsonNode;

/** Reads one repository of a container registry. All that is read by digest is checked against it. */
public final class Registry {
    public static final String CHART_LAYER = "application/vnd.cncf.helm.chart.content.v1.tar+gzip";

    private static final int MAX_TAGS = 200_000;
    private static final String DIGEST = "sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}";
    private static final Pattern NEXT = Pattern.compile("<([^>]*)>[^,]*rel=\"?next");
    private static final String MANIFESTS =
            "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.v2+json, application/vnd.docker.distribution.manifest.list.v2+json";

    private final ImageName name;
    private final FetchAttempt attempt;
    private final RegistrySession session;

    public Registry(ImageName name, Http http, RegistryCredentials login, boolean insecure, FetchAttempt attempt) {
        this.name = name;
        this.attempt = attempt;
        this.session = new RegistrySession(name, http, login, insecure, attempt.redaction());
    }

    private static boolean isDigest(String text) {
        return text.matches(DIGEST);
    }

    public ImageName name() {
        return name;
    }

    public List<String> tags() throws IOException {
        List<String> tags = new ArrayList<>();
        Set<String> pages = new HashSet<>();
        for (String link = "tags/list?n=1000"; link != null; ) {
            if (!pages.add(link) || tags.size() > MAX_TAGS) {
                throw new IOException("the list of tags does not end, or has more than the limit of " + MAX_TAGS);
            }
            Response page = session.send("GET", link, "application/json");
            Http.json(page).path("tags").forEach(tag -> tags.add(tag.asString("")));
            Matcher next = NEXT.matcher(String.join(",", page.headers("Link")));
            link = next.find()
                    ? requireNonNullElse(page.request().url().resolve(next.group(1)), "")
                            .toString()
                    : null;
        }
        return tags;
    }

    /** The digest of a tag's manifest. A HEAD does not count against Docker Hub's limit on pulls. */
    public String resolve(String tag) throws IOException {
        try (Response head = session.send("HEAD", manifestLink(tag), MANIFESTS)) {
            String digest = requireNonNullElse(head.header("Docker-Content-Digest"), "");
            if (head.isSuccessful() && isDigest(digest)) {
                return digest;
            }
        }
        return Blob.of(Http.document(session.send("GET", manifestLink(tag), MANIFESTS)))
                .digest("sha256");
    }

    /** The manifest at a digest. Of an index it is the one for linux/amd64, as in Flux. */
    public JsonNode image(String digest) throws IOException {
        JsonNode manifest = manifest(digest);
        if (!manifest.has("manifests")) {
            return manifest;
        }
        return manifest(Json.text(
                manifest.path("manifests")
                        .valueStream()
                        .filter(child -> !child.has("platform")
                                || (Json.text(child, "/platform/os") + "/" + Json.text(child, "/platform/architecture"))
                                        .equals("linux/amd64"))
                        .findFirst()
                        .orElseThrow(() -> new IOException("the index has no manifest for linux/amd64")),
                "/digest"));
    }

    JsonNode manifest(String digest) throws IOException {
        byte[] bytes = Http.document(session.send("GET", "manifests/" + checked(digest), MANIFESTS));
        Blob.of(bytes).require(digest);
        return Http.json(bytes, "the manifest " + digest);
    }

    /** The manifest under a tag, unchecked; a missing node when there is none. */
    JsonNode tagged(String tag) throws IOException {
        return optional(manifestLink(tag));
    }

    /** The descriptors of the manifests that name a digest as their subject. An older registry keeps them under a tag. */
    List<JsonNode> referrers(String digest) throws IOException {
        JsonNode index = optional("referrers/" + checked(digest));
        return (index.has("manifests") ? index : tagged(digest.replace(':', '-')))
                .path("manifests")
                .valueStream()
                .toList();
    }

    /** The first layer of a media type, or of any if that is empty. */
    public static Optional<JsonNode> layer(JsonNode manifest, String mediaType) {
        return manifest.path("layers")
                .valueStream()
                .filter(layer ->
                        mediaType.isEmpty() || Json.text(layer, "/mediaType").equals(mediaType))
                .findFirst();
    }

    public Blob blob(JsonNode descriptor, long maxBytes) throws IOException {
        String digest = checked(Json.text(descriptor, "/digest"));
        if (descriptor.path("size").asLong(0) > maxBytes) {
            throw new IOException(Limits.exceeded("the layer " + digest, maxBytes));
        }
        Blob blob = attempt.download(Http.body(session.send("GET", "blobs/" + digest, "*/*"), maxBytes));
        blob.require(digest);
        return blob;
    }

    private JsonNode optional(String link) throws IOException {
        try (Response response = session.send("GET", link, MANIFESTS)) {
            return List.of(400, 404, 405, 406).contains(response.code())
                    ? Json.object().path("none")
                    : Http.json(response);
        }
    }

    private static String manifestLink(String tag) throws IOException {
        if (!tag.matches("\\w[\\w.-]{0,199}")) {
            throw new IOException("'" + tag + "' is not a valid tag");
        }
        return "manifests/" + tag;
    }

    private static String checked(String digest) throws IOException {
        if (!isDigest(digest)) {
            throw new IOException("'" + digest + "' is not a valid digest");
        }
        return digest;
    }
}
