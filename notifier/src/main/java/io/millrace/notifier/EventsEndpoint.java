package io.millrace.notifier;

import static io.millrace.platform.service.Uploads.reply;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.notifier.decide.PostedEvent;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.http.Http;
import io.millrace.platform.log.Publisher;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Uploads;
import io.millrace.platform.text.Texts;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/** Takes the events of Flux's other controllers, and answers once Kafka holds one. */
final class EventsEndpoint implements Handler<HttpServerRequest>, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EventsEndpoint.class);

    private final Cache<String, Boolean> recent = CacheBuilder.newBuilder()
            .expireAfterWrite(Duration.ofMinutes(5))
            .maximumSize(50_000)
            .build();
    private final Uploads uploads;
    private final Publisher publisher;
    private final ObjectReader home;
    private final InstantSource clock;

    EventsEndpoint(Vertx vertx, Publisher publisher, ObjectReader home, InstantSource clock) {
        this.uploads = new Uploads(vertx, "events");
        this.publisher = publisher;
        this.home = home;
        this.clock = clock;
    }

    @Override
    public void handle(HttpServerRequest request) {
        uploads.read(request, body -> take(request, body));
    }

    private void take(HttpServerRequest request, byte[] body) {
        PostedEvent posted;
        try {
            posted = PostedEvent.of(Http.json(body, "the body"), clock.instant());
        } catch (IOException e) {
            reply(request, 400, Texts.describe(e));
            return;
        }
        if (recent.getIfPresent(posted.repeatKey()) != null) {
            reply(request, 429, "it repeats an event of the last five minutes");
            return;
        }
        try {
            publisher.publish(posted.toEvent(publisher.cluster(), labelsOf(posted.about())));
            recent.put(posted.repeatKey(), true);
            reply(request, 202, "accepted");
        } catch (IOException | InterruptedException | RuntimeException e) {
            LOG.warn("Cannot take an event of {}: {}", posted.about(), Texts.describe(e));
            reply(request, 503, "it could not be stored; try again");
        }
    }

    /** An Alert may select by labels, and the event has none. */
    private Map<String, String> labelsOf(ObjectId id) throws InterruptedException {
        try {
            return (id.group().matches("[a-z.]+\\.fluxcd\\.io|fluxcd\\.controlplane\\.io")
                            ? home.get(id)
                            : Optional.<JsonNode>empty())
                    .stream()
                            .flatMap(live -> live.at("/metadata/labels").propertyStream())
                            .collect(Collectors.toMap(
                                    Map.Entry::getKey, label -> label.getValue().asString("")));
        } catch (ApiException e) {
            LOG.warn(
                    "Cannot read the labels of {}, so no Alert with matchLabels hears of it: {}",
                    id,
                    Texts.describe(e));
            return Map.of();
        }
    }

    @Override
    public void close() {
        uploads.close();
    }
}
