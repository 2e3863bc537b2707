package io.millrace.reconciler.decide;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.schemas.SubjectKey;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Which units render which, and so which sources can change a unit. */
public record Lineage(Peers peers) {
    /** A source at one revision. */
    public record Mark(String source, String revision) {
        static Mark of(Source source) {
            return new Mark(
                    source.key().toString(),
                    source.artifact().map(Artifact::revision).orElse(""));
        }
    }

    /** The units that an object's owner labels name. */
    public static List<SubjectKey> owners(Map<String, String> labels) {
        return Stream.of(Map.entry("Kustomization", Kustomization.GROUP), Map.entry("HelmRelease", HelmRelease.GROUP))
                .filter(kind -> labels.containsKey(kind.getValue() + "/name"))
                .map(kind -> new SubjectKey(
                        kind.getKey(),
                        labels.getOrDefault(kind.getValue() + "/namespace", ""),
                        labels.getOrDefault(kind.getValue() + "/name", "")))
                .toList();
    }

    public static SubjectKey keyOf(ObjectId unit) {
        return new SubjectKey(unit.kind(), unit.namespace(), unit.name());
    }

    static ObjectId idOf(Unit unit) {
        return ObjectId.of(
                unit.getApiVersion(),
                unit.getKind(),
                unit.key().namespace(),
                unit.key().name());
    }

    /** The unit, its parent, and so on. */
    List<Unit> line(Unit unit) {
        Map<SubjectKey, Unit> line = new LinkedHashMap<>();
        for (Unit at = unit; at != null && line.putIfAbsent(at.key(), at) == null; ) {
            at = owners(at.getMetadata().getLabels()).stream()
                    .flatMap(key -> peers.find(key).stream())
                    .findFirst()
                    .orElse(null);
        }
        return List.copyOf(line.values());
    }

    /** The unit's source, or the one that its chart is taken from. */
    Optional<Source> origin(Unit unit) {
        Optional<Source> source = peers.source(unit.sourceKey());
        return chart(unit).flatMap(chart -> peers.source(chart.sourceKey())).or(() -> source);
    }

    /** Where the origins of the unit and of those above it stand. */
    List<Mark> marks(Unit unit) {
        return line(unit).stream()
                .flatMap(each -> origin(each).stream())
                .map(Mark::of)
                .distinct()
                .toList();
    }

    /** The unit's chart, if that has yet to take up the revision of its own source. */
    Optional<HelmChart> laggingChart(Unit unit) {
        return chart(unit)
                .filter(chart -> !chart.suspended()
                        && peers.source(chart.sourceKey())
                                .flatMap(Source::artifact)
                                .filter(artifact -> !artifact.revision()
                                        .equals(Optional.ofNullable(chart.getStatus())
                                                .map(HelmChart.Status::observedSourceArtifactRevision)
                                                .orElse("")))
                                .isPresent());
    }

    private Optional<HelmChart> chart(Unit unit) {
        return peers.source(unit.sourceKey())
                .filter(HelmChart.class::isInstance)
                .map(HelmChart.class::cast);
    }
}
