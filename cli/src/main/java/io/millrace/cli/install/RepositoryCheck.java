package io.millrace.cli.install;

import io.millrace.cli.flux.Repository;
import io.millrace.platform.resource.ObjectId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Checks the Flux resources in a folder, as the builds that reach them leave them. It fetches nothing. */
final class RepositoryCheck {
    private final CheckResults results;
    private final Compatibility compatibility;

    RepositoryCheck(CheckResults results, Compatibility compatibility) {
        this.results = results;
        this.compatibility = compatibility;
    }

    /** {@code isStrict} says whether an unset variable fails the units that a file leads to. */
    void run(Fleet fleet, Predicate<String> isStrict) {
        Repository repository = fleet.repository;
        List<UnitTree> trees = fleet.trees;
        repository.unread().forEach(why -> results.warn(why + "; it was not checked"));
        Set<String> built = trees.stream().flatMap(tree -> tree.read.stream()).collect(Collectors.toSet());
        repository.documents().stream()
                .filter(document -> !built.contains(document.file()) && !Fleet.isPatch(document.content()))
                .forEach(document -> compatibility.check(document.content(), document.file()));
        Map<String, UnitTree.Outcome> outcomes = new LinkedHashMap<>();
        for (UnitTree tree : trees) {
            tree.objects().forEach(found -> compatibility.check(found.object(), found.place()));
            boolean strict = isStrict.test(tree.root.file());
            tree.outcomes.stream()
                    .map(outcome -> strict ? outcome.strictly() : outcome)
                    .forEach(outcome -> {
                        report(outcome);
                        outcomes.merge(
                                Compatibility.identity(outcome.unit()),
                                outcome,
                                (one, other) -> one.verdict() == UnitTree.Verdict.BUILT ? other : one);
                    });
        }
        sumUp(outcomes.values(), repository.unread().size());
    }

    private void report(UnitTree.Outcome outcome) {
        switch (outcome.verdict()) {
            case BUILT -> {
                if (outcome.gap().isEmpty()) {
                    results.fine(outcome.text());
                } else {
                    results.warn(outcome.text() + ", but " + outcome.gap());
                }
            }
            case FAILED -> results.problem(outcome.text());
            case NOT_BUILT -> results.warn(outcome.text());
        }
    }

    private void sumUp(Collection<UnitTree.Outcome> outcomes, int unread) {
        compatibility.sumUp();
        for (String kind : List.of("Kustomization", "ResourceSet", "ArtifactGenerator")) {
            List<UnitTree.Outcome> ofKind = outcomes.stream()
                    .filter(outcome -> ObjectId.of(outcome.unit()).kind().equals(kind))
                    .toList();
            long built = ofKind.stream()
                    .filter(outcome -> outcome.verdict() == UnitTree.Verdict.BUILT)
                    .count();
            if (built > 0) {
                results.fine("built " + built + " of " + ofKind.size() + " " + kind);
            }
            results.gap(
                    Math.max(ofKind.size(), compatibility.count(kind))
                            - ofKind.stream()
                                    .filter(outcome -> outcome.verdict() != UnitTree.Verdict.NOT_BUILT)
                                    .count(),
                    kind + " with no build");
            results.gap(
                    ofKind.stream().filter(outcome -> !outcome.gap().isEmpty()).count(),
                    kind + " with inputs that this repository does not settle");
        }
        results.gap(
                outcomes.stream()
                        .filter(outcome -> outcome.unit().path("spec").has("decryption"))
                        .count(),
                "Kustomization's decryption, since no key is here");
        results.gap(compatibility.count("HelmRelease"), "HelmRelease beyond its fields, since no chart is fetched");
        results.gap(compatibility.count("Bundle"), "Bundle beyond its fields");
        results.gap(unread, "file that cannot be read");
    }
}
