package io.millrace.reconciler.helm.decide;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmStatus.Snapshot;
import io.millrace.platform.resource.HelmStatus.TestHook;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One revision of a release, as Helm has stored it in {@code secret}. */
public record Release(JsonNode secret, ObjectNode body) {
    /** A label of the revision that stands for its values and its post-rendering. A rollback carries it along. */
    public static final String INPUTS = "millrace.io/inputs";

    public String name() {
        return Json.text(body, "/name");
    }

    public String namespace() {
        return Json.text(body, "/namespace");
    }

    public int version() {
        return body.path("version").asInt(0);
    }

    public String status() {
        return Json.text(body, "/info/status");
    }

    public String chartName() {
        return Json.text(body, "/chart/metadata/name");
    }

    public String chartVersion() {
        return Json.text(body, "/chart/metadata/version");
    }

    public JsonNode values() {
        return body.path("config").isObject() ? body.path("config") : Json.object();
    }

    public String manifest() {
        return Json.text(body, "/manifest");
    }

    public boolean installed() {
        return !status().equals("uninstalled");
    }

    public boolean pending() {
        return status().startsWith("pending-");
    }

    public boolean serverSide() {
        return Json.text(body, "/apply_method").equals("ssa");
    }

    String inputs() {
        return secret.at("/metadata/labels").path(INPUTS).asString("");
    }

    /** What a pending revision is described as once it has been marked as failed. */
    public String unlocked() {
        return "Release unlocked from stale '" + status() + "' state";
    }

    boolean isCutShortInstall() {
        return Json.text(body, "/info/description").endsWith("stale 'pending-install' state");
    }

    boolean isCutShortUninstall() {
        return Json.text(body, "/info/description").endsWith("stale 'uninstalling' state");
    }

    public Optional<Instant> firstDeployed() {
        return time(body, "/info/first_deployed").map(Instant::parse);
    }

    public Optional<Instant> deployed() {
        return time(body, "/info/last_deployed").map(Instant::parse);
    }

    /** When an uninstall began that has not ended. */
    public Optional<Instant> uninstallingSince() {
        return time(body, "/info/deleted").map(Instant::parse).filter(unused -> status().equals("uninstalling"));
    }

    /** The event of each hook, once for each. */
    public List<String> hookEvents() {
        return body.path("hooks")
                .valueStream()
                .flatMap(hook -> hook.path("events").valueStream())
                .map(event -> event.asString(""))
                .toList();
    }

    /** The tests that the filters let through, each with its last run. */
    public Map<String, TestHook> tests(List<HelmAction.Filter> filters) {
        Map<Boolean, List<String>> excluded = filters.stream()
                .collect(Collectors.partitioningBy(
                        filter -> HelmAction.on(filter.exclude()),
                        Collectors.mapping(HelmAction.Filter::name, Collectors.toList())));
        List<String> only = requireNonNull(excluded.get(false));
        Map<String, TestHook> tests = new TreeMap<>();
        for (JsonNode hook : body.path("hooks")) {
            String name = Json.text(hook, "/name");
            if (hook.path("events")
                            .valueStream()
                            .anyMatch(event -> event.asString("").equals("test"))
                    && !requireNonNull(excluded.get(true)).contains(name)
                    && (only.isEmpty() || only.contains(name))) {
                tests.put(
                        name,
                        new TestHook(
                                time(hook, "/last_run/started_at").orElse(null),
                                time(hook, "/last_run/completed_at").orElse(null),
                                Json.text(hook, "/last_run/phase")));
            }
        }
        return tests;
    }

    Snapshot snapshot(@Nullable String action, String configDigest, String ociDigest) {
        String deployed = time(body, "/info/last_deployed").orElse(Instant.EPOCH.toString());
        return new Snapshot(
                null,
                Digests.of(Json.text(secret, "/metadata/uid")),
                name(),
                namespace(),
                version(),
                status(),
                action,
                chartName(),
                chartVersion(),
                Json.text(body, "/chart/metadata/appVersion"),
                configDigest,
                time(body, "/info/first_deployed").orElse(deployed),
                deployed,
                time(body, "/info/deleted").orElse(null),
                null,
                ociDigest.isEmpty() ? null : ociDigest);
    }

    public String title() {
        return snapshot(null, "", "").title();
    }

    private static Optional<String> time(JsonNode node, String pointer) {
        try {
            return Optional.of(OffsetDateTime.parse(Json.text(node, pointer))
                            .toInstant()
                            .truncatedTo(ChronoUnit.SECONDS))
                    .filter(Instant.EPOCH::isBefore)
                    .map(Instant::toString);
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }
}
