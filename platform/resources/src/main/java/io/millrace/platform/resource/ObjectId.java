package io.millrace.platform.resource;

import io.millrace.events.ObjectRef;
import io.millrace.platform.text.Json;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Names an object in a cluster. The core group and the cluster scope are empty strings. */
public record ObjectId(String group, String version, String kind, String namespace, String name) {

    static final String RBAC = "rbac.authorization.k8s.io";

    private static final Pattern BUILT_IN = Pattern.compile(
            "[a-z]*|(admissionregistration|certificates|coordination|discovery|flowcontrol\\.apiserver|networking|node|rbac\\.authorization|resource|scheduling|storage)\\.k8s\\.io");
    private static final int MAX_SPELLINGS = 64;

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
        String spelled = group.equals(RBAC) ? name.replace(":", "__") : name;
        return String.join("_", namespace, spelled, group, kind);
    }

    /** Whether its group is one that Kubernetes itself serves with Go's types. */
    public boolean isBuiltIn() {
        return BUILT_IN.matcher(group).matches();
    }

    public boolean isCrd() {
        return is("apiextensions.k8s.io", "CustomResourceDefinition");
    }

    /** Whether it is one of Flux's CRDs or Millrace's, or the Bundle's. Deleting it would delete every such resource. */
    public boolean holdsOurResources() {
        return isCrd()
                && name.matches(
                        ".*\\.(toolkit|extensions)\\.fluxcd\\.io|[a-z]+\\.millrace\\.io|bundles\\.trust\\.cert-manager\\.io");
    }

    /** Whether it is a Kustomization or a HelmRelease. */
    public boolean isUnit() {
        return is(Kustomization.GROUP, "Kustomization") || is(HelmRelease.GROUP, "HelmRelease");
    }

    /** The objects that share its inventory id, itself first: in RBAC names, a colon and two underscores are spelt alike. */
    public List<ObjectId> namesakes() {
        if (!group.equals(RBAC)) {
            return List.of(this);
        }
        Set<String> names = new LinkedHashSet<>(List.of(name, name.replace(":", "__"), name.replace(":_", "_:")));
        for (int at = name.lastIndexOf(':');
                at >= 0 && names.size() < MAX_SPELLINGS;
                at = name.lastIndexOf(':', at - 1)) {
            for (String known : List.copyOf(names)) {
                if (known.startsWith(name.substring(0, at + 1))) {
                    names.add(known.substring(0, at) + "__" + known.substring(at + 1));
                }
            }
        }
        return names.stream()
                .map(other -> new ObjectId(group, version, kind, namespace, other))
                .toList();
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
