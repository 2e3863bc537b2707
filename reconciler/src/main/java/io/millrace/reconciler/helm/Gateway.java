package io.millrace.reconciler.helm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.text.Texts;
import io.vertx.core.Context;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/**
 * Lets a program reach a cluster as one identity, through a loopback port. The program holds no credential, and can do
 * nothing more once the gateway is closed or this process has died.
 */
public final class Gateway implements AutoCloseable {
    private static final String NOT_FOUND =
            "{\"kind\":\"Status\",\"apiVersion\":\"v1\",\"status\":\"Failure\",\"reason\":\"NotFound\",\"code\":404}";

    /** Gives the path and query that a request is sent to; empty to answer that there is no such object. */
    public interface Route {
        Optional<String> of(String method, String uri, byte[] body);
    }

    /** Asked before each write, on a thread that may block. */
    public interface Guard {
        /** Throws to refuse the write, and returns false to answer that there is no such object. */
        boolean admits(String method, String path) throws IOException, InterruptedException;
    }

    private final ObjectApi api;
    private final Guard guard;
    private final Route route;
    /** Other users of the machine can reach the port, and Kubernetes clients send no token without TLS. */
    private final String secret = "/" + UUID.randomUUID();

    private final HttpServer server;
    private volatile boolean closed;
    private final AtomicInteger unansweredWrites = new AtomicInteger();
    private final DiscoveryCache discovery = new DiscoveryCache();

    public Gateway(Vertx vertx, ObjectApi api, Route route, Guard guard) throws IOException {
        this.guard = guard;
        this.api = api;
        this.route = route;
        this.server = vertx.createHttpServer(
                        new HttpServerOptions().setHttp2ClearTextEnabled(false).setMaxInitialLineLength(64 * 1024))
                .requestHandler(request -> accept(request, vertx.getOrCreateContext()));
        try {

            server.listen(0, "127.0.0.1")
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
        } catch (CompletionException e) {
            throw new IOException("cannot listen on a loopback port", e);
        }
    }

    public int port() {
        return server.actualPort();
    }

    /** Whoever knows it has the identity's rights. */
    public String url() {
        return "http://127.0.0.1:" + port() + secret;
    }

    /** Whether a write has gone out whose outcome is not known. */
    public boolean leavesDoubt() {
        return unansweredWrites.get() > 0;
    }

    /** A text with no trace of this gateway's address. */
    public String scrub(String text) {
        return text.replace(url(), "").replace(secret, "");
    }

    private void accept(HttpServerRequest request, Context context) {
        String uri = request.uri();
        if (closed
                || uri.length() < secret.length()
                || !MessageDigest.isEqual(
                        secret.getBytes(UTF_8),
                        uri.substring(0, secret.length()).getBytes(UTF_8))
                || !uri.startsWith("/", secret.length())) {
            request.response().setStatusCode(403).end();
            return;
        }
        request.body()
                .onSuccess(body -> route.of(request.method().name(), uri.substring(secret.length()), body.getBytes())
                        .ifPresentOrElse(
                                target -> admit(request, target, body.getBytes(), context), () -> notFound(request)));
    }

    private static DiscoveryCache.Question question(HttpServerRequest request, String target) {
        return new DiscoveryCache.Question(target, request.getHeader("Accept"));
    }

    private static void notFound(HttpServerRequest request) {
        request.response()
                .setStatusCode(404)
                .putHeader("Content-Type", "application/json")
                .end(NOT_FOUND);
    }

    private void admit(HttpServerRequest request, String target, byte[] body, Context context) {
        if (request.method().equals(HttpMethod.GET)) {
            discovery
                    .find(question(request, target))
                    .ifPresentOrElse(
                            known -> request.response()
                                    .putHeader("Content-Type", known.contentType())
                                    .end(known.body()),
                            () -> forward(request, target, body, context));
            return;
        }
        discovery.noteWrite();
        context.executeBlocking(() -> guard.admits(request.method().name(), target.split("\\?", 2)[0]))
                .onSuccess(admitted -> {
                    if (admitted) {
                        forward(request, target, body, context);
                    } else {
                        notFound(request);
                    }
                })
                .onFailure(error -> request.response().setStatusCode(503).end(Texts.describe(error)));
    }

    /** The answer is passed on as it comes, since a watch never ends. */
    @SuppressWarnings("FutureReturnValueIgnored") // Each outcome ends the response.
    private void forward(HttpServerRequest request, String target, byte[] body, Context context) {
        HttpServerResponse response = request.response().setChunked(true);
        int writes = request.method().equals(HttpMethod.GET) ? 0 : 1;
        unansweredWrites.addAndGet(writes);
        DiscoveryCache.Recording recording = discovery.record(question(request, target));
        api.relay(
                        request.method().name(),
                        target,
                        request.getHeader("Accept"),
                        request.getHeader("Content-Type"),
                        body,
                        (buffers, more) -> {
                            Buffer chunk = Buffer.buffer();
                            for (ByteBuffer buffer : buffers) {
                                byte[] bytes = new byte[buffer.remaining()];
                                buffer.get(bytes);
                                chunk.appendBytes(bytes);
                            }
                            recording.add(chunk);
                            context.runOnContext(unused -> response.write(chunk)
                                    .onSuccess(written -> more.consume())
                                    .onFailure(error -> more.cancel()));
                        })
                .whenComplete((answer, error) -> context.runOnContext(unused -> {
                    if (error == null) {
                        unansweredWrites.addAndGet(answer.code() < 500 ? -writes : 0);
                        begin(answer, response, recording, context);
                    } else {
                        response.setStatusCode(502).end("the API server did not answer: " + Texts.describe(error));
                    }
                }));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Each outcome ends the response.
    private static void begin(
            HttpResponse<AsyncBody> answer,
            HttpServerResponse response,
            DiscoveryCache.Recording recording,
            Context context) {
        if (response.closed()) {
            answer.body().cancel();
            return;
        }
        response.setStatusCode(answer.code())
                .closeHandler(unused -> answer.body().cancel());
        Stream.of("Content-Type", "Retry-After")
                .forEach(name -> answer.headers(name).forEach(value -> response.putHeader(name, value)));
        response.writeHead();
        answer.body()
                .done()
                .whenComplete((done, error) -> context.runOnContext(unused -> {
                    if (error == null) {
                        recording.end(answer.code(), answer.header("Content-Type"));
                        response.end();
                    } else {
                        response.reset();
                    }
                }));
        answer.body().consume();
    }

    @Override
    public void close() {
        closed = true;
        server.close();
    }
}
