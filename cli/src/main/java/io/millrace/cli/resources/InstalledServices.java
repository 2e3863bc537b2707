package io.millrace.cli.resources;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** The Deployments that {@code millrace install} has made, and the settings in them. */
public record InstalledServices(List<JsonNode> deployments) {
    /** None if the caller may not list them. */
    public static InstalledServices in(ObjectApi api) throws ApiException, InterruptedException {
        try {
            return new InstalledServices(
                    api.listAll(ObjectId.of("apps/v1", "Deployment", "", ""), "app.kubernetes.io/part-of=millrace"));
        } catch (ApiException e) {
            if (e.status() != 403) {
                throw e;
            }
            return new InstalledServices(List.of());
        }
    }

    public Optional<JsonNode> deployment(String service) {
        return deployments.stream()
                .filter(found -> ObjectId.of(found).name().equals(service))
                .findFirst();
    }

    /** The variables that have a value of their own. */
    public Map<String, String> variables(String service) {
        return deployment(service).stream()
                .flatMap(found ->
                        found.at("/spec/template/spec/containers/0/env").valueStream())
                .filter(variable -> variable.has("value"))
                .collect(Collectors.toMap(
                        variable -> Json.text(variable, "/name"),
                        variable -> Json.text(variable, "/value"),
                        (earlier, later) -> later));
    }
}
