package io.millrace.sourcewatcher.receiver;

import static io.millrace.platform.service.Uploads.reply;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Receiver;
import io.millrace.platform.resource.WatchScope;
import io.millrace.platform.service.Uploads;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.time.Clock;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes webhooks for every Receiver, whichever replica owns it. Its answers are Flux's, and tell a caller little. */
public final class WebhookServer implements Handler<HttpServerRequest>, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WebhookServer.class);

    private final Function<String, List<Receiver>> byPath;
    private final SourceLookup lookup;
    private final ReceiverTargets targets;
    private final Uploads uploads;
    private final WatchScope scope;
    private final Clock clock;
    private final Map<SubjectKey, TokenBucket> buckets = new ConcurrentHashMap<>();

    public WebhookServer(
            ResourceCache<Receiver> receivers,
            WatchScope scope,
            SourceLookup lookup,
            KubernetesClient client,
            Vertx vertx,
            Clock clock) {
        this.byPath = receivers.index("webhookPath", Receiver::webhookPath);
        this.lookup = lookup;
        this.targets = new ReceiverTargets(client, clock);
        this.uploads = new Uploads(vertx, "webhook");
        this.scope = scope;
        this.clock = clock;
        receivers.onChange(
                receiver -> buckets.keySet().removeIf(key -> receivers.get(key).isEmpty()));
    }

    @Override
    public void handle(HttpServerRequest request) {
        String path = String.valueOf(request.path());
        Receiver receiver = path.startsWith("/hook/")
                ? byPath.apply(path).stream()
                        .filter(scope::covers)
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
            uploads.read(
                    request,
                    body -> take(
                            request,
                            receiver,
                            new WebhookRequest(name -> requireNonNullElse(request.getHeader(name), ""), body)));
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

    @Override
    public void close() {
        uploads.close();
    }
}
