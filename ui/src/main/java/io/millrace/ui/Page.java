package io.millrace.ui;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.audit.PlainJson;
import io.millrace.platform.text.Texts;
import io.millrace.platform.text.Times;
import io.millrace.schemas.SubjectKey;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/** Serves the page and its data. It answers only to a loopback name, so that no other site can read it by rebinding its own. */
public final class Page implements Handler<HttpServerRequest> {
    private static final Pattern OWN_HOST = Pattern.compile("(?i)(127\\.0\\.0\\.1|localhost|\\[::1])(:[0-9]+)?");
    private static final Pattern ASSET = Pattern.compile("/[a-z]+\\.(html|css|js|svg)");
    private static final String TEXT = "text/plain; charset=utf-8";
    private static final Map<String, String> TYPES = Map.of(
            "html",
            "text/html; charset=utf-8",
            "css",
            "text/css",
            "js",
            "text/javascript; charset=utf-8",
            "svg",
            "image/svg+xml");

    private record Response(int status, String type, String body) {}

    private final Vertx vertx;
    private final Dashboards dashboards;

    public Page(Vertx vertx, Dashboards dashboards) {
        this.vertx = vertx;
        this.dashboards = dashboards;
    }

    @Override
    public void handle(HttpServerRequest request) {
        vertx.executeBlocking(() -> respond(request), false)
                .otherwise(error -> new Response(
                        error instanceof IllegalArgumentException ? 400 : 503, TEXT, Texts.describe(error)))
                .onSuccess(response -> request.response()
                        .setStatusCode(response.status())
                        .putHeader("Content-Type", response.type())
                        .putHeader(
                                "Content-Security-Policy",
                                "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'")
                        .putHeader("X-Content-Type-Options", "nosniff")
                        .putHeader("Cache-Control", "no-store")
                        .end(response.body()));
    }

    private Response respond(HttpServerRequest request) throws IOException {
        String path = String.valueOf(request.path());
        if (!OWN_HOST.matcher(String.valueOf(request.getHeader("Host"))).matches()) {
            return new Response(403, TEXT, "this page answers only as 127.0.0.1 or localhost");
        } else if (!request.method().equals(HttpMethod.GET) && !request.method().equals(HttpMethod.HEAD)) {
            return new Response(405, TEXT, "this page is read-only");
        } else if (path.equals("/api/board")) {
            return "cross-site".equals(request.getHeader("Sec-Fetch-Site"))
                    ? new Response(403, TEXT, "another site may not ask for this")
                    : dashboard(request);
        }
        Matcher asset = ASSET.matcher(path.equals("/") ? "/index.html" : path);
        try (InputStream in =
                asset.matches() ? Page.class.getResourceAsStream("/io/millrace/ui" + asset.group()) : null) {
            return in == null
                    ? new Response(404, TEXT, "not found")
                    : new Response(
                            200, requireNonNull(TYPES.get(asset.group(1))), new String(in.readAllBytes(), UTF_8));
        }
    }

    private Response dashboard(HttpServerRequest request) throws IOException {
        String version = Long.toString(dashboards.version());
        if (version.equals(request.getParam("seen"))) {
            return new Response(204, TEXT, "");
        }
        Instant now = Instant.now();
        Optional<Instant> at = Optional.ofNullable(request.getParam("at"))
                .map(text -> Times.parse(text, now)
                        .orElseThrow(() -> new IllegalArgumentException(
                                "That is not a time. Try 2h, 3d, 2026-01-06 or 2026-01-06T10:00:00Z."))
                        .truncatedTo(ChronoUnit.MILLIS))
                .filter(now.truncatedTo(ChronoUnit.MILLIS)::isAfter);
        Dashboards.View view = at.isPresent() ? dashboards.at(at.get()) : dashboards.live();
        ObjectNode body = ((ObjectNode) PlainJson.tree(view.dashboard().overview()))
                .put("version", version)
                .put("problem", view.problem())
                .put("at", at.map(PlainJson::time).orElse(null));
        body.set("omissions", PlainJson.tree(view.omissions()));
        String subject = request.getParam("subject");
        String revision = request.getParam("revision");
        if (subject != null) {
            body.set(
                    "page",
                    PlainJson.tree(
                            revision == null
                                    ? view.dashboard().subject(SubjectKey.parse(subject))
                                    : view.dashboard()
                                            .revision(subject, revision)
                                            .orElse(null)));
        }
        return new Response(200, "application/json", body.toString());
    }
}
