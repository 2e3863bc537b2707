package io.millrace.cli.planning;

import io.millrace.cli.flux.Repository;
import io.millrace.cli.install.LocalSources;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Closer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Walks the base and then the working tree, and compares them. */
record Planning(Recipes.Tools tools, Roots roots, List<String> namedSources, Closer closer) {
    /** One side's files, and its root if they hold that. */
    private record Start(Recipes recipes, Roots.Found root) {}

    /** {@code running} are the Kustomizations in the cluster, one of which may be the root. */
    Report between(Checkout old, Checkout tree, List<JsonNode> running) throws IOException, InterruptedException {
        List<Start> starts = roots.pool().map(List.of(old, tree), this::start);
        Start before = starts.get(0);
        Start after = starts.get(1);
        Optional<ObjectNode> declared = before.root()
                .unit()
                .or(() -> running.stream()
                        .filter(roots::isRoot)
                        .findFirst()
                        .map(found -> ((ObjectNode) found).without("status")))
                .or(after.root()::unit);
        if (declared.isEmpty()) {
            starts.forEach(start -> roots.refuseOtherFolder(start.root().objects()));
        }
        ObjectNode root = declared.orElseGet(roots::assumed);
        Side base = new Side(before.recipes(), roots.pool(), Optional.empty());
        // A new cluster has no folder in the base.
        if (Files.isDirectory(old.root().resolve(roots.path()))) {
            base.start(root, before.root().objects());
        }
        tools.placeholders().endBase();
        Side head = new Side(after.recipes(), roots.pool(), Optional.of(base));
        // A root that is given another path is no longer found by its folder.
        ObjectId id = ObjectId.of(root).atVersion("");
        ObjectNode next = after.root().objects().stream()
                .filter(object -> ObjectId.of(object).atVersion("").equals(id))
                .findFirst()
                .or(after.root()::unit)
                .orElse(root);
        head.start(next, after.root().objects());
        Report report = new SideComparison(base, head, roots.pool())
                .report(old.commit(), !old.revision().equals(tree.revision()));
        // A root that fails hides the sources below it, and is an error already.
        if (head.units().get(0).failure().isEmpty()) {
            NamedSources.check(
                    namedSources,
                    Stream.of(base, head).flatMap(side -> side.units().stream()).toList(),
                    declared.isEmpty());
        }
        return report.with(tree.submodulesChangedSince(old).stream()
                .map(path -> new Report.Finding(
                        Report.Kind.UNKNOWN,
                        head.units().get(0).placement,
                        "the submodule " + path + " changes, and its files are not read"))
                .toList());
    }

    private Start start(Checkout checkout) throws IOException, InterruptedException {
        Path path = checkout.root().resolve(roots.path());
        Repository folder = new Repository(
                checkout.root(),
                Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)
                        ? Repository.read(path).documents()
                        : List.of(),
                List.of());
        LocalSources sources = closer.own(LocalSources.ofCheckout(folder, checkout.files(), roots.sources()));
        Recipes recipes = new Recipes(tools, checkout, sources);
        // Its placeholders are its own, since only the walk tells the base's values from the new ones.
        Recipes.Tools apart = new Recipes.Tools(
                tools.renders(),
                tools.charts(),
                tools.builder(),
                new Placeholders(),
                tools.chartTexts(),
                tools.defaults());
        return new Start(recipes, roots.in(new Recipes(apart, checkout, sources), folder));
    }
}
