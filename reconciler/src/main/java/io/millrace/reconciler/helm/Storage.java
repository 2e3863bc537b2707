package io.millrace.reconciler.helm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.HeapBudget;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Base64;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The Secrets in which Helm keeps one release. Reading them needs no process. */
public record Storage(ObjectApi api, String namespace, String release) {
    private static final int MAX_BYTES = 64 << 20;

    SortedSet<Integer> versions() throws ApiException, InterruptedException {
        return api.listMetadata(secret(0), "owner=helm,name=" + release).stream()
                .map(found -> Json.text(found, "/metadata/labels/version"))
                .filter(version -> version.matches("[0-9]{1,9}"))
                .map(Integer::valueOf)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    Optional<Release> latest() throws RunFailure, ApiException, InterruptedException {
        return latest(versions());
    }

    Optional<Release> latest(SortedSet<Integer> versions) throws RunFailure, ApiException, InterruptedException {
        return versions.isEmpty() ? Optional.empty() : Optional.of(get(versions.last()));
    }

    /** The revision that helm upgrades from, if that is not the latest. */
    Optional<Release> deployedBefore(Release latest) throws RunFailure, ApiException, InterruptedException {
        for (int version :
                latest.status().equals("deployed") ? Set.<Integer>of() : new TreeSet<>(versions()).descendingSet()) {
            Release found = get(version);
            if (found.status().equals("deployed")) {
                return Optional.of(found);
            }
        }
        return Optional.empty();
    }

    Release get(int version) throws RunFailure, ApiException, InterruptedException {
        JsonNode secret = api.get(secret(version))
                .orElseThrow(() -> new ApiException(409, secret(version) + " has just been removed"));
        try {
            byte[] stored = Base64.getDecoder().decode(Base64.getDecoder().decode(Json.text(secret, "/data/release")));
            InputStream plain = new ByteArrayInputStream(stored);
            try (InputStream in = new GuardedInputStream(
                    stored.length > 0 && stored[0] == 0x1f ? new GZIPInputStream(plain) : plain,
                    GuardedInputStream.limit(MAX_BYTES, "too large"))) {
                return new Release(secret, (ObjectNode) Json.parseBounded(
                        new String(new GuardedInputStream(in, HeapBudget::draw).readAllBytes(), UTF_8)));
            }
        } catch (ParseLimit.Exceeded e) {
            throw new RunFailure(
                    "StateError",
                    "Could not determine release state: " + secret(version) + ": " + Texts.describe(e),
                    Result.Retry.AT_INTERVAL);
        } catch (IOException | IllegalArgumentException | ClassCastException | JacksonException e) {
            // The parser's message would quote the values.
            throw new RunFailure(
                    "StateError",
                    "Could not determine release state: " + secret(version) + " does not hold a Helm release of up to "
                            + (MAX_BYTES >> 20) + " MiB",
                    Result.Retry.AT_INTERVAL);
        }
    }

    /** Fails a revision that helm has left pending. Once the claim is lost, that may be the next owner's and under way. */
    Release unlock(Release made, Journal journal) throws IOException, InterruptedException {
        if (!made.pending()) {
            return made;
        }
        journal.holds();
        return fail(made, made.unlocked());
    }

    /** Marks a revision as failed, unless it has changed since it was read. helm has no command for that. */
    Release fail(Release revision, String description) throws IOException, InterruptedException {
        ObjectNode body = revision.body().deepCopy();
        body.withObjectProperty("info").put("status", "failed").put("description", description);
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(body.toString().getBytes(UTF_8));
        }
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .put("resourceVersion", Json.text(revision.secret(), "/metadata/resourceVersion"))
                .putObject("labels")
                .put("status", "failed");
        patch.putObject("data")
                .put(
                        "release",
                        Base64.getEncoder().encodeToString(Base64.getEncoder().encode(packed.toByteArray())));
        return new Release(api.merge(secret(revision.version()), patch, "helm-controller"), body);
    }

    private ObjectId secret(int version) {
        return ObjectId.of("v1", "Secret", namespace, "sh.helm.release.v1." + release + ".v" + version);
    }
}
