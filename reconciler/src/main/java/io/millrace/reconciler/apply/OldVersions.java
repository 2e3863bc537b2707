package io.millrace.reconciler.apply;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The API server converts an object to the version of each of its field managers before it applies. That fails if the
 * object has gained a field which one of those versions lacks, so then the managers are moved to the new version.
 */
public final class OldVersions {
    private static final Pattern CONVERSION =
            Pattern.compile("not declared in schema|failed to prune fields|to convert");

    private OldVersions() {}

    public static boolean explain(ApiException error, ObjectId id, JsonNode live) {
        String said = Texts.describe(error);
        return error.status() == 500
                && error.passing()
                && !said.contains("webhook")
                && CONVERSION.matcher(said).find()
                && linger(id, live);
    }

    public static boolean linger(ObjectId id, JsonNode live) {
        return live.at("/metadata/managedFields")
                .valueStream()
                .anyMatch(entry -> !Json.text(entry, "/apiVersion").equals(id.apiVersion()));
    }

    /** A merge patch that holds only for this state of the object. */
    public static ObjectNode patch(ObjectId id, JsonNode live) {
        JsonNode managers = live.at("/metadata/managedFields").deepCopy();
        managers.forEach(entry -> ((ObjectNode) entry).put("apiVersion", id.apiVersion()));
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .put("resourceVersion", Json.text(live, "/metadata/resourceVersion"))
                .set("managedFields", managers);
        return patch;
    }
}
