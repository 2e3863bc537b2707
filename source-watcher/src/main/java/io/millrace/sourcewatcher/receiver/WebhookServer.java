package io.millrace.sourcewatcher.receiver;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Receiver;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Threads;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import io.millrace.sourcewatcher.store.Limits;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.time.Clock;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes webhooks for every Receiver, whichever replica owns it. Its answers are Flux's, and tell a caller little. */
public final class WebhookServer implements Handler<HttpServerRequest>, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WebhookServer.class);
    private static final int MAX_BODY_BYTES = 3 << 20;
    private static final long BODY_MILLIS = 15_000;
    private static final int WORKERS = 8;
    /** The most that all bodies hold together, while they arrive or wait for a worker. */
    private static final int MAX_HELD_BYTES = 96 << 20;

    private final Function<String, List<Receiver>> byPath;
    private final SourceLookup lookup;
    private final ReceiverTargets targets;
    private final Vertx vertx;
    private final Clock clock;
    private final Map<SubjectKey, TokenBucket> buckets = new ConcurrentHashMap<>();
    private final Semaphore room = new Semaphore(MAX_HELD_BYTES);
    private final ExecutorService workers = new ThreadPoolExecutor(
            WORKERS, WORKERS, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(1_000), Threads.named("webhook"));

    public WebhookServer(
            ResourceCache<Receiver> receivers, SourceLookup lookup, KubernetesClient client, Vertx vertx, Clock clock) {
        this.byPath = receivers.index("webhookPath", Receiver::webhookPath);
        this.lookup = lookup;
        this.targets = new ReceiverTargets(client, clock);
        this.vertx = vertx;
        this.clock = clock;
        receivers.onChange(
                receiver -> buckets.keySet().removeIf(key -> receivers.get(key).isEmpty()));
    }

    @Override
    public void handle(HttpServerRequest request) {
        String path = String.valueOf(request.path());
        Receiver receiver = path.startsWith("/hook/")
                ? byPath.apply(path).stream()
                        .min(Comparator.comparing(found -> found.getMetadata().getCreationTimestamp()))
                        .orElse(null)
                : null;
        if (receiver == null) {
            reply(request, 404, "no Receiver has this path");
        } else if (!isReady(receiver)) {
            reply(request, 503, "the Receiver is suspended or not ready");
        } else if (!buckets.computeIfAbsent(receiver.key(), key -> new TokenBucket())
                .take(clock.instant())) {
            request.response().putHeader("Retry-After", "1");
            reply(request, 429, "too many calls");
        } else {
            new Upload(request, receiver).start();
        }
    }

    /** Reads one body. It runs on the request's event loop. */
    private final class Upload {
        private final HttpServerRequest request;
        private final Receiver receiver;
        private Buffer body = Buffer.buffer();
        private boolean over;

        Upload(HttpServerRequest request, Receiver receiver) {
            this.request = request;
            this.receiver = receiver;
        }

        void start() {
            long timer = vertx.setTimer(BODY_MILLIS, id -> abandon(408, "the body took too long"));
            if ("100-continue".equalsIgnoreCase(request.getHeader("Expect"))) {
                request.response().writeContinue();
            }
            request.handler(this::add).endHandler(end -> {
                vertx.cancelTimer(timer);
                finish();
            });
        }

        private void add(Buffer chunk) {
            if (over) {
                return;
            }
            if (body.length() + chunk.length() > MAX_BODY_BYTES) {
                abandon(413, Limits.exceeded("the body", MAX_BODY_BYTES));
            } else if (room.tryAcquire(chunk.length())) {
                body.appendBuffer(chunk);
            } else {
                abandon(503, "too many calls are waiting");
            }
        }

        private void finish() {
            if (over) {
                return;
            }
            WebhookRequest call =
                    new WebhookRequest(name -> requireNonNullElse(request.getHeader(name), ""), body.getBytes());
            try {
                workers.execute(() -> {
                    try {
                        take(request, receiver, call);
                    } finally {
                        room.release(call.body().length);
                    }
                });
                body = Buffer.buffer();
            } catch (RejectedExecutionException e) {
                abandon(503, "too many calls are waiting");
            }
        }

        private void abandon(int status, String message) {
            if (!over) {
                over = true;
                room.release(body.length());
                body = Buffer.buffer();
                reply(request, status, message);
            }
            if (status == 408) {
                request.connection().close();
            }
        }
    }

    private void take(HttpServerRequest request, Receiver receiver, WebhookRequest call) {
        try {
            // After a change of the token, the old path ends at once.
            Optional<String> token = ReceiverWorker.token(receiver, lookup)
                    .filter(found -> ReceiverWorker.path(receiver, found).equals(receiver.webhookPath()));
            Optional<String> refusal = token.isEmpty()
                    ? Optional.of("the token has changed or is gone")
                    : call.refusal(receiver.getSpec(), token.get());
            if (refusal.isPresent()) {
                LOG.warn("{} turned a call away: {}", receiver.key(), refusal.get());
                reply(request, 400, "the call is not valid for this Receiver");
                return;
            }
            List<String> errors = targets.ask(receiver, call);
            if (!errors.isEmpty()) {
                throw new IOException(String.join("; ", errors));
            }
            LOG.info("{} took a call", receiver.key());
            reply(request, 200, "ok");
        } catch (IOException | InterruptedException | RuntimeException e) {
            LOG.warn("{} could not ask all its resources: {}", receiver.key(), Texts.describe(e));
            reply(request, 500, "not all resources could be asked; see the source-watcher's log");
        }
    }

    private static boolean isReady(Receiver receiver) {
        return !receiver.suspended()
                && receiver.condition(Conditions.READY)
                        .filter(ready -> "True".equals(ready.getStatus())
                                && Long.valueOf(receiver.generation()).equals(ready.getObservedGeneration()))
                        .isPresent();
    }

    private static void reply(HttpServerRequest request, int status, String message) {
        request.response()
                .setStatusCode(status)
                .putHeader("Content-Type", "text/plain; charset=utf-8")
                .end(message + "\n");
    }

    @Override
    public void close() {
        workers.shutdownNow();
    }
}
