package io.millrace.reconciler.render;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.millrace.platform.resource.ObjectId;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Drops what Go's types cannot tell from a field that was left out, as Flux does. To send such a field would claim it,
 * and wipe what a controller has put there.
 */
final class Normalize {
    private static final KubernetesSerialization TYPES = new KubernetesSerialization();
    private static final Map<Class<?>, Map<String, Type>> FIELDS = new ConcurrentHashMap<>();

    /** Flux sends these as they are written. */
    private static final Set<String> AS_WRITTEN =
            Set.of("CustomResourceDefinition", "APIService", "Role", "ClusterRole");

    /** Pointers in Go, for which empty text says something else than no text. */
    private static final Pattern KEEPS_EMPTY_TEXT = Pattern.compile(
            ".*\\.(appProtocol|holderIdentity|hostnameOverride|ingressClassName|loadBalancerClass|localhostProfile"
                    + "|managedBy|runtimeClassName|timeZone|trafficDistribution|volumeAttributesClassName)"
                    + "|PersistentVolumeClaimSpec\\.storageClassName|Typed\\w*Reference\\.apiGroup|GRPCAction\\.service"
                    + "|HostPathVolumeSource\\.type|PodDNSConfigOption\\.value|ServiceReference\\.path"
                    + "|(AzureDisk|CSI|Local)VolumeSource\\.fsType");

    /** No pointers in Go, so zero and false stand for a field that was left out. */
    private static final Pattern DROPS_ZERO =
            Pattern.compile("Probe\\.\\w+(Threshold|DelaySeconds)|Probe\\.(period|timeout)Seconds"
                    + "|(Service|Container)Port\\.(node|host)Port|ServiceBackendPort\\.number"
                    + "|(VolumeMount|PersistentVolumeClaimVolumeSource)\\.readOnly"
                    + "|\\w+\\.(globalDefault|healthCheckNodePort|hostIPC|hostNetwork|hostPID|minReadySeconds|paused"
                    + "|publishNotReadyAddresses|stdin|stdinOnce|tty|unschedulable)");

    private static final Pattern KEEPS_EMPTY_LIST =
            Pattern.compile("\\w+\\.(admissionReviewVersions|containers|nodeSelectorTerms|paths|verbs)"
                    + "|EndpointSlice\\.(endpoints|ports)|LimitRangeSpec\\.limits|ProjectedVolumeSource\\.sources");

    private Normalize() {}

    static void apply(ObjectNode object) {
        ObjectId id = ObjectId.of(object);
        // A controller fills these in, and each write would take the role's rights away for a moment.
        if (id.is("rbac.authorization.k8s.io", "ClusterRole") && object.hasNonNull("aggregationRule")) {
            object.remove("rules");
        }
        if (id.isBuiltIn() && !AS_WRITTEN.contains(id.kind())) {
            Optional.ofNullable(TYPES.getRegisteredKubernetesResource(id.apiVersion(), id.kind()))
                    .ifPresent(type -> walk(object, type));
        }
    }

    private static void walk(JsonNode node, Type type) {
        if (type instanceof ParameterizedType container) {
            Type[] parts = container.getActualTypeArguments();
            node.forEach(element -> walk(element, parts[parts.length - 1]));
        } else if (type instanceof Class<?> struct && node instanceof ObjectNode object) {
            Map<String, Type> fields = FIELDS.computeIfAbsent(struct, Normalize::fieldsOf);
            for (String name : List.copyOf(object.propertyNames())) {
                Type field = fields.get(name);
                if (field != null && isLeftOut(struct.getSimpleName() + "." + name, field, object.path(name))) {
                    object.remove(name);
                } else if (field != null) {
                    walk(object.path(name), field);
                }
            }
        }
    }

    private static boolean isLeftOut(String field, Type type, JsonNode value) {
        if (value.isString()) {
            return type == String.class
                    && value.asString().isEmpty()
                    && !KEEPS_EMPTY_TEXT.matcher(field).matches();
        }
        if (value.isContainer()) {
            return type instanceof ParameterizedType
                    && value.isEmpty()
                    && !KEEPS_EMPTY_LIST.matcher(field).matches();
        }
        return value.isNull()
                || (List.of("0", "false").contains(value.asString())
                        && DROPS_ZERO.matcher(field).matches());
    }

    private static Map<String, Type> fieldsOf(Class<?> struct) {
        return Stream.of(struct.getDeclaredFields())
                .filter(field -> field.isAnnotationPresent(JsonProperty.class))
                .collect(Collectors.toMap(
                        field -> field.getAnnotation(JsonProperty.class).value(), Field::getGenericType));
    }
}
