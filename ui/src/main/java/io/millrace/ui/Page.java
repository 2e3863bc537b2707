package io.millrace.ui;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.audit.PlainJson;
import io.millrace.audit.history.Board;
import io.millrace.audit.history.Timelines;
import io.millrace.platform.text.Json;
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
    private final Boards boards;

    public Page(Vertx vertx, Boards boards) {
        this.vertx = vertx;
        this.boards = boards;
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
                    : board(request);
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

    /** One who has seen this version is told only whether it is still current. */
    private Response board(HttpServerRequest request) throws IOException {
        String version = Long.toString(boards.version());
        Instant now = Instant.now();
        Optional<Instant> at = Optional.ofNullable(request.getParam("at"))
                .map(text -> Times.parseEnd(text, now)
                        .orElseThrow(
                                () -> new IllegalArgumentException("That is not a time. Try " + Times.EXAMPLES + "."))
                        .truncatedTo(ChronoUnit.MILLIS))
                .filter(now.truncatedTo(ChronoUnit.MILLIS)::isAfter);
        Optional<ObjectNode> board = version.equals(request.getParam("seen"))
                ? Optional.empty()
                : boards.read(
                        at.orElse(Instant.MAX),
                        (found, extent) -> describe(found, extent, request)
                                .put("version", version)
                                .put("at", at.map(PlainJson::time).orElse(null)));
        ObjectNode body =
                Json.object().put("problem", boards.problem().orElse(null)).put("archive", boards.isArchive());
        board.ifPresent(found -> body.set("board", found));
        return new Response(200, "application/json", body.toString());
    }

    private static ObjectNode describe(Board board, Timelines.Extent extent, HttpServerRequest request)
            throws IOException {
        ObjectNode json = ((ObjectNode) PlainJson.tree(board.overview())).setAll((ObjectNode) PlainJson.tree(extent));
        String subject = request.getParam("subject");
        String revision = request.getParam("revision");
        return subject == null
                ? json
                : json.set(
                        "page",
                        PlainJson.tree(
                                revision == null
                                        ? board.subject(SubjectKey.parse(subject))
                                        : board.revision(subject, revision).orElse(null)));
    }
}
