package io.millrace.reconciler.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.RunFailure;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes what a build printed ready to apply. */
final class Output {
    private Output() {}

    /** {@code fault} is what the inputs show, with file and line, of a document that is no object. */
    static List<ObjectNode> objects(byte[] yaml, Map<String, String> ownerLabels, Mask mask, Optional<String> fault)
            throws RunFailure {
        List<YamlDocument> documents;
        try {
            documents = YamlReader.read(yaml, "the build's output");
        } catch (YamlException e) {
            throw RunFailure.build(Texts.describe(e));
        }
        List<ObjectNode> objects = new ArrayList<>();
        for (YamlDocument document : documents) {
            ObjectId id = ObjectId.of(document.content());
            mask.addSecretsIn(document.content());
            mask.spare(id);
            if (id.group().equals("kustomize.config.k8s.io")) {
                continue;
            }
            // To drop such an object would prune the live one.
            Optional<String> lack = lack(document.content());
            if (lack.isPresent() || !(document.content() instanceof ObjectNode object)) {
                throw RunFailure.build(fault.orElse(id + ": " + lack.orElse("it is not an object")));
            }
            if (Mask.isSecret(id)) {
                prepareSecret(id, object);
            }
            ownerLabels.forEach(mapping(mapping(object, "metadata", id), "labels", id)::put);
            objects.add(object);
        }
        return objects;
    }

    /** Why a document is not a Kubernetes object; empty when it is one, or is a list of them. */
    static Optional<String> lack(JsonNode document) {
        if (document.path("items").isArray() && Json.text(document, "/kind").endsWith("List")) {
            return Optional.empty();
        }
        return Stream.of("/kind", "/apiVersion", "/metadata/name")
                .filter(pointer -> Json.text(document, pointer).isEmpty())
                .findFirst()
                .map(pointer -> "this is not a Kubernetes object: it has no "
                        + pointer.substring(1).replace('/', '.'));
    }

    /** The API server does not track {@code stringData}, so a key removed from it would stay in the Secret. */
    private static void prepareSecret(ObjectId id, ObjectNode secret) throws RunFailure {
        if (secret.path("sops").has("mac")) {
            throw RunFailure.build(id + " is SOPS encrypted, and Millrace does not implement spec.decryption");
        }
        for (Map.Entry<String, JsonNode> entry :
                mapping(secret, "stringData", id).properties()) {
            if (!entry.getValue().isString() && !entry.getValue().isNull()) {
                throw RunFailure.build(id + ": stringData." + entry.getKey() + " must be text; put it in quotes");
            }
            mapping(secret, "data", id)
                    .put(
                            entry.getKey(),
                            Base64.getEncoder()
                                    .encodeToString(
                                            Json.text(entry.getValue(), "").getBytes(UTF_8)));
        }
        secret.remove("stringData");
    }

    private static ObjectNode mapping(ObjectNode parent, String name, ObjectId id) throws RunFailure {
        if (!parent.hasNonNull(name)) {
            return parent.putObject(name);
        }
        if (parent.get(name) instanceof ObjectNode mapping) {
            return mapping;
        }
        throw RunFailure.build(id + ": " + name + " must be a mapping");
    }
}
