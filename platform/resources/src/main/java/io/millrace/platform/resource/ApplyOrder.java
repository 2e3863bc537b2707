package io.millrace.platform.resource;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ObjectNode;

/** Flux's order of objects. Deletion goes the other way. */
public final class ApplyOrder {
    private static final List<String> FIRST = List.of(
            "CustomResourceDefinition",
            "Namespace",
            "ClusterRole",
            "ClusterClass",
            "RuntimeClass",
            "PriorityClass",
            "StorageClass",
            "VolumeSnapshotClass",
            "IngressClass",
            "GatewayClass",
            "ClusterRoleBinding",
            "ResourceQuota",
            "ServiceAccount",
            "Role",
            "RoleBinding",
            "ConfigMap",
            "Secret",
            "Service",
            "LimitRange",
            "Deployment",
            "StatefulSet",
            "CronJob",
            "PodDisruptionBudget");
    private static final List<String> LAST = List.of("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration");

    public static final Comparator<ObjectId> IDS = Comparator.comparingInt(ApplyOrder::stage)
            .thenComparingInt(ApplyOrder::rank)
            .thenComparing(ObjectId::group)
            .thenComparing(ObjectId::kind)
            .thenComparing(ObjectId::namespace)
            .thenComparing(ObjectId::name);

    private ApplyOrder() {}

    /** Definitions come first, then classes, then the kinds named as {@code group/Kind}, then the rest. A stage may need what the ones before it made. */
    public static Collection<List<ObjectNode>> stages(List<ObjectNode> objects, List<String> earlyKinds) {
        return objects.stream()
                .sorted(Comparator.comparing(ObjectId::of, IDS))
                .collect(Collectors.groupingBy(
                        object -> {
                            ObjectId id = ObjectId.of(object);
                            boolean early = earlyKinds.contains(id.group() + "/" + id.kind())
                                    || (id.group().isEmpty() && earlyKinds.contains(id.kind()));
                            return Math.min(stage(id), early ? 2 : 3);
                        },
                        TreeMap::new,
                        Collectors.toList()))
                .values();
    }

    private static int stage(ObjectId id) {

        if (id.isCrd() || id.is("", "Namespace") || id.is("rbac.authorization.k8s.io", "ClusterRole")) {
            return 0;
        }
        return id.kind().endsWith("Class") ? 1 : 3;
    }

    private static int rank(ObjectId id) {
        int first = FIRST.indexOf(id.kind());
        return first >= 0 ? first : FIRST.size() + 1 + LAST.indexOf(id.kind());
    }
}
