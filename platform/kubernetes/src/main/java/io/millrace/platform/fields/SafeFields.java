package io.millrace.platform.fields;

import io.millrace.platform.resource.ObjectId;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** The fields whose values may be shown, wherever they come from. */
public final class SafeFields {
    /** Maps in which users choose the keys, so that a key says nothing about its value. */
    private static final Set<String> FREE = Set.of(
            "data",
            "stringData",
            "binaryData",
            "annotations",
            "labels",
            "matchLabels",
            "nodeSelector",
            "parameters",
            "options",
            "volumeAttributes");

    private static final Pattern IMAGE =
            Pattern.compile("[\\w.-]+(:[0-9]+)?(/[\\w.-]+)*+(:[\\w.-]+)?(@sha256:[0-9a-f]{64})?");
    private static final Pattern COUNT =
            Pattern.compile("(?i).*(replicas|replicaCount|port|seconds|percent|percentage)");
    private static final Pattern QUANTITY = Pattern.compile("[0-9]{1,10}(\\.[0-9]{1,3})?(%|m|k|[MGTP]|[KMGTP]i)?");
    private static final Set<String> QUANTITIES = Set.of(
            "limits",
            "requests",
            "hard",
            "capacity",
            "sizeLimit",
            "maxSurge",
            "maxUnavailable",
            "minAvailable",
            "averageValue");
    private static final Pattern CHOICE = Pattern.compile(
            "Always|Never|IfNotPresent|OnFailure|TCP|UDP|SCTP|HTTPS?|ClusterIP|NodePort|LoadBalancer|ExternalName|None|Local|Cluster|ClusterFirst|RollingUpdate|Recreate|OnDelete|File|Filesystem|Block|Read(Write|Only)(Once|Many)|Retain|Delete|Prefix|Exact|Exists|Equal|In|NotIn|NoSchedule|NoExecute|Ingress|Egress|Allow|Forbid|Replace|/dev/termination-log|default-scheduler");
    private static final Pattern OWNER = Pattern.compile(
            "(kustomize|helm)\\.toolkit\\.fluxcd\\.io/(name|namespace)|meta\\.helm\\.sh/release-name(space)?|app\\.kubernetes\\.io/managed-by");
    private static final Pattern NAME = Pattern.compile(
            "name|namespace|kind|apiGroup|apiVersion|uid|finalizers|serviceAccount|targetPort|(secret|claim|serviceAccount|service|volume|\\w+Class)Name");

    private SafeFields() {}

    /** An image, a count, a port, a quantity, one of Kubernetes's own choices, or the name of the object's unit. */
    public static boolean cannotBeSecret(ObjectId id, Leaf leaf) {
        String text = leaf.text();
        if (text.isEmpty()
                || leaf.value().isBoolean()
                || (leaf.keys().contains("metadata")
                        && OWNER.matcher(leaf.key()).matches())) {
            return true;
        }
        if (leaf.keys().stream().anyMatch(FREE::contains)) {
            return false;
        }
        if (leaf.value().isNumber()
                && (id.isBuiltIn() || COUNT.matcher(leaf.key()).matches())) {
            return true;
        }
        return (leaf.key().equals("image") && IMAGE.matcher(text).matches())
                || (leaf.keys().stream().anyMatch(QUANTITIES::contains)
                        && QUANTITY.matcher(text).matches())
                || (id.isBuiltIn()
                        && !List.of("value", "args", "command").contains(leaf.key())
                        && CHOICE.matcher(text).matches());
    }

    /** Names are public, unless a template has made one from something that is not. */
    public static boolean isName(ObjectId id, Leaf leaf) {
        return (id.isBuiltIn() || leaf.keys().indexOf("metadata") == 0)
                && leaf.keys().stream().noneMatch(FREE::contains)
                && NAME.matcher(leaf.key()).matches();
    }
}
