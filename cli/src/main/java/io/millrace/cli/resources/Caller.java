package io.millrace.cli.resources;

import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Who runs the command, as the API server sees it. */
record Caller(String name, List<String> groups) {
    static Caller of(Connection cluster) throws IOException, InterruptedException {
        JsonNode user = cluster.api()
                .create(
                        Json.object()
                                .put("apiVersion", "authentication.k8s.io/v1")
                                .put("kind", "SelfSubjectReview"),
                        Connection.MANAGER)
                .at("/status/userInfo");
        return new Caller(
                Json.text(user, "/username"),
                user.path("groups").valueStream().map(JsonNode::asString).toList());
    }
}
