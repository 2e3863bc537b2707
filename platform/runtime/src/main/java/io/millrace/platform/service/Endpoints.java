package io.millrace.platform.service;

import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.util.List;
import java.util.function.Supplier;

/** Serves {@code /healthz}, {@code /readyz} and {@code /metrics}. */
final class Endpoints implements Handler<HttpServerRequest> {
    private final Supplier<List<String>> problems;
    private final PrometheusMeterRegistry meters;

    Endpoints(Supplier<List<String>> problems, PrometheusMeterRegistry meters) {
        this.problems = problems;
        this.meters = meters;
    }

    @Override
    public void handle(HttpServerRequest request) {
        HttpServerResponse response = request.response()
                .putHeader("Content-Type", "text/plain; charset=utf-8")
                .putHeader("X-Content-Type-Options", "nosniff");
        switch (String.valueOf(request.path())) {
            case "/healthz" -> response.end("ok\n");
            case "/readyz" -> {
                List<String> found = problems.get();
                response.setStatusCode(found.isEmpty() ? 200 : 503)
                        .end(found.isEmpty() ? "ok\n" : "not ready: " + String.join("; ", found) + "\n");
            }
            case "/metrics" ->
                response.putHeader("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
                        .end(meters.scrape());
            default -> response.setStatusCode(404).end("not found\n");
        }
    }
}
