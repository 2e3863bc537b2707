package io.millrace.reconciler.helm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.platform.yaml.YamlWriter;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.PublicTexts;
import io.millrace.reconciler.helm.decide.SetSyntax;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Provenance;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A HelmRelease's values, merged from its references and its spec. */
final class Values {
    private final ObjectNode merged = Json.object();
    /** The part that came from Secrets. */
    private final ObjectNode secret = Json.object();

    private final StringBuilder versions = new StringBuilder();
    private final List<String> cutShort = new ArrayList<>();
    private final ParseLimit limit = new ParseLimit();
    private final Mask mask;
    private final PublicTexts publicTexts = new PublicTexts();
    private final JsonNode publicSpec;

    /** As in Flux, references are read as Millrace, in the unit's own namespace. */
    Values(HelmRelease unit, ObjectReader home, Provenance provenance, ReadSet reads, Mask mask)
            throws RunFailure, InterruptedException {
        this.mask = mask;
        publicSpec = provenance
                .scrub(
                        Provenance.written(unit),
                        List.of("/spec/values/", "/spec/postRenderers", "/spec/commonMetadata/"))
                .path("spec");
        publicTexts.addLeaves(publicSpec.path("values"));
        versions.append(unit.uid()).append(' ').append(unit.generation());
        JsonNode given = unit.getSpec().values();
        if (given != null && !given.isObject() && !given.isNull()) {
            throw new RunFailure("ValuesError", "spec.values must be a mapping", Result.Retry.NEVER);
        }
        ObjectNode inline = given instanceof ObjectNode mapping ? mapping.deepCopy() : Json.object();
        try {
            limit.addTree(inline);
        } catch (ParseLimit.Exceeded e) {
            throw new RunFailure("ValuesError", "spec.values: " + Texts.describe(e), Result.Retry.AT_INTERVAL);
        }
        for (HelmParts.ValuesFrom from : unit.getSpec().valuesFrom()) {
            ObjectId id = ObjectId.of("v1", from.kind(), unit.key().namespace(), from.name());
            try {
                Optional<JsonNode> object = home.get(id);
                reads.addReference(id, object);
                Optional<byte[]> content = read(object, id, from);
                if (content.isPresent()) {
                    JsonNode part = add(from, content.get(), inline, Mask.isSecret(id));
                    if (!Mask.isSecret(id)
                            && provenance
                                    .scrub(object.orElseThrow(), List.of("/data/"))
                                    .path("data")
                                    .path(from.key())
                                    .equals(object.get().path("data").path(from.key()))) {
                        publicTexts.addLeaves(part);
                    }
                }
            } catch (ApiException | YamlException | IllegalArgumentException | ParseLimit.Exceeded e) {
                throw new RunFailure(
                        "ValuesError",
                        "could not resolve " + from.kind() + " chart values reference '" + id.namespace() + "/"
                                + id.name() + "' with key '" + from.key() + "': " + Texts.describe(e),
                        e instanceof ApiException ? Result.Retry.SOON : Result.Retry.AT_INTERVAL);
            }
        }
        Json.merge(merged, inline);
    }

    /** Those that {@link #save} has given. */
    Values(JsonNode saved, Mask mask) {
        this.mask = mask;
        publicSpec = saved.path("publicSpec");
        merged.setAll((ObjectNode) saved.path("merged"));
        secret.setAll((ObjectNode) saved.path("secret"));
        saved.path("public").forEach(text -> publicTexts.add(text.asString()));
    }

    JsonNode save() {
        return Json.tree(Map.of(
                "publicSpec",
                publicSpec,
                "merged",
                merged,
                "secret",
                secret,
                "public",
                publicTexts.stream().toList()));
    }

    /** Names the references that have more than the one YAML document that is read. */
    Optional<String> warning() {
        return Optional.of(cutShort)
                .filter(found -> !found.isEmpty())
                .map(found -> Texts.message(
                        "As in Flux, only the first YAML document is read of " + String.join(", ", found)));
    }

    ObjectNode tree() {
        return merged;
    }

    /** Flux's digest, unless that could be used to guess a secret. */
    String digest(Optional<String> key) {
        String yaml = merged.isEmpty() ? "" : YamlWriter.write(merged);
        return secret.isEmpty()
                ? Digests.of(yaml)
                : key.map(given -> Digests.keyed(given, yaml)).orElse(Digests.of(versions.toString()));
    }

