package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.events.Blocker;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.CommonMetadata;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.PruneRule;
import io.millrace.reconciler.decide.Decisions;
import io.millrace.reconciler.decide.Snapshot;
import io.millrace.reconciler.decide.Step;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Keeps the HelmChart that a HelmRelease describes, and holds the release back until its source has caught up with its spec. */
final class ChartKeeper {
    private static final String API_VERSION = Source.GROUP + "/v1";
    private static final Duration RETRY = Duration.ofSeconds(2);

    private final ObjectApi home;
    private final ResourceCache<HelmRelease> units;
    private final Clock clock;
    /** For each unit, its generation and that of its chart when this instance last applied that. */
    private final Map<SubjectKey, String> applied = new ConcurrentHashMap<>();

    ChartKeeper(ObjectApi home, ResourceCache<HelmRelease> units, Clock clock) {
        this.home = home;
        this.units = units;
        this.clock = clock;
    }

    Step review(HelmRelease unit, Snapshot snapshot, Step step) throws IOException, InterruptedException {
        if (step instanceof Step.Release && !unit.suspended()) {
            remove(unit);
        }
        if (unit.isMarkedForDeletion()
                || unit.suspended()
                || snapshot.objection().isPresent()
                || !(step instanceof Step.Run || step instanceof Step.Block || step instanceof Step.Wait)) {
            return step;
        }
        try {
            if (!keep(unit, snapshot.source())) {
                return new Step.Wait(Optional.of(clock.instant().plus(RETRY)));
            }
        } catch (ApiException e) {
            Step block = block(snapshot, unit.sourceKey() + " cannot be kept: " + Texts.describe(e));
            return block instanceof Step.Wait
                    ? new Step.Wait(Optional.of(clock.instant().plus(RETRY)))
                    : block;
        }
        // Otherwise a change of both the version and the values would first give the new values to the old chart.
        Source source = snapshot.source().filter(ChartKeeper::isBehind).orElse(null);
        Optional<String> failure = Optional.ofNullable(source)
                .flatMap(found -> found.condition(Conditions.READY))
                .filter(ready -> "False".equals(ready.getStatus()))
                .map(Condition::getMessage);
        if (source == null || (step instanceof Step.Wait && failure.isEmpty())) {
            return step;
        }
        String message = source.getKind() + " '" + source.key().namespace() + "/"
                + source.key().name() + "' is not ready: "
                + failure.orElse("latest generation of object has not been reconciled");
        return failure.isPresent() && lacksUpstream(source)
                ? Decisions.blockOnAbsent(
                        snapshot, notReady(snapshot, message), Conditions.SOURCE_NOT_FOUND, clock.instant())
                : block(snapshot, message);
    }

    private boolean lacksUpstream(Source source) throws ApiException, InterruptedException {
        for (SubjectKey key : source instanceof Polled polled ? polled.upstream() : List.<SubjectKey>of()) {
            if (home.get(ObjectId.of(API_VERSION, key.kind(), key.namespace(), key.name()))
                    .isEmpty()) {
                return true;
            }
        }
        return false;
    }

    void forget(Predicate<SubjectKey> which) {
        applied.keySet().removeIf(which);
    }

    /** False until the caches show all that it has written, which wakes the unit. */
    private boolean keep(HelmRelease unit, Optional<Source> cached) throws ApiException, InterruptedException {
        HelmParts.ChartTemplate template = unit.getSpec().chart();
        SubjectKey key = unit.sourceKey();
        String name = template == null ? "" : key.namespace() + "/" + key.name();
        if (!name.equals(requireNonNullElse(unit.state().helmChart(), ""))) {
            remove(unit);
            units.writeStatus(unit, new StatusEdit(unit, unit.generation(), clock.instant()).text("helmChart", name));
            return false;
        }
        if (template == null || isApplied(unit, cached)) {
            return true;
        }
        ObjectNode chart = chart(unit, template);
        Optional<JsonNode> live = home.get(ObjectId.of(chart));
        if (live.filter(found -> found.at("/metadata/labels").has(HelmRelease.GROUP + "/name")
                        && !PruneRule.carries(found, unit.ownerLabels()))
                .isPresent()) {
            throw new ApiException(409, "another HelmRelease has a HelmChart of that name");
        }
        JsonNode written = home.apply(chart, unit.fieldManager());
        applied.put(
                unit.key(),
                stamp(
                        unit,
                        Json.text(written, "/metadata/uid"),
                        written.at("/metadata/generation").asLong(0)));
        return isApplied(unit, cached);
    }

    private boolean isApplied(HelmRelease unit, Optional<Source> cached) {
        return cached.filter(
                        chart -> stamp(unit, chart.uid(), chart.generation()).equals(applied.get(unit.key())))
                .isPresent();
    }

    /** Deletes the HelmChart that status names, unless {@code chartRef} now does. */
    private void remove(HelmRelease unit) throws ApiException, InterruptedException {
        String[] name = requireNonNullElse(unit.state().helmChart(), "").split("/", -1);
        if (name.length == 2
                && (unit.isMarkedForDeletion()
                        || !unit.sourceKey().equals(new SubjectKey("HelmChart", name[0], name[1])))) {
            Optional<JsonNode> live = home.get(ObjectId.of(API_VERSION, "HelmChart", name[0], name[1]))
                    .filter(found -> PruneRule.carries(found, unit.ownerLabels()));
            if (live.isPresent()) {
                home.delete(live.get());
            }
        }
    }

    private static ObjectNode chart(HelmRelease unit, HelmParts.ChartTemplate template) {
        ObjectNode chart = Json.object().put("apiVersion", API_VERSION).put("kind", "HelmChart");
        ObjectNode metadata = chart.putObject("metadata")
                .put("namespace", unit.sourceKey().namespace())
                .put("name", unit.sourceKey().name());
        CommonMetadata given = template.metadata();
        if (given != null) {
            given.labels().forEach(metadata.withObjectProperty("labels")::put);
            given.annotations().forEach(metadata.withObjectProperty("annotations")::put);
        }
        unit.ownerLabels().forEach(metadata.withObjectProperty("labels")::put);
        ObjectNode spec = ((ObjectNode) Json.tree(template.spec()))
                .put(
                        "interval",
                        requireNonNullElse(
                                template.spec().interval(), unit.getSpec().interval()));
        spec.withObjectProperty("sourceRef").retain("kind", "name");
        Optional.ofNullable(spec.remove("valuesFile"))
                .ifPresent(file -> spec.withArrayProperty("valuesFiles").insert(0, file));
        return chart.set("spec", spec);
    }

    private static boolean isBehind(Source source) {
        return source instanceof Polled
                && !source.suspended()
                && (source.artifact().isEmpty()
                        || source.condition(Conditions.STALLED).isPresent()
                        || Json.tree(source.getStatus())
                                        .path("observedGeneration")
                                        .asLong(0)
                                != source.generation());
    }

    private static Step block(Snapshot snapshot, String message) {
        return Decisions.block(snapshot, notReady(snapshot, message));
    }

    private static Step.Block notReady(Snapshot snapshot, String message) {
        return new Step.Block(
                Blocker.SOURCE,
                "SourceNotReady",
                Texts.message(message),
                List.of(snapshot.unit().sourceKey()));
    }

    private static String stamp(HelmRelease unit, String chartUid, long chartGeneration) {
        return unit.uid() + " " + unit.generation() + " " + chartUid + " " + chartGeneration;
    }
}
