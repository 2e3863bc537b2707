package io.millrace.notifier.deliver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Subject;
import io.millrace.notifier.decide.Notice;
import io.millrace.platform.resource.Provider;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.UnresolvedAddressException;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import javax.net.ssl.SSLException;
import tools.jackson.databind.node.ObjectNode;

/** Flux's {@code generic} Provider: the event as JSON in a POST. */
public final class GenericWebhook {
    /** Besides these and 5xx, a status says that the request itself is wrong. */
    private static final Set<Integer> WORTH_RETRYING = Set.of(408, 425, 429);

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String instance;

    /** {@code instance} names this process in the body. */
    public GenericWebhook(String instance) {
        this.instance = instance;
    }

    Answer post(Provider provider, Map<String, String> secret, Event event, Notice notice) throws InterruptedException {
        Optional<URI> address = address(secret.getOrDefault(
                "address", requireNonNullElse(provider.getSpec().address(), "")));
        if (address.isEmpty()) {
            return new Answer.Later("the Provider's address is missing, or is not an http or https URL");
        }
        HttpRequest request;
        try {
            request = request(address.get(), secret, event, notice);
        } catch (IllegalArgumentException | YamlException e) { // These exceptions quote a header, which may be secret.
            return new Answer.Later("the headers in the Provider's Secret are not a YAML map of valid HTTP headers");
        }
        CompletableFuture<HttpResponse<InputStream>> pending =
                http.sendAsync(request, HttpResponse.BodyHandlers.ofInputStream());
        try {
            HttpResponse<InputStream> response = pending.get(provider.timeout().toMillis(), TimeUnit.MILLISECONDS);
            response.body().close();
            int status = response.statusCode();
            if (status / 100 == 2) {
                return new Answer.Accepted("HTTP " + status);
            }
            return status >= 500 || WORTH_RETRYING.contains(status)
                    ? new Answer.Later("HTTP " + status)
                    : new Answer.Final("Refused", "HTTP " + status);
        } catch (TimeoutException e) {
            return new Answer.Later("no answer within " + Durations.format(provider.timeout()));
        } catch (ExecutionException | IOException e) {
            return new Answer.Later("no answer: " + explain(requireNonNullElse(e.getCause(), e)));
        } finally {
            pending.cancel(true);
        }
    }

    private static Optional<URI> address(String text) {
        try {
            return Optional.of(new URI(text.strip()))
                    .filter(url -> url.getHost() != null
                            && String.valueOf(url.getScheme()).matches("(?i)https?"));
        } catch (URISyntaxException e) {
            return Optional.empty();
        }
    }

    /** An exception's own message may hold the address. */
    private static String explain(Throwable error) {
        if (error instanceof ConnectException) {
            return error.getCause() instanceof ConnectException nested
                    ? explain(nested)
                    : error.getCause() instanceof UnresolvedAddressException
                            ? "the host's name does not resolve"
                            : "cannot connect";
        }
        return error instanceof SSLException
                ? "the TLS handshake failed; is the certificate trusted?"
                : "the connection broke";
    }

    private HttpRequest request(URI address, Map<String, String> secret, Event event, Notice notice)
            throws YamlException {
        HttpRequest.Builder request = HttpRequest.newBuilder(address)
                .POST(HttpRequest.BodyPublishers.ofString(body(event, notice).toString()))
                .header("Content-Type", "application/json")
                .header("Gotk-Component", controller(event))
                .header("Idempotency-Key", event.id().replaceAll("[^!-~]", "?"));
        if (address.getUserInfo() != null) {
            request.header(
                    "Authorization",
                    "Basic "
                            + Base64.getEncoder()
                                    .encodeToString(address.getUserInfo().getBytes(UTF_8)));
        }
        for (YamlDocument headers :
                YamlReader.read(secret.getOrDefault("headers", "").getBytes(UTF_8), "headers")) {
            if (!headers.content().isObject()) {
                throw new IllegalArgumentException("the headers are not a map");
            }
            headers.content()
                    .properties()
                    .forEach(header -> request.setHeader(
                            header.getKey(), Json.text(header.getValue(), "").strip()));
        }
        return request.build();
    }

    private ObjectNode body(Event event, Notice notice) {
        Subject subject = event.subject();
        ObjectNode body = Json.object();
        body.putObject("involvedObject")
                .put("kind", subject.getKind())
                .put("namespace", subject.getNamespace())
                .put("name", subject.getName())
                .put("uid", subject.getUid())
                .put("apiVersion", subject.getApiVersion());
        body.put("severity", notice.severity())
                .put("timestamp", event.time().truncatedTo(ChronoUnit.SECONDS).toString())
                .put("message", notice.message())
                .put("reason", notice.reason());
        if (!notice.metadata().isEmpty()) {
            body.set("metadata", Json.tree(notice.metadata()));
        }
        return body.put("reportingController", controller(event)).put("reportingInstance", instance);
    }

    /** The name of the Flux controller that would have sent this, which receivers filter on. */
    private static String controller(Event event) {
        return event.topic() == Topic.REVISIONS ? "source-controller" : "kustomize-controller";
    }
}
