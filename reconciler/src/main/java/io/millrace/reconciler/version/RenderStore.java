package io.millrace.reconciler.version;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Keeps renders in Secrets of Millrace's own namespace, so that a unit can be held at one or go back to it, whatever becomes of its source. */
public final class RenderStore {
    private static final Logger LOG = LoggerFactory.getLogger(RenderStore.class);
    private static final String LABEL = "millrace.io/render-of";
    private static final int PART_BYTES = 768 << 10;
    private static final int MAX_PARTS = 16;
    private static final Duration PAUSE = Duration.ofMinutes(1);

    private final ObjectApi home;
    private final String namespace;
    private final Clock clock;
    private volatile Instant refusedUntil = Instant.MIN;

    public RenderStore(ObjectApi home, String namespace, Clock clock) {
        this.home = home;
        this.namespace = namespace;
        this.clock = clock;
    }

    /** Null if the cluster refuses it or it is too large, which must not keep the unit from running: it may hold the cure. */
    public UnitVersion.@Nullable Saved save(Unit unit, String version, ObjectNode render)
            throws IOException, InterruptedException {
        if (clock.instant().isBefore(refusedUntil)) {
            return null;
        }
        // The salt keeps the digest, which is in status, from confirming a guess at a secret.
        String text = render.put("salt", UUID.randomUUID().toString()).toString();
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(text.getBytes(UTF_8));
        }
        byte[] bytes = packed.toByteArray();
        UnitVersion.Saved saved = new UnitVersion.Saved(
                "render-" + Digests.of(unit.uid() + version).substring(7, 31),
                (bytes.length + PART_BYTES - 1) / PART_BYTES,
                Digests.of(text));
        if (saved.parts() > MAX_PARTS) {
            LOG.warn("The render of {} is too large to keep", unit.key());
            return null;
        }
        try {
            for (int part = 0; part < saved.parts(); part++) {
                put(
                        id(saved, part),
                        unit,
                        Arrays.copyOfRange(bytes, part * PART_BYTES, Math.min(bytes.length, (part + 1) * PART_BYTES)));
            }
            return saved;
        } catch (ApiException e) {
            refusedUntil = clock.instant().plus(e.passing() ? Duration.ZERO : PAUSE);
            LOG.warn(
                    "Renders cannot be kept in the namespace {}, so no unit can be rolled back to them: {}",
                    namespace,
                    Texts.describe(e));
            return null;
        }
    }

    /** A Secret of that name is left from a run that ended before status named it. */
    private void put(ObjectId id, Unit unit, byte[] content) throws ApiException, InterruptedException {
        ObjectNode secret = Json.object()
                .put("apiVersion", "v1")
                .put("kind", "Secret")
                .put("type", "millrace.io/render")
                .put("immutable", true);
        ObjectNode metadata =
                secret.putObject("metadata").put("namespace", namespace).put("name", id.name());
        metadata.putObject("labels").put(LABEL, unit.uid());
        metadata.putObject("annotations").put(LABEL, unit.key().toString());
        secret.putObject("data").put("render", Base64.getEncoder().encodeToString(content));
        try {
            home.create(secret, "millrace");
        } catch (ApiException e) {
            if (e.status() != 409) {
                throw e;
            }
            delete(id);
            home.create(secret, "millrace");
        }
    }

    /** Empty if it is gone, or is not what was saved. */
    public Optional<JsonNode> load(UnitVersion.Saved saved) throws ApiException, InterruptedException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try {
            for (int part = 0; part < saved.parts(); part++) {
                packed.writeBytes(Base64.getDecoder()
                        .decode(Json.text(home.get(id(saved, part)).orElse(Json.object()), "/data/render")));
            }
        } catch (ApiException e) {
            if (e.passing()) {
                throw e;
            }
            return Optional.empty();
        }
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(packed.toByteArray()))) {
            return Optional.of(new String(in.readAllBytes(), UTF_8))
                    .filter(text -> Digests.of(text).equals(saved.digest()))
                    .map(Json::parse);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Deletes the renders that a unit's status has ceased to name. One that stays by mistake goes with the unit. */
    public void tidy(Unit before, Unit after) throws InterruptedException {
        Set<String> kept = named(after).map(UnitVersion.Saved::name).collect(Collectors.toSet());
        try {
            for (UnitVersion.Saved saved :
                    named(before).filter(old -> !kept.contains(old.name())).toList()) {
                for (int part = 0; part < saved.parts(); part++) {
                    delete(id(saved, part));
                }
            }
        } catch (ApiException e) {
            LOG.warn("Cannot delete an old render of {}: {}", before.key(), Texts.describe(e));
        }
    }

    /** Deletes all of a unit's renders. */
    public void release(Unit unit) throws ApiException, InterruptedException {
        try {
            for (JsonNode secret :
                    home.listMetadata(ObjectId.of("v1", "Secret", namespace, ""), LABEL + "=" + unit.uid())) {
                delete(ObjectId.of("v1", "Secret", namespace, Json.text(secret, "/metadata/name")));
            }
        } catch (ApiException e) {
            if (e.passing()) {
                throw e;
            }
            LOG.warn("Cannot delete the renders of {}: {}", unit.key(), Texts.describe(e));
        }
    }

    private static Stream<UnitVersion.Saved> named(Unit unit) {
        return Stream.concat(
                        Versions.of(unit).kept().stream(),
                        PendingChange.of(unit).waiting().stream().map(PendingChange.Waiting::version))
                .flatMap(version -> Stream.ofNullable(version.saved()));
    }

    private void delete(ObjectId id) throws ApiException, InterruptedException {
        Optional<JsonNode> live = home.get(id);
        if (live.isPresent()) {
            home.deleteAsItIs(live.get());
        }
    }

    private ObjectId id(UnitVersion.Saved saved, int part) {
        return ObjectId.of("v1", "Secret", namespace, saved.name() + "-" + part);
    }
}
