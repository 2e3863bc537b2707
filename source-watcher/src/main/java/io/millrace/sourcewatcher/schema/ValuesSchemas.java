package io.millrace.sourcewatcher.schema;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.http.AddressGuard;
import io.millrace.platform.http.Http;
import io.millrace.platform.http.LinkLocal;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import okhttp3.HttpUrl;
import okhttp3.Response;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Gives a chart's values schemas the documents that they refer to by URL, since helm can reach no network. */
public final class ValuesSchemas {
    private static final String FILE = "values.schema.json";
    private static final String CHART = "([^/]+/)?(charts/[^/]+/)*";
    private static final int MAX_CHART_BYTES = 100 << 20;
    private static final int MAX_DEPTH = 20;
    private static final int MAX_REDIRECTS = 5;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    /** A chart's author chooses these addresses. */
    private static final AddressGuard GUARD = new AddressGuard(LinkLocal::covers);

    private final FetchAttempt attempt;
    private final ParseLimit limit = new ParseLimit();
    private final Map<HttpUrl, JsonNode> fetched = new HashMap<>();
    private Optional<String> failure = Optional.empty();

    public ValuesSchemas(FetchAttempt attempt) {
        this.attempt = attempt;
    }

    /** Why a schema was left as it was. The chart can still be released without it. */
    public Optional<String> failure() {
        return failure;
    }

    /** Rewrites the schemas of a chart at the root of these files or one folder down, and says whether it has changed any. */
    public boolean embedIn(FileTree files) throws IOException {
        return embedIn(files, 0);
    }

    private boolean embedIn(FileTree files, int depth) throws IOException {
        boolean changed = false;
        for (String path : files.paths()) {
            if (failure.isEmpty()
                    && path.endsWith(FILE)
                    && path.matches(CHART + FILE)
                    && files.file(path + "/../Chart.yaml").isPresent()) {
                Optional<String> whole = bundled(files.file(path).orElseThrow(), path);
                if (whole.isPresent()) {
                    files.put(path, Blob.of(whole.get()));
                    changed = true;
                }
            } else if (depth < MAX_DEPTH
                    && path.endsWith(".tgz")
                    && path.matches(CHART + "charts/[^/_.][^/]*")
                    && files.file(path + "/../../Chart.yaml").isPresent()) {
                changed |= embedInPackage(files, path, depth);
            }
        }
        return changed;
    }

    /** A subchart whose schema changes becomes a folder. */
    private boolean embedInPackage(FileTree files, String path, int depth) throws IOException {
        FileTree inside;
        try {
            inside = attempt.unpack(files.file(path).orElseThrow(), MAX_CHART_BYTES);
        } catch (IOException e) {
            // helm says what is wrong with it.
            attempt.deadline().check();
            return false;
        }
        Optional<String> top = inside.paths().stream()
                .filter(name -> name.matches("[^/]+/Chart\\.yaml"))
                .findFirst();
        if (top.isEmpty() || !embedIn(inside, depth + 1)) {
            return false;
        }
        files.removeIf(path::equals);
        files.putAll(path + ".d", inside.folder(top.get() + "/..").orElseThrow());
        return true;
    }

    private Optional<String> bundled(Blob file, String path) throws IOException {
        JsonNode schema;
        try {
            schema = Http.json(file.bytes(path, SchemaBundle.MAX_BYTES), path);
        } catch (IOException e) {
            return Optional.empty();
        }
        try {
            return schema instanceof ObjectNode root ? SchemaBundle.of(root, this::fetch) : Optional.empty();
        } catch (IOException e) {
            attempt.deadline().check();
            failure = Optional.of(Texts.cap(
                    path + " refers to a schema that cannot be fetched: " + attempt.redacted(Texts.describe(e)), 1024));
            return Optional.empty();
        }
    }

    private JsonNode fetch(HttpUrl wanted) throws IOException {
        HttpUrl url = wanted;
        // A silent host must leave time to store the chart.
        Duration left = attempt.deadline().left().dividedBy(4);
        for (int redirects = 0; !fetched.containsKey(wanted); redirects++) {
            try (Response answer = GUARD.send(
                    attempt.anonymous(url)
                            .withIdleTimeout(Durations.max(Durations.min(PATIENCE, left), Duration.ofMillis(1))),
                    Http.request(url, ""))) {
                HttpUrl next = answer.isRedirect() && redirects < MAX_REDIRECTS
                        ? url.resolve(requireNonNullElse(answer.header("Location"), ""))
                        : null;
                if (next == null || (url.isHttps() && !next.isHttps())) {
                    fetched.put(wanted, Http.json(answer));
                } else {
                    url = next;
                }
            } catch (IOException e) {
                throw new IOException(wanted.toString(), e);
            }
        }
        JsonNode schema = requireNonNull(fetched.get(wanted));
        try {
            limit.addTree(schema);
        } catch (ParseLimit.Exceeded e) {
            throw new IOException(wanted.toString(), e);
        }
        return schema.deepCopy();
    }
}
