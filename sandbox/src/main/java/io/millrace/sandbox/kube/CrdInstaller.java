package io.millrace.sandbox.kube;

import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.work.Retry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Puts Millrace's CRDs in a cluster. One that Flux or anyone else installed is left as it is. */
public final class CrdInstaller {
    private static final String MANAGER = "millrace";
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private CrdInstaller() {}

    public static void install(ObjectApi api, List<ObjectNode> crds) throws IOException, InterruptedException {
        for (ObjectNode crd : crds) {
            if (api.get(ObjectId.of(crd)).map(CrdInstaller::isOurs).orElse(true)) {
                api.apply(crd, MANAGER);
            }
        }
        for (ObjectNode crd : crds) {
            ObjectId kind = new ObjectId(
                    Json.text(crd, "/spec/group"),
                    Json.text(crd, "/spec/versions/0/name"),
                    Json.text(crd, "/spec/names/kind"),
                    "",
                    "");
            if (!Retry.until(TIMEOUT, () -> api.namespaced(kind).isPresent())) {
                throw new IOException("the cluster does not serve " + kind.kind() + " at " + kind.apiVersion());
            }
        }
    }

    private static boolean isOurs(JsonNode crd) {
        return crd.at("/metadata/managedFields")
                .valueStream()
                .filter(entry -> entry.path("fieldsV1").has("f:spec"))
                .allMatch(entry -> Json.text(entry, "/manager").equals(MANAGER));
    }
}
