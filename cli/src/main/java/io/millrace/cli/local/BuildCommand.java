package io.millrace.cli.local;

import io.millrace.cli.resources.Connection;
import io.millrace.cli.resources.Console;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Closer;
import io.millrace.platform.service.Refusal;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace build}. */
@Command(
        name = "build",
        description = "Print what a Kustomization builds from local files.",
        subcommands = BuildCommand.OfKustomization.class)
public final class BuildCommand {
    private BuildCommand() {}

    @Command(
            name = "kustomization",
            aliases = "ks",
            sortOptions = false,
            description = "Print what a Kustomization builds, as flux build kustomization does.",
            footer =
                    "%nExample: millrace build kustomization app --path ./deploy --kustomization-file app.yaml --dry-run")
    static final class OfKustomization implements Callable<Integer> {
        @Option(names = "--dry-run", description = "Use no cluster, and so skip substituteFrom.")
        private boolean dryRun;

        @Option(
                names = "--without-secrets",
                description =
                        "Leave every Secret out, so that the output can be applied: encrypted ones are printed with false values.")
        private boolean withoutSecrets;

        @Option(
                names = {"-r", "--recursive"},
                description = "Also build the Kustomizations that it builds.")
        private boolean recursive;

        @Option(
                names = "--local-sources",
                split = ",",
                paramLabel = "KIND/NAMESPACE/NAME=DIR",
                description =
                        "Where the files of their sources are. The working folder stands for this one's own source.")
        private Map<String, Path> sources = new HashMap<>();

        @Mixin
        private LocalOptions options = new LocalOptions();

        @Override
        public Integer call() throws IOException, InterruptedException {
            try (Closer closer = new Closer()) {
                Optional<Connection> cluster =
                        dryRun ? Optional.empty() : Optional.of(closer.own(options.cluster.connect()));
                Kustomization unit = options.unit(cluster);
                sources.putIfAbsent(unit.sourceKey().toString(), LocalOptions.root());
                print(
                        closer.own(options.builder(cluster, false)),
                        unit,
                        LocalOptions.root(),
                        new HashSet<>(Set.of(unit.key())));
            }
            return 0;
        }

        private void print(LocalBuilder builder, Kustomization unit, Path root, Set<SubjectKey> seen)
                throws IOException, InterruptedException {
            String yaml = builder.print(unit, root).yaml();
            Stream.of(yaml.split("(?<=\n---\n)", -1))
                    .filter(document -> !withoutSecrets || !document.contains("\nkind: Secret\n"))
                    .forEach(Console::print);
            for (ObjectNode object :
                    recursive ? LocalBuilder.objects(yaml, unit.key().toString()) : List.<ObjectNode>of()) {
                ObjectId id = ObjectId.of(object);
                if (id.is(Kustomization.GROUP, "Kustomization")) {
                    object.withObjectProperty("metadata")
                            .put(
                                    "namespace",
                                    id.namespace().isEmpty() ? unit.key().namespace() : id.namespace())
                            .put("uid", "local");
                    Kustomization child = LocalBuilder.parse(object, id.toString());
                    Path folder = sources.get(child.sourceKey().toString());
                    if (folder == null) {
                        throw new Refusal(child.key() + ": give the folder of its source with --local-sources "
                                + child.sourceKey() + "=DIR");
                    }
                    if (seen.add(child.key())) {
                        print(builder, child, folder.toRealPath(), seen);
                    }
                }
            }
        }
    }
}