    /** The spec, with stand-ins for what is not public. */
    JsonNode publicSpec() {
        return publicSpec;
    }

    /** The values, with {@code standIn} in the place of each that is not public; it may give a missing node to drop one. */
    JsonNode scrubbed(UnaryOperator<JsonNode> standIn) {
        return scrubbed(merged, secret, standIn);
    }

    private JsonNode scrubbed(JsonNode node, JsonNode fromSecrets, UnaryOperator<JsonNode> standIn) {
        if (node.isObject()) {
            ObjectNode copy = Json.object();
            node.properties()
                    .forEach(field -> Optional.of(scrubbed(field.getValue(), fromSecrets.path(field.getKey()), standIn))
                            .filter(kept -> !kept.isMissingNode())
                            .ifPresent(kept -> copy.set(field.getKey(), kept)));
            return copy;
        }
        if (node.isArray()) {
            return Json.object()
                    .arrayNode()
                    .addAll(IntStream.range(0, node.size())
                            .mapToObj(at -> scrubbed(node.path(at), fromSecrets.path(at), standIn))
                            .filter(kept -> !kept.isMissingNode())
                            .toList());
        }
        String text = Json.text(node, "");
        return text.isEmpty() || node.isBoolean() || (fromSecrets.isMissingNode() && publicTexts.contains(text))
                ? node
                : standIn.apply(node);
    }

    private Optional<byte[]> read(Optional<JsonNode> object, ObjectId id, HelmParts.ValuesFrom from) {
        versions.append(' ')
                .append(object.map(found -> Json.text(found, "/metadata/resourceVersion"))
                        .orElse(""));
        Optional<String> text =
                object.map(found -> found.path("data").get(from.key())).map(value -> value.asString(""));
        if (text.isEmpty() && !HelmAction.on(from.optional())) {
            throw new IllegalArgumentException(object.isEmpty() ? "not found" : "key not found");
        }
        return text.map(value -> Mask.isSecret(id) ? Base64.getDecoder().decode(value) : value.getBytes(UTF_8));
    }

    /** A value with a path comes before the spec's own, too. */
    private JsonNode add(HelmParts.ValuesFrom from, byte[] content, ObjectNode inline, boolean isSecret)
            throws YamlException {
        ObjectNode part = Json.object();
        if (from.path().isEmpty()) {
            List<YamlDocument> documents = YamlReader.read(content, from.key(), limit);
            if (documents.size() > 1) {
                cutShort.add(from.kind() + "/" + from.name() + " (" + from.key() + ")");
            }
            for (YamlDocument document : documents.stream().limit(1).toList()) {
                if (!document.content().isObject()) {
                    throw new IllegalArgumentException("line " + document.line() + ": values must be a mapping");
                }
                Json.merge(part, document.content());
            }
            Json.merge(merged, part);
        } else {
            Json.merge(merged, inline);
            SetSyntax.set(merged, from.path(), new String(content, UTF_8), HelmAction.on(from.literal()));
            SetSyntax.set(part, from.path(), new String(content, UTF_8), HelmAction.on(from.literal()));
            limit.addTree(part);
            drop(inline, part);
        }
        if (isSecret) {
            Json.merge(secret, part);
            learn(part);
        }
        return part;
    }

    private void learn(JsonNode node) {
        if (node.isString() || node.isNumber()) {
            mask.add(node.asString());
        }
        node.forEach(this::learn);
    }

    private static void drop(ObjectNode from, JsonNode places) {
        places.properties().forEach(field -> {
            if (field.getValue().isObject() && from.get(field.getKey()) instanceof ObjectNode inner) {
                drop(inner, field.getValue());
            } else {
                from.remove(field.getKey());
            }
        });
    }

    /** Reads the values of any release. {@code digestKey} is for digests of secret ones. */
    record Reader(ObjectApi home, Provenance provenance, Optional<String> digestKey) {
        Values read(HelmRelease unit, ReadSet reads, Mask mask) throws RunFailure, IOException, InterruptedException {
            return new Values(unit, home, provenance, reads, mask);
        }
    }
}
