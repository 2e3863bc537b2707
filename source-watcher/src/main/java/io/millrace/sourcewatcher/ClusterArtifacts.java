package io.millrace.sourcewatcher;

import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.ExternalArtifact;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.FetchResult;
import io.millrace.sourcewatcher.decide.SourceStatusUpdate;
import io.millrace.sourcewatcher.generator.ExternalArtifacts;
import io.millrace.sourcewatcher.store.ArtifactStore;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/** Writes generated ExternalArtifacts as Flux does, and tells of each as of any source. */
final class ClusterArtifacts implements ExternalArtifacts {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterArtifacts.class);

    private final ResourceCache<ExternalArtifact> cache;
    private final Function<String, List<ExternalArtifact>> byGenerator;
    private final ObjectApi home;
    private final SourceEvents events;
    private final ArtifactStore store;
    private final Clock clock;

    /** What this instance last applied to each, so that an artifact which stays the same costs no request. */
    private final Map<String, String> applied = new ConcurrentHashMap<>();

    ClusterArtifacts(
            ResourceCache<ExternalArtifact> cache,
            ObjectApi home,
            SourceEvents events,
            ArtifactStore store,
            Clock clock) {
        this.cache = cache;
        this.home = home;
        this.events = events;
        this.store = store;
        this.clock = clock;
        this.byGenerator = cache.index(
                "generator",
                resource -> resource.generator().map(SubjectKey::toString).orElse(""));
        cache.onChange(this::tidy);
    }

    @Override
    public Optional<ExternalArtifact> get(String namespace, String name) {
        return cache.get(namespace, name);
    }

    @Override
    public List<ExternalArtifact> madeBy(SubjectKey generator) {
        return byGenerator.apply(generator.toString());
    }

    @Override
    public ExternalArtifact apply(ArtifactGenerator generator, String name, Map<String, String> captures)
            throws IOException, InterruptedException {
        String namespace = generator.key().namespace();
        ObjectNode object =
                Json.object().put("apiVersion", Source.GROUP + "/v1").put("kind", "ExternalArtifact");
        ObjectNode metadata =
                object.putObject("metadata").put("namespace", namespace).put("name", name);
        ObjectNode labels = metadata.putObject("labels");
        Optional.ofNullable(generator.getSpec().commonMetadata()).ifPresent(common -> {
            common.labels().forEach(labels::put);
            common.annotations().forEach(metadata.withObjectProperty("annotations")::put);
        });
        captures.forEach(labels::put);
        labels.put("app.kubernetes.io/managed-by", generator.statusManager())
                .put(ArtifactGenerator.GROUP + "/generator", generator.uid());
        object.withObject("/spec/sourceRef")
                .put("apiVersion", generator.getApiVersion())
                .put("kind", generator.getKind())
                .put("name", generator.key().name())
                .put("namespace", namespace);
        Optional<ExternalArtifact> known = get(namespace, name)
                .filter(found ->
                        found.generator().isPresent() && object.toString().equals(applied.get(found.uid())));
        if (known.isPresent()) {
            return known.get();
        }
        ExternalArtifact written =
                Json.parse(home.apply(object, generator.statusManager()).toString(), ExternalArtifact.class);
        applied.put(written.uid(), object.toString());
        return written;
    }

    @Override
    public void announce(ExternalArtifact resource, FetchResult.Stored stored, Optional<String> causedBy)
            throws IOException, InterruptedException {
        ExternalArtifact known = events.publishPending(cache, resource, List.of(), clock.instant());
        SourceStatusUpdate update = events.statusUpdate(known, clock.instant())
                .against(new SourceStatusUpdate.Background(
                        Optional.empty(), Optional.empty(), causedBy, Optional.empty()));
        StatusEdit edit = update.edit(stored, Optional.empty());
        // This kind's status keeps none of the edit's other fields.
        if (edit.patch().has("artifact") || edit.patch().has("conditions")) {
            known = events.publishPending(cache, cache.writeStatus(known, edit), update.events(), clock.instant());
        }
        store.collect(known.key(), known.artifact(), clock.instant());
    }

    @Override
    public void delete(ExternalArtifact resource) throws IOException, InterruptedException {
        Optional<ExternalArtifact> live =
                cache.refresh(resource).filter(found -> found.generator().equals(resource.generator()));
        if (live.isPresent()) {
            events.publish(
                    live.get(),
                    List.of(events.statusUpdate(live.get(), clock.instant()).removal()));
            home.delete(Json.tree(live.get()));
        }
    }

    private void tidy(ExternalArtifact resource) {
        try {
            if (cache.get(resource.key()).isEmpty()) {
                applied.remove(resource.uid());
                store.remove(resource.key());
            }
        } catch (IOException e) {
            LOG.warn("Cannot remove the files of {}: {}", resource.key(), Texts.describe(e));
        }
    }
}
