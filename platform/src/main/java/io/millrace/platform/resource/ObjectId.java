package io.millrace.platform.resource;

import io.millrace.events.ObjectRef;
import io.millrace.platform.text.Json;
import tools.jackson.databind.JsonNode;

/** Names an object in a cluster. The core group and the cluster scope are empty strings. */
public record ObjectId(String group, String version, String kind, String namespace, String name) {

    public static ObjectId of(String apiVersion, String kind, String namespace, String name) {
        int slash = apiVersion.indexOf('/');
        return new ObjectId(
                apiVersion.substring(0, Math.max(slash, 0)), apiVersion.substring(slash + 1), kind, namespace, name);
    }

    public static ObjectId of(JsonNode object) {
        return of(
                Json.text(object, "/apiVersion"),
                Json.text(object, "/kind"),
                Json.text(object, "/metadata/namespace"),
                Json.text(object, "/metadata/name"));
    }

    public static ObjectId of(ObjectRef ref) {
        return new ObjectId(ref.getGroup(), ref.getVersion(), ref.getKind(), ref.getNamespace(), ref.getName());
    }

    public String apiVersion() {
        return group.isEmpty() ? version : group + "/" + version;
    }

    public boolean is(String otherGroup, String otherKind) {
        return group.equals(otherGroup) && kind.equals(otherKind);
    }

    public ObjectId inNamespace(String other) {
        return new ObjectId(group, version, kind, other, name);
    }

    public ObjectId atVersion(String other) {
        return new ObjectId(group, other, kind, namespace, name);
    }

    /** Flux's id of the object. It leaves out the version, since every version shows the same object. */
    public String inventoryId() {
        String spelled = group.equals("rbac.authorization.k8s.io") ? name.replace(":", "__") : name;
        return String.join("_", namespace, spelled, group, kind);
    }

    public ObjectRef toRef() {
        return new ObjectRef(group, version, kind, namespace, name);
    }

    /** As Flux writes it in messages: {@code Kind/namespace/name}, or {@code Kind/name}. */
    @Override
    public String toString() {
        return kind + "/" + (namespace.isEmpty() ? "" : namespace + "/") + name;
    }
}
