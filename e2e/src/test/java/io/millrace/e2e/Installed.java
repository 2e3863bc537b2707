package io.millrace.e2e;

import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.stack.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** What {@code millrace install} has put in a cluster, as a service's pod would see it. */
final class Installed {
    static final String NAMESPACE = "millrace-system";

    private Installed() {}

    /** The variables of the service's Deployment, and a kubeconfig with its service account's token. */
    static Map<String, String> environment(Sandbox sandbox, Path folder, String service)
            throws IOException, InterruptedException {
        Cluster cluster = sandbox.cluster();
        JsonNode pod = cluster.asMillrace()
                .get(ObjectId.of("apps/v1", "Deployment", NAMESPACE, service))
                .orElseThrow()
                .at("/spec/template/spec");
        Map<String, String> environment = new HashMap<>();
        for (JsonNode from : pod.at("/containers/0/envFrom")) {
            cluster.secret(NAMESPACE, Json.text(from, "/secretRef/name")).ifPresent(environment::putAll);
        }
        for (JsonNode variable : pod.at("/containers/0/env")) {
            JsonNode secret = variable.at("/valueFrom/secretKeyRef");
            environment.put(
                    Json.text(variable, "/name"),
                    secret.isMissingNode()
                            ? Json.text(variable, "/value")
                            : cluster.secret(NAMESPACE, Json.text(secret, "/name"))
                                    .orElseThrow()
                                    .get(Json.text(secret, "/key")));
        }
        environment.put(
                "KUBECONFIG",
                kubeconfig(
                                sandbox,
                                NAMESPACE,
                                Json.text(pod, "/serviceAccountName"),
                                folder.resolve(service + ".kubeconfig"))
                        .toString());
        environment.merge("JAVA_OPTS", " -Djava.io.tmpdir=.", String::concat);
        return environment;
    }

    /** Writes a kubeconfig with a service account's token. */
    static Path kubeconfig(Sandbox sandbox, String namespace, String account, Path file) throws IOException {
        String token = Json.text(
                Json.parse(sandbox.cluster()
                        .client()
                        .raw(
                                "/api/v1/namespaces/" + namespace + "/serviceaccounts/" + account + "/token",
                                "POST",
                                "{\"spec\": {\"expirationSeconds\": 86400}}")),
                "/status/token");
        return Files.writeString(
                file,
                Files.readString(sandbox.kubeconfig()).replaceFirst("token: \"[^\"]*\"", "token: \"" + token + "\""));
    }
}
