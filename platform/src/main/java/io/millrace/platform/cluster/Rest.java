package io.millrace.platform.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.net.URLEncoder;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** JSON requests to the API server. fabric8's typed models would drop nulls and empty lists. */
final class Rest {
    static final String JSON = "application/json";

    private static final long TIMEOUT_SECONDS = 30;

    private final HttpClient http;
    private final String base;

    Rest(KubernetesClient client) {
        this.http = client.getHttpClient();
        this.base = client.getMasterUrl().toString().replaceFirst("/$", "");
    }

    /** The object at a path; empty only when the server says that there is none. */
    Optional<JsonNode> find(String path) throws ApiException, InterruptedException {
        try {
            return Optional.of(Json.parse(send(request(path))));
        } catch (ApiException e) {
            if (e.status() == 404) {
                return Optional.empty();
            }
            throw e;
        }
    }

    String send(String method, String path, String contentType, JsonNode body)
            throws ApiException, InterruptedException {
        return send(request(path).method(method, contentType, Json.write(body)));
    }

    private HttpRequest.Builder request(String path) {
        return http.newHttpRequestBuilder()
                .uri(base + path)
                .header("Accept", JSON)
                .timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS);
    }

    private String send(HttpRequest.Builder request) throws ApiException, InterruptedException {
        CompletableFuture<HttpResponse<byte[]>> pending = http.sendAsync(request.build(), byte[].class);
        try {
            HttpResponse<byte[]> response = pending.get(2 * TIMEOUT_SECONDS, TimeUnit.SECONDS);
            String body = response.body() == null ? "" : new String(response.body(), UTF_8);
            if (!response.isSuccessful()) {
                throw new ApiException(response.code(), explain(response.code(), body));
            }
            return body;
        } catch (ExecutionException | TimeoutException e) {
            throw new ApiException(0, "the API server did not answer: " + Texts.describe(e));
        } finally {
            pending.cancel(true);
        }
    }

    private static String explain(int status, String body) {
        String message = "";
        try {
            message = Json.text(Json.parse(body), "/message");
        } catch (JacksonException e) {
            // A proxy's error page says no more than the status does.
        }
        return message.isEmpty() ? "the API server answered HTTP " + status : message;
    }

    /** Makes a name safe as one segment of a path. */
    static String segment(String name) throws ApiException {
        if (name.isEmpty() || name.equals(".") || name.equals("..") || name.contains("/") || name.contains("%")) {
            throw new ApiException(400, "\"" + name + "\" is not a valid name");
        }
        return URLEncoder.encode(name, UTF_8).replace("+", "%20");
    }
}
