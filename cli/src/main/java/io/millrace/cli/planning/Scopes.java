package io.millrace.cli.planning;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Which kinds have no namespace, as far as that can be told with no cluster. kustomize gives one to every kind that it does not know. */
final class Scopes {
    private static final Pattern BUILT_IN = Pattern.compile(
            "Namespace|Node|PersistentVolume|Cluster(Role|RoleBinding|TrustBundle)|CSI(Driver|Node)|.*Class|FlowSchema|PriorityLevelConfiguration"
                    + "|(Mutating|Validating)(WebhookConfiguration|AdmissionPolicy|AdmissionPolicyBinding)|CertificateSigningRequest|IPAddress|ServiceCIDR");

    private final Map<String, Boolean> defined = new HashMap<>();

    /** Goes by the CRDs among these objects too. */
    Scopes(Stream<? extends JsonNode> objects) {
        objects.filter(object -> ObjectId.of(object).isCrd())
                .forEach(crd -> defined.put(
                        Json.text(crd, "/spec/group") + "/" + Json.text(crd, "/spec/names/kind"),
                        !Json.text(crd, "/spec/scope").equals("Cluster")));
    }

    boolean namespaced(ObjectId id) {
        return defined.getOrDefault(id.group() + "/" + id.kind(), usuallyNamespaced(id));
    }

    ObjectId idOf(JsonNode object) {
        ObjectId id = ObjectId.of(object);
        return namespaced(id) ? id : id.inNamespace("");
    }

    /** For a kind whose CRD is not at hand. */
    static boolean usuallyNamespaced(ObjectId id) {
        return id.isBuiltIn()
                ? !BUILT_IN.matcher(id.kind()).matches()
                : !(id.isCrd()
                        || id.is("apiregistration.k8s.io", "APIService")
                        || id.is("trust.cert-manager.io", "Bundle")
                        || id.kind()
                                .matches(
                                        "Cluster(Issuer|SecretStore|ExternalSecret|Policy|Gate)|(Gateway|VolumeSnapshot)Class"));
    }
}
