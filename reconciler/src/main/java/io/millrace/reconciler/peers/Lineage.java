package io.millrace.reconciler.peers;

import io.millrace.platform.fields.Owners;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.ExternalArtifact;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.plan.Hold;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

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

    public static SubjectKey keyOf(ObjectId unit) {
        return new SubjectKey(unit.kind(), unit.namespace(), unit.name());
    }

    public static ObjectId idOf(Unit unit) {
        return ObjectId.of(
                unit.getApiVersion(),
                unit.getKind(),
                unit.key().namespace(),
                unit.key().name());
    }

    /** The unit, its parent, and so on. */
    public List<Unit> line(Unit unit) {
        Map<SubjectKey, Unit> line = new LinkedHashMap<>();
        for (Unit at = unit; at != null && line.putIfAbsent(at.key(), at) == null; ) {
            at = Owners.in(at.getMetadata().getLabels()).stream()
                    .flatMap(key -> peers.find(key).stream())
                    .findFirst()
                    .orElse(null);
        }
        return List.copyOf(line.values());
    }

    /** The unit that renders it. */
    public Optional<Unit> parent(Unit unit) {
        return line(unit).stream().skip(1).findFirst();
    }

    public static boolean lists(Unit parent, Unit child) {
        return parent.inventory().stream().map(Lineage::keyOf).anyMatch(child.key()::equals);
    }

    /** Whether its parent has applied a render that holds it, and is not about to prune it. */
    public boolean isWantedByItsParent(Unit unit) {
        return parent(unit)
                        .filter(parent -> !parent.isMarkedForDeletion()
                                && parent.ledger().run().phase().applied()
                                && lists(parent, unit))
                        .isPresent()
                && !isOnItsWayOut(unit);
    }

    /** The unit's source, or the one that its chart is taken from. */
    public Optional<Source> origin(Unit unit) {
        Optional<Source> source = peers.source(unit.sourceKey());
        return chart(unit).flatMap(chart -> peers.source(chart.sourceKey())).or(() -> source);
    }

    /** The unit's origin, and the sources that this is generated from. */
    public List<Source> origins(Unit unit) {
        return origin(unit).stream()
                .flatMap(source -> withUpstream(source.key()).stream())
                .flatMap(key -> peers.source(key).stream())
                .toList();
    }

    /** A generator that has yet to bring what its spec and its sources now say to the unit's artifact. */
    public Optional<ArtifactGenerator> awaitedGenerator(Unit unit) {
        for (SubjectKey key : withUpstream(unit.sourceKey())) {
            ArtifactGenerator generator = generatorOf(key).orElse(null);
            if (generator != null) {
                String sources = generator.digestOf(generator.upstream().stream()
                        .flatMap(other -> peers.source(other).flatMap(Source::artifact).stream())
                        .toList());
                Optional<String> seen =
                        peers.source(key).flatMap(Source::artifact).map(Artifact::digest);
                // The watch on artifacts may lag behind that on generators.
                if (!sources.equals(Optional.ofNullable(generator.getStatus())
                                .map(ArtifactGenerator.Status::observedSourcesDigest)
                                .orElse(""))
                        || generator.inventory().stream()
                                .anyMatch(made ->
                                        made.name().equals(key.name()) && !seen.equals(Optional.of(made.digest())))) {
                    return Optional.of(generator);
                }
            }
        }
        return Optional.empty();
    }

    private List<SubjectKey> withUpstream(SubjectKey source) {
        List<SubjectKey> found = new ArrayList<>(List.of(source));
        for (int at = 0; at < found.size(); at++) {
            generatorOf(found.get(at)).stream()
                    .flatMap(generator -> generator.upstream().stream())
                    .filter(key -> !found.contains(key))
                    .distinct()
                    .toList()
                    .forEach(found::add);
        }
        return found;
    }

    public Optional<ArtifactGenerator> generatorOf(SubjectKey source) {
        return source.kind().equals("ExternalArtifact")
                        && peers.source(source).orElse(null) instanceof ExternalArtifact made
                ? made.generator().flatMap(peers::source).map(ArtifactGenerator.class::cast)
                : Optional.empty();
    }

    /** Where the origins of the unit and of those above it stand. One that is gone has no revision, and still ties its units together. */
    public List<Mark> marks(Unit unit) {
        return line(unit).stream()
                .flatMap(each ->
                        withUpstream(chart(each).map(HelmChart::sourceKey).orElse(each.sourceKey())).stream())
                .map(key -> peers.source(key).map(Mark::of).orElse(new Mark(key.toString(), "")))
                .distinct()
                .toList();
    }

    /** The unit's chart, if that has yet to take up the revision of its own source. */
    public Optional<HelmChart> laggingChart(Unit unit) {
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

    /** Whether a release's spec names another chart or version than its HelmChart has been told. */
    public boolean asksForAnotherChart(HelmRelease unit) {
        HelmParts.ChartTemplate template = unit.getSpec().chart();
        return template != null
                && chart(unit)
                        .filter(chart -> !chartName(chart.getSpec()).equals(chartName(template.spec())))
                        .isPresent();
    }

    private static String chartName(Object spec) {
        JsonNode tree = Json.tree(spec);
        String version = Json.text(tree, "/version");
        return Json.text(tree, "/sourceRef/name") + "/" + Json.text(tree, "/chart") + "@"
                + (version.isEmpty() ? "*" : version);
    }

    /** Whether its parent would delete it, were the prune not held. */
    public boolean isOnItsWayOut(Unit unit) {
        return line(unit).stream()
                .skip(1)
                .limit(1)
                .anyMatch(parent -> Hold.listedBy(parent).contains(idOf(unit).toString()));
    }

    /** The folder of its origin that the unit's manifests or its chart are in. */
    public Optional<String> folder(Unit unit) {
        return unit instanceof Kustomization kustomization
                ? Optional.of(kustomization.path())
                : chart(unit)
                        .filter(chart -> !chart.sourceKey().kind().equals("HelmRepository"))
                        .map(chart -> chart.getSpec().chart());
    }

    /** Whether both read the same files, though one may have fetched them later. */
    public boolean shareFiles(Unit one, Unit other) {
        Source a = origin(one).orElse(null);
        Source b = origin(other).orElse(null);
        return a != null
                && b != null
                && (a.key().equals(b.key())
                        || (a instanceof GitRepository first
                                && b instanceof GitRepository second
                                && first.getSpec().url().equals(second.getSpec().url())
                                && Objects.equals(
                                        first.getSpec().ref(), second.getSpec().ref())));
    }

    private Optional<HelmChart> chart(Unit unit) {
        return peers.source(unit.sourceKey())
                .filter(HelmChart.class::isInstance)
                .map(HelmChart.class::cast);
    }

    /** The revision that a run would apply now; none if the source has no artifact. */
    public static List<UnitLedger.Revision> revisions(Unit unit, Optional<Source> source) {
        return source
                .flatMap(Source::artifact)
                .map(artifact ->
                        new UnitLedger.Revision(unit.sourceKey().toString(), artifact.revision(), artifact.digest()))
                .stream()
                .toList();
    }
}
