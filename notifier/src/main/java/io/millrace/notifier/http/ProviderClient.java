package io.millrace.notifier.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.text.Durations;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.SocketAddress;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.security.GeneralSecurityException;
import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;

/** Makes HTTP requests. It connects to the very address that it has checked, and follows no redirect. */
public final class ProviderClient implements AutoCloseable {
    private static final int MAX_BODY_BYTES = 64 * 1024;
    private static final Pattern HEADER_NAME = Pattern.compile("[\\w!#$%&'*+.^`|~-]+");

    /** One request. */
    public record Request(String method, URI url, Map<String, String> headers, String body) {
        /** Leaves out what may be secret, which is all of it. */
        @Override
        public String toString() {
            return method;
        }
    }

    private final HttpClient http;
    private final Predicate<InetAddress> forbidden;
    private final Clock clock;

    public ProviderClient(Vertx vertx, int connections, Predicate<InetAddress> forbidden, Clock clock) {
        this.http = vertx.createHttpClient(
                new HttpClientOptions().setKeepAliveTimeout(4), new PoolOptions().setHttp1MaxSize(connections));
        this.forbidden = forbidden;
        this.clock = clock;
    }

    /** A URL with a host and one of these schemes, which are a regular expression; else empty. */
    public static Optional<URI> parse(String text, String schemes) {
        try {
            return Optional.of(new URI(text.strip()))
                    .filter(url -> url.getHost() != null
                            && url.getPort() <= 65_535
                            && String.valueOf(url.getScheme()).matches("(?i)" + schemes));
        } catch (URISyntaxException e) {
            return Optional.empty();
        }
    }

    public static boolean isHeader(String name, String value) {
        return HEADER_NAME.matcher(name).matches() && value.chars().allMatch(c -> c == '\t' || (c >= ' ' && c <= '~'));
    }

    public ProviderResponse send(Request request, ConnectionSettings route)
            throws DeliveryException, InterruptedException {
        if (!request.headers().entrySet().stream().allMatch(header -> isHeader(header.getKey(), header.getValue()))) {
            throw new DeliveryException("a value in its Secret is not valid in an HTTP header");
        }
        List<InetAddress> addresses = resolve(request.url().getHost());
        ProxyOptions proxy = route.proxy().orElse(null);
        Iterator<InetAddress> candidates = (proxy == null ? addresses : resolve(proxy.getHost())).iterator();
        if (!candidates.hasNext()) {
            throw new DeliveryException("no answer: the host's name does not resolve");
        }
        while (true) {
            RequestOptions options = options(request, route);
            InetAddress address = candidates.next();
            if (proxy == null) {
                options.setServer(SocketAddress.inetSocketAddress(new InetSocketAddress(address, options.getPort())));
            } else {
                options.setProxyOptions(new ProxyOptions(proxy).setHost(address.getHostAddress()));
            }
            try {
                return exchange(options, request.body(), route.timeout());
            } catch (TimeoutException e) {
                throw new DeliveryException("no answer within " + Durations.format(route.timeout()));
            } catch (ExecutionException e) {
                if (!(e.getCause() instanceof ConnectException && candidates.hasNext())) {
                    throw new DeliveryException("no answer: " + explain(e));
                }
            }
        }
    }

    /** A name that only a proxy can resolve has no address here. */
    private List<InetAddress> resolve(String host) throws DeliveryException {
        List<InetAddress> addresses;
        try {
            addresses = List.of(InetAddress.getAllByName(host));
        } catch (UnknownHostException e) {
            return List.of();
        }
        if (addresses.stream().anyMatch(forbidden)) {
            throw new DeliveryException(new DeliveryResult.Permanent(
                    "Forbidden", "its address is link-local or a metadata service's, which needs --allow-link-local"));
        }
        return addresses;
    }

    private static RequestOptions options(Request request, ConnectionSettings route) {
        URI url = URI.create(request.url().toASCIIString());
        boolean secure = url.getScheme().equalsIgnoreCase("https");
        RequestOptions options = new RequestOptions()
                .setMethod(HttpMethod.valueOf(request.method()))
                .setSsl(secure)
                .setHost(url.getHost())
                .setPort(url.getPort() >= 0 ? url.getPort() : secure ? 443 : 80)
                .setURI((url.getRawPath().isEmpty() ? "/" : url.getRawPath())
                        + (url.getRawQuery() == null ? "" : "?" + url.getRawQuery()))
                .setConnectTimeout(route.timeout().toMillis() + 1_000);
        request.headers().forEach(options::putHeader);
        return secure ? options.setSslOptions(route.tls()) : options;
    }

    private ProviderResponse exchange(RequestOptions options, String body, Duration timeout)
            throws ExecutionException, TimeoutException, InterruptedException {
        CompletableFuture<ProviderResponse> reply = new CompletableFuture<>();
        Future<HttpClientRequest> opened = http.request(options);
        opened.onFailure(reply::completeExceptionally).onSuccess(request -> {
            request.exceptionHandler(reply::completeExceptionally);
            if (!reply.isDone()) {
                request.response().onSuccess(response -> read(response, reply)).onFailure(reply::completeExceptionally);
                request.end(body);
            }
        });
        try {
            return reply.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } finally {
            // A request that was given up must not arrive after the next one.
            if (reply.cancel(false)) {
                opened.onSuccess(request -> request.connection().close());
            }
        }
    }

    private void read(HttpClientResponse response, CompletableFuture<ProviderResponse> reply) {
        Map<String, String> headers = new HashMap<>();
        response.headers().forEach(header -> headers.put(header.getKey().toLowerCase(Locale.ROOT), header.getValue()));
        Buffer body = Buffer.buffer();
        Runnable done = () -> reply.complete(
                new ProviderResponse(response.statusCode(), headers, body.toString(UTF_8), clock.instant()));
        response.exceptionHandler(reply::completeExceptionally)
                .endHandler(end -> done.run())
                .handler(chunk -> {
                    if (!reply.isDone() && body.appendBuffer(chunk).length() > MAX_BODY_BYTES) {
                        done.run();
                        response.request().connection().close();
                    }
                });
    }

    /** An exception's own message may hold the address. */
    private static String explain(Throwable error) {
        if (error instanceof ConnectException) {
            return "cannot connect";
        }
        if (error instanceof SSLException) {
            return "the TLS handshake failed; is the certificate trusted?";
        }
        if (error instanceof GeneralSecurityException
                || String.valueOf(error.getMessage()).contains("-----")) {
            return "its certificate Secret does not hold valid PEM";
        }
        return error.getCause() == null ? "the connection broke" : explain(error.getCause());
    }

    @Override
    public void close() {
        http.close();
    }
}
