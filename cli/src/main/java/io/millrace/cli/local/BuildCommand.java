package io.millrace.cli.local;

import io.millrace.cli.resources.Connection;
import io.millrace.cli.resources.Console;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.service.Closer;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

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

        @Mixin
        private LocalOptions options = new LocalOptions();

        @Override
        public Integer call() throws IOException, InterruptedException {
            try (Closer closer = new Closer()) {
                Optional<Connection> cluster =
                        dryRun ? Optional.empty() : Optional.of(closer.own(options.cluster.connect()));
                Kustomization unit = options.unit(cluster);
                Stream.of(closer.own(options.builder(cluster))
                                .print(unit, LocalOptions.root())
                                .split("(?<=\n---\n)", -1))
                        .filter(document -> !withoutSecrets || !document.contains("\nkind: Secret\n"))
                        .forEach(Console::print);
            }
            return 0;
        }
    }
}
