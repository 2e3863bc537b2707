package io.millrace.reconciler.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.CommonMetadata;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.RunFailure;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads what kustomize printed, and finishes each object. */
public final class Output {
    private static final String BLANK = "**SOPS**";

    private Output() {}

    /** {@code fault} is what the inputs show, with file and line, of a document that is no object. */
    static List<ObjectNode> objects(byte[] yaml, Mask mask, Optional<String> fault) throws RunFailure {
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

    static void label(ObjectNode object, Kustomization unit) throws RunFailure {
        ObjectId id = ObjectId.of(object);
        Optional<String> lack = lack(object);
        if (lack.isPresent()) {
            throw RunFailure.build("post build failed for '" + id + "': with the variables in place, " + lack.get());
        }
        ObjectNode metadata = mapping(object, "metadata", id);
        CommonMetadata common = unit.getSpec().commonMetadata();
        if (common != null) {
            common.labels().forEach(mapping(metadata, "labels", id)::put);
            if (!common.annotations().isEmpty()) {
                common.annotations().forEach(mapping(metadata, "annotations", id)::put);
            }
        }
        unit.ownerLabels().forEach(mapping(metadata, "labels", id)::put);
    }

    /** Puts an object into the form in which it is applied and compared. */
    public static void forApplying(ObjectNode object, Mask mask) throws RunFailure {
        ObjectId id = ObjectId.of(object);
        mask.addSecretsIn(object);
        mask.spare(id);
        object.remove("status");
        if (Mask.isSecret(id)) {
            prepareSecret(id, object);
        }
        // A variable that is empty leaves a null, which Flux sends as empty text.
        Stream.of("/metadata/labels", "/metadata/annotations", id.group().isEmpty() ? "/data" : "/metadata/labels")
                .map(object::at)
                .filter(JsonNode::isObject)
                .forEach(map -> List.copyOf(map.propertyNames()).stream()
                        .filter(name -> map.path(name).isNull())
                        .forEach(name -> ((ObjectNode) map).put(name, "")));
        Normalize.apply(object);
        // Charts ship a placeholder here for a controller to replace, and the API server refuses it.
        if (id.isCrd()
                && object.at("/spec/conversion/webhook/clientConfig") instanceof ObjectNode client
                && !decoded(client.path("caBundle")).contains("BEGIN CERTIFICATE")) {
            client.remove("caBundle");
        }
    }

    static void forPrinting(ObjectNode object) {
        if (!Mask.isSecret(ObjectId.of(object))) {
            return;
        }
        boolean whole = object.remove("sops") != null;
        String blank = whole && Json.text(object, "/type").equals("kubernetes.io/dockerconfigjson")
                ? "{\"mask\":\"" + BLANK + "\"}"
                : BLANK;
        for (String field : List.of("data", "stringData")) {
            for (String key : List.copyOf(object.path(field).propertyNames())) {
                String text = field.equals("data")
                        ? decoded(object.path(field).path(key))
                        : Json.text(object.path(field).path(key), "");
                if (whole || (text.contains("sops") && text.contains("ENC["))) {
                    object.withObjectProperty(field)
                            .put(key, whole && field.equals("stringData") ? blank : encoded(blank));
                }
            }
        }
    }

    /** The API server does not track {@code stringData}, so a key removed from it would stay in the Secret. */
    private static void prepareSecret(ObjectId id, ObjectNode secret) throws RunFailure {
        if (secret.has("sops") && !Controls.staysEncrypted(secret)) {
            throw RunFailure.build(
                    id + " is SOPS encrypted, configuring decryption is required for this secret to be reconciled");
        }
        for (Map.Entry<String, JsonNode> entry :
                mapping(secret, "stringData", id).properties()) {
            if (!entry.getValue().isString() && !entry.getValue().isNull()) {
                throw RunFailure.build(id + ": stringData." + entry.getKey() + " must be text; put it in quotes");
            }
            mapping(secret, "data", id).put(entry.getKey(), encoded(Json.text(entry.getValue(), "")));
        }
        secret.remove(List.of("stringData", "sops"));
    }

    private static String encoded(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }

    private static String decoded(JsonNode base64) {
        try {
            return new String(Base64.getMimeDecoder().decode(Json.text(base64, "")), UTF_8);
        } catch (IllegalArgumentException e) {
            return "";
        }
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
