package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNull;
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
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.unit.decide.SourceState;
import io.millrace.schemas.SubjectKey;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Keeps the HelmChart that a HelmRelease describes, and holds the release back until its source has caught up with its spec. */
final class HelmCharts {
    private static final String API_VERSION = Source.GROUP + "/v1";
    private static final Duration RETRY = Duration.ofSeconds(2);

    private final ObjectApi home;
    private final ResourceCache<HelmRelease> units;
    private final Clock clock;
    /** For each unit, its generation and that of its chart when this instance last applied that. */
    private final Map<SubjectKey, String> applied = new ConcurrentHashMap<>();

    /** Each unit's last write, with its error if it had one. */
    private final Map<SubjectKey, Write> writes = new ConcurrentHashMap<>();

    /** It is made again at {@code retryAt} if the caches still do not show it. */
    private record Write(String of, Instant retryAt, Optional<String> error) {}

    HelmCharts(ObjectApi home, ResourceCache<HelmRelease> units, Clock clock) {
        this.home = home;
        this.units = units;
        this.clock = clock;
    }

    SourceState stateOf(HelmRelease unit, Optional<Source> cached) throws ApiException, InterruptedException {
        if (!isNamed(unit) || (unit.getSpec().chart() != null && !isApplied(unit, cached))) {
            Write last = writes.get(unit.key());
            if (last == null
                    || !last.of().equals(occasion(unit))
                    || !clock.instant().isBefore(last.retryAt())) {
                return new SourceState.Outdated();
            }
            return last.error()
                    .<SourceState>map(error -> new SourceState.Behind(
                            notReady(unit, unit.sourceKey() + " cannot be kept: " + error)
                                    .until(last.retryAt()),
                            true))
                    .orElse(new SourceState.Pending(last.retryAt()));
        }
        // Otherwise a change of both the version and the values would first give the new values to the old chart.
        Source source = cached.filter(HelmCharts::isBehind).orElse(null);
        if (source == null) {
            return SourceState.CURRENT;
        }
        Optional<String> failure = source.condition(Conditions.READY)
                .filter(ready -> "False".equals(ready.getStatus()))
                .map(Condition::getMessage);
        Ruling.Block block = notReady(
                unit,
                source.getKind() + " '" + source.key().namespace() + "/"
                        + source.key().name() + "' is not ready: "
                        + failure.orElse("latest generation of object has not been reconciled"));
        return new SourceState.Behind(
                failure.isPresent() && lacksUpstream(source) ? block.overdueAs(Conditions.SOURCE_NOT_FOUND) : block,
                failure.isPresent());
    }

    /** Status names a chart before it exists, so that no crash can orphan one. */
    void write(HelmRelease unit) throws InterruptedException {
        Optional<String> error = Optional.empty();
        try {
            if (isNamed(unit)) {
                apply(unit, requireNonNull(unit.getSpec().chart()));
            } else {
                remove(unit);
                units.writeStatus(
                        unit, new StatusEdit(unit, unit.generation(), clock.instant()).text("helmChart", nameOf(unit)));
            }
        } catch (ApiException e) {
            error = Optional.of(Texts.describe(e));
        }
        writes.put(unit.key(), new Write(occasion(unit), clock.instant().plus(RETRY), error));
    }

    private void apply(HelmRelease unit, HelmParts.ChartTemplate template) throws ApiException, InterruptedException {
        Optional<JsonNode> live = home.get(idOf(unit));
        ObjectNode chart = chart(unit, template, live);
        if (live.filter(found -> found.at("/metadata/labels").has(HelmRelease.GROUP + "/name")
                        && !OwnerLabels.areOn(found, unit.ownerLabels()))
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
    }

    /** Whether applying the unit's HelmChart would change its spec. */
    static boolean wouldChange(HelmRelease unit, ObjectApi home) throws ApiException, InterruptedException {
        HelmParts.ChartTemplate template = unit.getSpec().chart();
        if (template == null) {
            return false;
        }
        Optional<JsonNode> live = home.get(idOf(unit));
        return live.isEmpty()
                || !home.dryRun(chart(unit, template, live), unit.fieldManager())
                        .path("spec")
                        .equals(live.get().path("spec"));
    }

    private static ObjectId idOf(HelmRelease unit) {
        return ObjectId.of(
                API_VERSION,
                "HelmChart",
                unit.sourceKey().namespace(),
                unit.sourceKey().name());
    }

    private static String nameOf(HelmRelease unit) {
        return unit.getSpec().chart() == null
                ? ""
                : unit.sourceKey().namespace() + "/" + unit.sourceKey().name();
    }

    private static boolean isNamed(HelmRelease unit) {
        return nameOf(unit).equals(requireNonNullElse(unit.state().helmChart(), ""));
    }

    private static String occasion(HelmRelease unit) {
        return unit.uid() + " " + unit.generation() + " " + isNamed(unit);
    }

    private static Ruling.Block notReady(HelmRelease unit, String message) {
        return new Ruling.Block(Blocker.SOURCE, "SourceNotReady", Texts.message(message), List.of(unit.sourceKey()));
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
        writes.keySet().removeIf(which);
    }

    private boolean isApplied(HelmRelease unit, Optional<Source> cached) {
        return cached.filter(
                        chart -> stamp(unit, chart.uid(), chart.generation()).equals(applied.get(unit.key())))
                .isPresent();
    }

    /** Deletes the HelmChart that status names, unless {@code chartRef} now does. */
    void remove(HelmRelease unit) throws ApiException, InterruptedException {
        String[] name = requireNonNullElse(unit.state().helmChart(), "").split("/", -1);
        if (name.length == 2
                && (unit.isMarkedForDeletion()
                        || !unit.sourceKey().equals(new SubjectKey("HelmChart", name[0], name[1])))) {
            Optional<JsonNode> live = home.get(ObjectId.of(API_VERSION, "HelmChart", name[0], name[1]))
                    .filter(found -> OwnerLabels.areOn(found, unit.ownerLabels()));
            if (live.isPresent()) {
                home.delete(live.get());
            }
        }
    }

    /** It is spelt as Flux spells it, since a new generation is a new version of a chart that has values files. */
    private static ObjectNode chart(HelmRelease unit, HelmParts.ChartTemplate template, Optional<JsonNode> live) {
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
        String interval =
                requireNonNullElse(template.spec().interval(), unit.getSpec().interval());
        ObjectNode spec = ((ObjectNode) Json.tree(template.spec()))
                .put(
                        "interval",
                        live.map(found -> Json.text(found, "/spec/interval"))
                                .filter(spelt -> Durations.parse(spelt).equals(Durations.parse(interval)))
                                .or(() -> Durations.parse(interval).map(Durations::format))
                                .orElse(interval));
        // Go leaves these out.
        spec.remove(spec.propertyNames().stream()
                .filter(name -> List.of("false", "[]", "\"\"")
                                .contains(spec.get(name).toString())
                        && live.filter(found -> found.path("spec").path(name).equals(spec.get(name)))
                                .isEmpty())
                .toList());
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

    private static String stamp(HelmRelease unit, String chartUid, long chartGeneration) {
        return unit.uid() + " " + unit.generation() + " " + chartUid + " " + chartGeneration;
    }
}
