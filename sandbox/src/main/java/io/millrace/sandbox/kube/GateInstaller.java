package io.millrace.sandbox.kube;

import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.AdmissionPolicy;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** Gives a cluster what approvals and rollbacks need beside the CRDs, as {@code millrace install} would. */
public final class GateInstaller {
    /** Where the reconciler keeps renders, unless it is told otherwise. */
    private static final String NAMESPACE = "millrace-system";

    private static final String MANAGER = "millrace";

    private GateInstaller() {}

    public static void install(ObjectApi api) throws IOException, InterruptedException {
        // Applying it would take away the labels that an installation gave it.
        if (api.get(ObjectId.of("v1", "Namespace", "", NAMESPACE)).isEmpty()) {
            api.apply(
                    Json.tree(Map.of("apiVersion", "v1", "kind", "Namespace", "metadata", Map.of("name", NAMESPACE))),
                    MANAGER);
        }
        // An older cluster has no such kind, and there no approval counts.
        if (api.namespaced(AdmissionPolicy.POLICY).isPresent()) {
            for (ObjectNode object : AdmissionPolicy.objects()) {
                api.apply(object, MANAGER);
            }
        }
    }
}
