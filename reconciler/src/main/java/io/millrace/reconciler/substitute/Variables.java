package io.millrace.reconciler.substitute;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PostBuild;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.platform.yaml.YamlWriter;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Disclosure;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A Kustomization's variables, and their substitution in what it has built. */
public final class Variables {
    private static final String NAME = "[_A-Za-z][_A-Za-z0-9]*";

    private final Map<String, String> values = new TreeMap<>();
    private final Map<String, String> origins = new HashMap<>();
    private final List<String> secretVersions = new ArrayList<>();

    /** The same, with a stand-in for each value that is not public. */
    private final Map<String, String> publicValues = new TreeMap<>();

    private final boolean always;

    /** For the variables and all that is made with them, since a few short objects can use a long value many times. */
    private final ParseLimit limit = new ParseLimit();

    private final ParseLimit publicLimit = new ParseLimit();

    /** Gives an object with stand-ins for what is not public. */
    public interface Scrub {
        JsonNode of(JsonNode configMap) throws InterruptedException;
    }

    /** With no {@code cluster}, {@code substituteFrom} is passed over. {@code scrubbed} is the unit with its stand-ins. */
    public Variables(
            Kustomization unit,
            JsonNode scrubbed,
            Optional<ObjectReader> cluster,
            Scrub scrub,
            ReadSet reads,
            Mask mask)
            throws RunFailure, InterruptedException {
        PostBuild spec = requireNonNullElse(unit.getSpec().postBuild(), new PostBuild(Map.of(), List.of(), null, null));
        always = "Always".equals(spec.substituteStrategy());
        for (PostBuild.From from : cluster.isPresent() ? spec.substituteFrom() : List.<PostBuild.From>of()) {
            read(
                    cluster.orElseThrow(),
                    ObjectId.of("v1", from.kind(), unit.key().namespace(), from.name()),
                    Boolean.TRUE.equals(from.optional()),
                    scrub,
                    reads,
                    mask);
        }
        spec.substitute()
                .forEach((name, value) -> put(
                        name,
                        value,
                        scrubbed.at("/spec/postBuild/substitute").path(name).asString(""),
                        "spec.postBuild.substitute"));
        values.forEach((name, value) -> {
            if (!value.equals(publicValues.get(name))) {
                mask.disclosure().withhold(value);
            }
        });
    }

    /** Changes whenever the result of {@link #apply} may. It holds secrets. */
    public String fingerprint() {
        return Json.write(List.of(values, origins, publicValues));
    }

    /** Changes whenever a secret variable may have, and holds no secret. */
    public String secretVersions() {
        return secretVersions.toString();
    }

    /** As in Flux, the variables go into the object's YAML, which is then read again. */
    public ObjectNode apply(ObjectNode object, boolean strict, Mask mask) throws RunFailure {
        if ((values.isEmpty() && !always) || Controls.keepsVariables(object)) {
            return object;
        }
        String failed = "post build failed for '" + ObjectId.of(object) + "': ";
        for (String name : values.keySet()) {
            if (!name.matches(NAME)) {
                throw RunFailure.build(failed + "'" + name + "' var name is invalid, must match '^" + NAME + "$' (in "
                        + origins.get(name) + ")");
            }
        }
        if (!object.toString().contains("$")) {
            return object;
        }
        List<String> secrets = new ArrayList<>();
        try {
            String text = new Envsubst(YamlWriter.write(object), values, strict, (name, result) -> {
                        if (origins.getOrDefault(name, "").startsWith("Secret/")
                                && !values.getOrDefault(name, "").isEmpty()) {
                            limit.add(ParseLimit.ofText(result.length()));
                            mask.add(result);
                            secrets.add(result);
                        }
                    })
                    .expand();
            List<YamlDocument> documents =
                    YamlReader.read(text.getBytes(UTF_8), "its YAML with the variables in place", limit);
            if (documents.size() != 1 || !(documents.get(0).content() instanceof ObjectNode result)) {
                throw RunFailure.build(failed + "with the variables in place, it is no longer one object");
            }
            secrets.forEach(secret -> learn(secret, ObjectId.of(result), mask));
            return result;
        } catch (Envsubst.Failure e) {
            throw RunFailure.build(failed + "envsubst error: " + e.getMessage());
        } catch (YamlException | ParseLimit.Exceeded e) {
            throw RunFailure.build(failed + e.getMessage());
        }
    }

    public boolean arePublic() {
        return values.equals(publicValues);
    }

    /** As {@link #apply}, with the public values alone; empty if that gives no YAML. */
    public Optional<JsonNode> applyPublic(ObjectNode object) {
        if (!object.toString().contains("$")) {
            return Optional.empty();
        }
        try {
            String text = new Envsubst(YamlWriter.write(object), publicValues, false, (name, result) -> {}).expand();
            return YamlReader.read(text.getBytes(UTF_8), "", publicLimit).stream()
                    .findFirst()
                    .map(YamlDocument::content);
        } catch (Envsubst.Failure | YamlException e) {
            return Optional.empty();
        }
    }

    /** A value is read as YAML with the rest, so it may have lost its quotes or fallen into parts. */
    private static void learn(String secret, ObjectId object, Mask mask) {
        mask.addWithin(object, secret);
        try {
            YamlReader.read(secret.getBytes(UTF_8), "")
                    .forEach(document -> learnLeaves(document.content(), object, mask));
        } catch (YamlException e) {
            Stream.of(secret.split("[,\\s\"']+", -1)).forEach(mask::add);
        }
    }

    private static void learnLeaves(JsonNode node, ObjectId object, Mask mask) {
        mask.addWithin(object, Json.text(node, ""));
        node.forEach(child -> learnLeaves(child, object, mask));
    }

    private void read(ObjectReader cluster, ObjectId id, boolean optional, Scrub scrub, ReadSet reads, Mask mask)
            throws RunFailure, InterruptedException {
        String origin = id.kind() + "/" + id.name();
        JsonNode object;
        try {
            object = cluster.get(id).orElse(null);
        } catch (ApiException e) {
            throw new RunFailure(
                    Result.BUILD_FAILED,
                    "substitute from '" + origin + "' error: " + Texts.describe(e),
                    Result.Retry.SOON);
        }
        reads.addReference(id, Optional.ofNullable(object));
        if (object == null) {
            if (optional) {
                return;
            }
            throw RunFailure.build("post build failed: substitute from '" + origin + "' error: not found in namespace "
                    + id.namespace());
        }
        try {
            limit.addTree(object.path("data"));
        } catch (ParseLimit.Exceeded e) {
            throw RunFailure.build("substitute from '" + origin + "' error: " + Texts.describe(e));
        }
        boolean secret = Mask.isSecret(id);
        JsonNode scrubbed = secret ? Json.object() : scrub.of(object);
        object.path("data").properties().forEach(entry -> {
            String value = secret
                    ? new String(Base64.getDecoder().decode(entry.getValue().asString("")), UTF_8)
                    : entry.getValue().asString("");
            put(
                    entry.getKey(),
                    value,
                    value.isEmpty()
                            ? ""
                            : scrubbed.path("data").path(entry.getKey()).asString(Disclosure.STAND_IN),
                    origin);
            if (secret) {
                mask.add(value.replace("\n", ""));
            }
        });
        if (!scrubbed.equals(object)) {
            secretVersions.add(Json.text(object, "/metadata/resourceVersion"));
        }
    }

    private void put(String name, String value, String shown, String origin) {
        publicValues.put(name, shown.replace("\n", ""));
        values.put(name, value.replace("\n", ""));
        origins.put(name, origin);
    }
}
