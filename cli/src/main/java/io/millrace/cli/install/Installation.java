package io.millrace.cli.install;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import io.millrace.cli.flux.CarriedFlags;
import io.millrace.cli.flux.FluxSetup;
import io.millrace.cli.flux.Repository;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One installation of Flux in a repository, which may hold one for each cluster.
 *
 * @param file the one that it starts from
 */
record Installation(String file, FluxSetup setup) {
    /** The setup of one cluster, whose folder or whole repository this is. It refuses where a fence could be missed. */
    static FluxSetup onlyOneIn(Path folder) throws IOException, InterruptedException {
        if (!Files.isDirectory(folder)) {
            throw new Refusal(folder + " is not a folder");
        }
        Path start = folder.toRealPath();
        Path root = Stream.iterate(start, above -> above != null, Path::getParent)
                .filter(above -> Files.exists(above.resolve(".git")))
                .findFirst()
                .orElse(start);
        String scope = root.equals(start) ? "" : root.relativize(start) + "/";
        try (Fleet fleet = new Fleet(Repository.read(root), scope, List.of())) {
            List<Installation> all = allIn(fleet);
            Optional<String> doubt = Stream.concat(
                            fleet.repository.unread().stream().filter(why -> why.startsWith(scope)),
                            all.stream().flatMap(each -> each.setup().doubts().stream()))
                    .findFirst();
            if (doubt.isPresent() || all.isEmpty()) {
                throw new Refusal("cannot tell Flux's flags: " + doubt.orElse(folder + " holds no installation of Flux")
                        + ". Install against the cluster with no --flux-flags, or give the settings with --env");
            }
            if (all.stream().map(Installation::variables).distinct().count() > 1) {
                throw new Refusal("Flux's flags differ between "
                        + all.stream().map(Installation::file).collect(joining(", "))
                        + ". Give --flux-flags the folder of one cluster");
            }
            FluxSetup setup = all.get(0).setup();
            List<String> unbuilt = fleet.trees.stream()
                    .flatMap(tree -> tree.outcomes.stream())
                    .filter(outcome -> outcome.verdict() != UnitTree.Verdict.BUILT)
                    .map(outcome -> ObjectId.of(outcome.unit()).toString())
                    .distinct()
                    .toList();
            if (!unbuilt.isEmpty()) {
                setup.warnings()
                        .add("any flag that these give to Flux is not carried over, since they could not be built: "
                                + Texts.cap(String.join(", ", unbuilt), 1000));
            }
            return setup;
        }
    }

    /** A build tells the flags where it can. Files that no build has told of are read as they stand. */
    static List<Installation> allIn(Fleet fleet) throws IOException, InterruptedException {
        List<Installation> all = new ArrayList<>();
        Set<String> told = new HashSet<>();
        for (UnitTree tree : fleet.trees) {
            FluxSetup setup = tree.setup();
            told.addAll(tree.readForOthers);
            if (!setup.isEmpty()) {
                all.add(new Installation(tree.root.file(), setup));
                told.addAll(tree.read);
                told.add(tree.root.file());
            }
        }
        int built = all.size();
        for (Overlay overlay : Overlay.outermost(fleet.repository, untold(fleet, told))) {
            FluxSetup setup = FluxSetup.ofFiles(fleet.repository.root(), overlay.documents());
            if (!setup.isEmpty()) {
                UnitTree tree = fleet.build(overlay.top());
                UnitTree.Outcome outcome = tree.outcomes.get(0);
                if (outcome.verdict() == UnitTree.Verdict.FAILED) {
                    setup.doubts().add(outcome.text());
                }
                all.add(new Installation(overlay.top().file(), tree.setup().isEmpty() ? setup : tree.setup()));
                overlay.documents().forEach(document -> told.add(document.file()));
                told.addAll(tree.read);
            }
        }
        untold(fleet, told).stream()
                .collect(Collectors.groupingBy(Repository.Document::folder, TreeMap::new, Collectors.toList()))
                .forEach((folder, documents) -> all.add(new Installation("./" + folder, FluxSetup.of(documents))));
        all.removeIf(each -> each.setup().isEmpty());
        all.stream().skip(built).forEach(each -> each.doubtPatchesOf(fleet));
        return all;
    }

    /** The one that a file most likely belongs to: that with the most folders in common. */
    static Optional<Installation> nearest(List<Installation> all, String file) {
        return all.stream()
                .max(Comparator.comparingInt(each -> each.file().equals(file)
                        ? Integer.MAX_VALUE
                        : Strings.commonPrefix(each.file().replaceFirst("^\\./", ""), file)
                                .lastIndexOf('/')));
    }

    /** A unit that was not built may patch these files. */
    private void doubtPatchesOf(Fleet fleet) {
        fleet.trees.stream()
                .flatMap(tree -> tree.outcomes.stream())
                .filter(outcome -> outcome.verdict() != UnitTree.Verdict.BUILT
                        && Stream.of("patches", "components")
                                .anyMatch(outcome.unit().path("spec")::has))
                .filter(outcome -> Overlay.nameOf("/" + file)
                        .concat("/")
                        .startsWith(Overlay.nameOf("/" + Json.text(outcome.unit(), "/spec/path"))
                                .replaceFirst("/?$", "/")))
                .forEach(outcome -> setup.doubts().add(outcome.text()));
    }

    private static List<Repository.Document> untold(Fleet fleet, Set<String> told) {
        return fleet.documents().stream()
                .filter(document -> !told.contains(document.file()))
                .toList();
    }

    private List<Map<String, String>> variables() {
        return InstallManifests.SERVICES.stream()
                .map(new CarriedFlags(setup)::of)
                .toList();
    }
}
