package io.millrace.platform.cluster;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.millrace.platform.resource.ObjectId;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Reads and writes objects of any kind, as one identity. An id with no namespace stands for all namespaces in a list. */
public interface ObjectApi extends ObjectReader {
    /** The same cluster, as another user. */
    ObjectApi impersonating(String user) throws ApiException;

    /** The same cluster, with no impersonation. */
    ObjectApi connection();

    /** As {@link #list}, with no limit. */
    List<JsonNode> listAll(ObjectId kind, String labelSelector) throws ApiException, InterruptedException;

    /** As {@link #listAll}, with only each object's {@code metadata}. */
    List<JsonNode> listMetadata(ObjectId kind, String labelSelector) throws ApiException, InterruptedException;

    /** The Kubernetes Events about objects of this kind and name. */
    List<JsonNode> eventsAbout(ObjectId id) throws ApiException, InterruptedException;

    /** Starts to watch the metadata of a kind's objects. */
    KindWatch watch(ObjectId kind, KindWatch.Listener listener);

    /** Applies server-side, taking over fields that others hold, and returns the object as it then is. */
    JsonNode apply(JsonNode object, String fieldManager) throws ApiException, InterruptedException;

    /** Returns what {@link #apply} would, and changes nothing. */
    JsonNode dryRun(JsonNode object, String fieldManager) throws ApiException, InterruptedException;

    JsonNode create(JsonNode object, String fieldManager) throws ApiException, InterruptedException;

    /** Asks whether the object could be created, and changes nothing. The answer is 409 if only its name is in the way. */
    void dryRunCreate(JsonNode object) throws ApiException, InterruptedException;

    /** Sends a JSON merge patch. */
    JsonNode merge(ObjectId id, JsonNode patch, String fieldManager) throws ApiException, InterruptedException;

    /** Deletes the object only if it is still exactly {@code live}; otherwise the answer is 409. */
    void delete(JsonNode live) throws ApiException, InterruptedException;

    /** Deletes the object however it has changed, unless it is another of the same name. */
    void deleteAsItIs(JsonNode live) throws ApiException, InterruptedException;

    /** The object's path in the API. */
    String path(ObjectId id) throws ApiException, InterruptedException;

    /** Sends another client's request as this identity, with none of its headers but the media types. */
    CompletableFuture<HttpResponse<AsyncBody>> relay(
            String method,
            String uri,
            @Nullable String accept,
            @Nullable String contentType,
            byte[] body,
            AsyncBody.Consumer<List<ByteBuffer>> consumer);
}
