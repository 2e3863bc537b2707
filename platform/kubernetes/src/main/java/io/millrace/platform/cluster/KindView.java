package io.millrace.platform.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** All objects of one kind in one namespace, or with none, in the cluster. */
public final class KindView {
    private static final String METADATA = "application/json;g=meta.k8s.io;v=v1;as=PartialObjectMetadataList";
    private static final int PAGE = 500;

    private final ObjectApi api;
    private final ObjectId kind;

    /** {@code kind} is of the core group. */
    public KindView(ObjectApi api, String kind, String namespace) {
        this.api = api;
        this.kind = ObjectId.of("v1", kind, namespace, "");
    }

    /** Each object that matches, whole. */
    public List<JsonNode> objects(String labelSelector) throws ApiException, InterruptedException {
        return list(labelSelector, Rest.JSON);
    }

    /** Each object that matches, with only its {@code metadata}. */
    public List<JsonNode> outlines(String labelSelector) throws ApiException, InterruptedException {
        return list(labelSelector, METADATA);
    }

    /** Tells the listener, which must not block, of each change from now until the result is run. It gets no id when changes may have been missed. */
    public Runnable watch(Consumer<Optional<ObjectId>> listener) throws InterruptedException {
        KindFeed feed = new KindFeed(api, kind, new KindFeed.Sink() {
            @Override
            public void changed(String namespace, String name, Sighting sighting) {
                listener.accept(Optional.of(ObjectId.of("v1", kind.kind(), namespace, name)));
            }

            @Override
            public void gap() {
                listener.accept(Optional.empty());
            }
        });
        try {
            feed.awaitStart();
        } catch (InterruptedException e) {
            feed.stop();
            throw e;
        }
        return feed::stop;
    }

    private List<JsonNode> list(String labelSelector, String accept) throws ApiException, InterruptedException {
        String path =
                api.collection(kind) + "?limit=" + PAGE + "&labelSelector=" + URLEncoder.encode(labelSelector, UTF_8);
        List<JsonNode> items = new ArrayList<>();
        String next = "";
        do {
            JsonNode page = api.rest().get(path + "&continue=" + URLEncoder.encode(next, UTF_8), accept);
            page.path("items").forEach(items::add);
            next = Json.text(page, "/metadata/continue");
        } while (!next.isEmpty());
        return items;
    }
}
