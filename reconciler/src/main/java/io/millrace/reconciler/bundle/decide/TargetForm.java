package io.millrace.reconciler.bundle.decide;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What each target of one kind must hold, as trust-manager would write it. */
public final class TargetForm {
    private static final String HASH = Bundle.GROUP + "/hash";

    private final Bundle bundle;
    private final String kind;
    private final Bundle.Template template;
    private final KeyStores stores;
    private final String value;
    private final Map<String, String> labels;
    private final Map<String, String> annotations;
    private final String name;

    public TargetForm(Bundle bundle, String kind, String pem, KeyStores stores) {
        this.bundle = bundle;
        this.kind = kind;
        this.template = requireNonNull(bundle.templates().get(kind));
        this.stores = stores;
        this.value = kind.equals("Secret") ? Base64.getEncoder().encodeToString(pem.getBytes(UTF_8)) : pem;
        this.labels = new TreeMap<>(template.labels());
        this.annotations = new TreeMap<>(template.annotations());
        annotations.put(HASH, hash(pem));
        labels.putAll(bundle.ownerLabels());
        this.name = Digests.of(Json.write(List.of(template.key(), labels, annotations, bundle.formats())));
    }

    /** Equal for two forms that ask for the same. The hash is not enough: it cannot tell a label from an annotation. */
    public String name() {
        return name;
    }

    public String key() {
        return template.key();
    }

    public ObjectNode in(String namespace) {
        ObjectNode object =
                blank(ObjectId.of("v1", kind, namespace, bundle.key().name()));
        ObjectNode metadata = object.withObjectProperty("metadata");
        metadata.set("labels", Json.tree(labels));
        metadata.set("annotations", Json.tree(annotations));
        metadata.putArray("ownerReferences")
                .addObject()
                .put("apiVersion", bundle.getApiVersion())
                .put("kind", bundle.getKind())
                .put("name", bundle.key().name())
                .put("uid", bundle.uid())
                .put("controller", true)
                .put("blockOwnerDeletion", true);
        object.putObject("data").put(key(), value);
        stores.encoded()
                .forEach((key, store) -> object.withObjectProperty(storeField()).put(key, store));
        return object;
    }

    /** An object that asks for no field. */
    public static ObjectNode blank(ObjectId id) {
        ObjectNode object = Json.object().put("apiVersion", "v1").put("kind", id.kind());
        object.putObject("metadata").put("namespace", id.namespace()).put("name", id.name());
        return object;
    }

    /** Unlike trust-manager, this goes by the values and not only by the hash, which an edit leaves as it was. */
    public boolean isMetBy(JsonNode live) {
        return TargetData.belongsTo(bundle, live)
                && has(live.at("/metadata/labels"), labels)
                && has(live.at("/metadata/annotations"), annotations)
                && has(live.path("data"), Map.of(key(), value))
                && TargetData.managed(live, true).equals(Set.copyOf(bundle.targetKeys(kind)))
                && stores.areIn(live.path(storeField()));
    }

    /** Whether the object says that it was once written in this form. */
    public boolean wasWrittenTo(JsonNode live) {
        return live.at("/metadata/annotations").path(HASH).asString("").equals(annotations.get(HASH));
    }

    private String storeField() {
        return kind.equals("Secret") ? "data" : "binaryData";
    }

    private String hash(String pem) {
        StringBuilder text = new StringBuilder(pem);
        Optional.ofNullable(bundle.formats().jks()).ifPresent(jks -> text.append(jks.password()));
        Optional.ofNullable(bundle.formats().pkcs12())
                .ifPresent(store -> text.append(store.password()).append(store.profile()));
        Stream.of(template.annotations(), template.labels())
                .forEach(map -> new TreeMap<>(map)
                        .forEach((key, entry) -> text.append(key).append(entry)));
        return Digests.of(text.toString()).replace("sha256:", "");
    }

    private static boolean has(JsonNode map, Map<String, String> wanted) {
        return wanted.entrySet().stream()
                .allMatch(entry -> map.has(entry.getKey())
                        && map.path(entry.getKey()).asString("").equals(entry.getValue()));
    }
}
