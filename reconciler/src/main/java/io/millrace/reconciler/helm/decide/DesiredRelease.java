package io.millrace.reconciler.helm.decide;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.CommonMetadata;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmSpec;
import io.millrace.platform.resource.HelmStatus;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlWriter;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The release that a HelmRelease asks for.
 *
 * @param ociDigest of the artifact that the chart came from; empty unless its revision has one
 * @param configDigest stands for the values, and gives away no secret
 */
public record DesiredRelease(
        HelmSpec spec,
        String chartName,
        String chartVersion,
        String ociDigest,
        ObjectNode values,
        String configDigest) {
    private static final Pattern VERSION =
            Pattern.compile("v?([0-9]+)(?:\\.([0-9]+))?(?:\\.([0-9]+))?(-[0-9A-Za-z.-]+)?(?:\\+[0-9A-Za-z.-]+)?");
    private static final Pattern REVISION = Pattern.compile("(?:(.*)@)?([a-z0-9]+:([0-9a-f]{12})[0-9a-f]*)");
    /** What Flux records for {@code postRenderers: []}. */
    static final String NO_POST_RENDERERS = goDigest(List.of());

    /** The order in which Go writes these fields. */
    private static final List<String> ORDER = List.of(
            "patches",
            "images",
            "patch",
            "target",
            "group",
            "version",
            "kind",
            "namespace",
            "name",
            "annotationSelector",
            "labelSelector",
            "newName",
            "newTag",
            "digest");

    /** As in Flux, a chart from a registry has the start of its digest in its version, so that a tag that moves is an upgrade. */
    public DesiredRelease from(String sourceKind, String revision, boolean tracksDigest) throws RunFailure {
        Matcher pinned = REVISION.matcher(revision);
        if (sourceKind.equals("HelmChart") || !pinned.matches()) {
            return this;
        }
        String tag = requireNonNullElse(pinned.group(1), "");
        Optional<String> tagged = plain(tag.replace('_', '+'));
        Optional<String> version = plain(chartVersion);
        if (version.isEmpty() || (tagged.isPresent() && !tagged.equals(version))) {
            throw new RunFailure(
                    "ChartMutateError",
                    version.isEmpty()
                            ? "invalid chart version " + chartVersion
                            : "artifact revision " + tag + " does not match chart version " + chartVersion,
                    Result.Retry.AT_INTERVAL);
        }
        return new DesiredRelease(
                spec,
                chartName,
                tracksDigest ? version.get() + "+" + pinned.group(3) : chartVersion,
                tagged.isPresent() ? pinned.group(2) : revision,
                values,
                configDigest);
    }

    /** The value of {@link Release#INPUTS}. It is on helm's command line, so it must give away no value. */
    public String inputs() {
        return Digests.of((HelmAction.on(spec.upgrade().preserveValues()) ? configDigest : "") + postRenderersDigest()
                        + " " + commonMetadataDigest())
                .substring(7, 47);
    }

    /** Whether a digest in status is of these values. Flux's has no key. */
    boolean hasValuesOf(@Nullable String digest) {
        return configDigest.equals(digest)
                || Digests.of(YamlWriter.write(values)).equals(digest);
    }

    /** How a revision differs from this, if it does. {@code status} is empty if it says nothing of how that revision was post-rendered. */
    public Optional<String> differenceFrom(Release release, Optional<HelmStatus> status) {
        if (!release.chartName().equals(chartName) || !release.chartVersion().equals(chartVersion)) {
            return Optional.of("its chart goes from " + release.chartName() + "@" + release.chartVersion() + " to "
                    + chartName + "@" + chartVersion);
        }
        // Helm holds every number as a double.
        boolean sameValues = values.equals(
                (a, b) -> a.equals(b) || (a.isNumber() && b.isNumber() && a.asDouble() == b.asDouble()) ? 0 : 1,
                release.values());
        boolean labelled = status.isPresent() && !release.inputs().isEmpty();
        boolean preserved = labelled && HelmAction.on(spec.upgrade().preserveValues());
        if (!sameValues && !preserved) {
            return Optional.of("its values differ");
        }
        boolean samePasses = labelled
                ? release.inputs().equals(inputs())
                : postRenderersDigest()
                                .equals(status.map(HelmStatus::observedPostRenderersDigest)
                                        .filter(digest -> !digest.equals(NO_POST_RENDERERS))
                                        .orElse(""))
                        && commonMetadataDigest()
                                .equals(status.map(HelmStatus::observedCommonMetadataDigest)
                                        .orElse(""));
        return samePasses
                ? Optional.empty()
                : Optional.of("its postRenderers, commonMetadata or preserved values differ");
    }

    String postRenderersDigest() {
        return postRenderersDigest(spec);
    }

    String commonMetadataDigest() {
        return commonMetadataDigest(spec);
    }

    /** These two are Flux's own, so that neither controller upgrades what the other has released. */
    static String postRenderersDigest(HelmSpec spec) {
        return spec.postRenderers().isEmpty() ? "" : goDigest(inGoOrder(Json.tree(spec.postRenderers())));
    }

    static String commonMetadataDigest(HelmSpec spec) {
        CommonMetadata common = spec.commonMetadata();
        if (common == null) {
            return "";
        }
        Map<String, Map<String, String>> parts = new TreeMap<>(
                Map.of("annotations", new TreeMap<>(common.annotations()), "labels", new TreeMap<>(common.labels())));
        parts.values().removeIf(Map::isEmpty);
        return goDigest(parts);
    }

    private static Object inGoOrder(JsonNode node) {
        if (!node.isObject()) {
            return node.isArray()
                    ? node.valueStream().map(DesiredRelease::inGoOrder).toList()
                    : node;
        }
        Map<String, Object> fields = new LinkedHashMap<>();
        node.propertyStream()
                .filter(field ->
                        !List.of("\"\"", "[]", "null").contains(field.getValue().toString()))
                .sorted(Comparator.comparingInt(field -> ORDER.indexOf(field.getKey())))
                .forEach(field -> fields.put(field.getKey(), inGoOrder(field.getValue())));
        return fields;
    }

    private static String goDigest(Object value) {
        return Digests.of(Json.write(value)
                        .replace("<", "\\u003c")
                        .replace(">", "\\u003e")
                        .replace("&", "\\u0026") + "\n");
    }

    private static Optional<String> plain(String version) {
        return Optional.of(VERSION.matcher(version))
                .filter(Matcher::matches)
                .map(parts -> parts.group(1) + "." + requireNonNullElse(parts.group(2), "0") + "."
                        + requireNonNullElse(parts.group(3), "0") + requireNonNullElse(parts.group(4), ""));
    }
}
