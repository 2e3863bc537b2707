package io.millrace.platform.cluster;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Threads;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** A watch that follows the API server's stream, and takes it up again when it breaks. */
final class StreamingKindWatch implements KindWatch {
    private static final Logger LOG = LoggerFactory.getLogger(StreamingKindWatch.class);
    static final String AS_METADATA = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadata";
    private static final Duration WATCH_LENGTH = Duration.ofMinutes(5);
    private static final Duration MAX_BACKOFF = Duration.ofSeconds(30);

    private final RestObjectApi api;
    private final ObjectId kind;
    private final Listener sink;
    private final CountDownLatch tried = new CountDownLatch(1);
    private final Thread thread;
    private volatile boolean live;
    private String version = "";
    private int failures;

    StreamingKindWatch(RestObjectApi api, ObjectId kind, Listener sink) {
        this.api = api;
        this.kind = kind;
        this.sink = sink;
        this.thread = Threads.start("watch-" + kind.kind(), this::run);
    }

    @Override
    public void awaitStart() throws InterruptedException {
        tried.await(2, TimeUnit.SECONDS);
        tried.countDown();
    }

    @Override
    public boolean live() {
        return live;
    }

    @Override
    public void stop() {
        thread.interrupt();
    }

    private void run() {
        try {
            while (!api.rest().isClosed()) {
                try {
                    watch();
                } catch (ApiException | RuntimeException e) {
                    LOG.debug("The watch on {} is down: {}", kind.kind(), Texts.describe(e));
                    live = false;
                    failures++;
                    tried.countDown();
                }
                Thread.sleep(Durations.backoff(failures, MAX_BACKOFF).toMillis());
            }
            live = false;
            sink.gap();
        } catch (InterruptedException e) {
            live = false;
        }
    }

    private void watch() throws ApiException, InterruptedException {
        String collection = api.collection(kind);
        if (version.isEmpty()) {
            version = Json.text(
                    api.rest().get(collection + "?limit=1", AS_METADATA + "List"), "/metadata/resourceVersion");
            if (tried.getCount() == 0) {
                sink.gap();
            }
        }
        String path = collection + "?watch=true&allowWatchBookmarks=true&timeoutSeconds=" + WATCH_LENGTH.toSeconds()
                + "&resourceVersion=" + Rest.segment(version);
        try {
            api.rest().stream(
                    path,
                    AS_METADATA,
                    WATCH_LENGTH.plusSeconds(30),
                    () -> {
                        live = true;
                        tried.countDown();
                    },
                    this::hear);
            failures = 0;
        } catch (ApiException e) {
            // A broken connection goes on from where it was. Any answer may mean that this place is gone.
            version = e.status() == 0 ? version : "";
            throw e;
        }
    }

    private void hear(JsonNode event) throws ApiException {
        JsonNode object = event.path("object");
        String type = Json.text(event, "/type");
        if (type.equals("ERROR")) {
            throw new ApiException(object.path("code").asInt(500), Json.text(object, "/message"));
        }
        failures = 0;
        version = Json.text(object, "/metadata/resourceVersion");
        if (!type.equals("BOOKMARK")) {
            ObjectVersion sighting = ObjectVersion.of(object);
            sink.changed(
                    Json.text(object, "/metadata/namespace"),
                    Json.text(object, "/metadata/name"),
                    type.equals("DELETED") ? sighting.deleted() : sighting);
        }
    }
}
