package io.millrace.cli.install;

import static java.util.Objects.requireNonNullElse;

import io.millrace.cli.flux.CarriedFlags;
import io.millrace.cli.flux.FluxSetup;
import io.millrace.cli.flux.Repository;
import io.millrace.cli.local.ReconcilerSettings;
import io.millrace.cli.resources.ClusterOptions;
import io.millrace.cli.resources.Connection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code millrace migrate}. */
@Command(name = "migrate", description = "Prepare the move from Flux.", subcommands = MigrateCommand.Check.class)
public final class MigrateCommand {
    private MigrateCommand() {}

    @Command(
            name = "check",
            sortOptions = false,
            description =
                    "List what Millrace does not support in a repository or a cluster, and what a takeover of the cluster would write. It changes nothing.",
            footer = {
                "%nExamples:",
                "  millrace migrate check ./fleet",
                "  kubectl -n flux-system port-forward service/source-controller 9090:80 &",
                "  millrace migrate check --artifact-url http://127.0.0.1:9090"
            })
    static final class Check implements Callable<Integer> {
        @CommandLine.Parameters(
                arity = "0..1",
                paramLabel = "DIR",
                description = "A repository's root (default: check the cluster).")
        private @Nullable Path repository;

        @Option(names = "--path", paramLabel = "DIR", description = "The same.")
        private @Nullable Path path;

        @Option(
                names = "--artifact-url",
                paramLabel = "URL",
                description = "How this machine reaches Flux's artifacts (default: as their status says).")
        private String artifactUrl = "";

        @Option(
                names = "--generated-artifact-url",
                paramLabel = "URL",
                description =
                        "The same for ExternalArtifacts, which Flux's source-watcher serves (default: --artifact-url).")
        private @Nullable String generatedUrl;

        @Option(
                names = "--source",
                paramLabel = "NAME",
                description = "A source that holds this repository, beside flux-system and those with its URL.")
        private List<String> sources = new ArrayList<>();

        @Option(names = "--no-strict-substitute", description = "Plan as a reconciler with this flag would.")
        private boolean lenient;

        @Option(
                names = "--default-service-account",
                paramLabel = "NAME",
                description = "Plan as a reconciler with this flag would.")
        private String defaultAccount = "";

        @Mixin
        private ClusterOptions options = new ClusterOptions();

        @Override
        public Integer call() throws IOException, InterruptedException {
            CheckResults results = new CheckResults();
            Compatibility compatibility = new Compatibility(results);
            Path folder = repository != null ? repository : path;
            if (folder != null) {
                try (Fleet fleet = new Fleet(Repository.read(folder), "", sources)) {
                    List<Installation> installations = Installation.allIn(fleet);
                    installations.forEach(each -> report(each.setup(), results));
                    new RepositoryCheck(results, compatibility)
                            .run(
                                    fleet,
                                    file -> settings(new CarriedFlags(Installation.nearest(installations, file)
                                                    .map(Installation::setup)
                                                    .orElseGet(FluxSetup::none)))
                                            .strict());
                }
            } else {
                try (Connection cluster = options.connect()) {
                    new ClusterCheck(
                                    results,
                                    compatibility,
                                    cluster,
                                    report(FluxSetup.in(cluster.api()), results),
                                    kind -> kind.equals("ExternalArtifact")
                                            ? requireNonNullElse(generatedUrl, artifactUrl)
                                            : artifactUrl)
                            .run();
                }
            }
            return results.end();
        }

        /** Says what becomes of Flux's flags, and returns the settings that the reconciler would then have. */
        private ReconcilerSettings report(FluxSetup flux, CheckResults results) {
            CarriedFlags flags = new CarriedFlags(flux);
            flags.carried().forEach(flag -> results.fine("millrace install carries over " + flag));
            if (!flags.harmless().isEmpty()) {
                results.fine("nothing changes without " + String.join(", ", flags.harmless()));
            }
            Stream.of(flags.warnings(), flags.conflicts().values(), flux.warnings())
                    .flatMap(Collection::stream)
                    .forEach(results::warn);
            flux.doubts().forEach(doubt -> results.warn("Flux may have other flags: " + doubt));
            return settings(flags);
        }

        private ReconcilerSettings settings(CarriedFlags flags) {
            Map<String, String> variables = new HashMap<>(flags.of("reconciler"));
            variables
                    .keySet()
                    .removeIf(variable ->
                            variable.endsWith("SELECTOR") && flags.conflicts().containsKey(variable));
            if (lenient) {
                variables.put("MILLRACE_NO_STRICT_SUBSTITUTE", "true");
            }
            if (!defaultAccount.isEmpty()) {
                variables.put("MILLRACE_DEFAULT_SERVICE_ACCOUNT", defaultAccount);
            }
            return new ReconcilerSettings(variables);
        }
    }
}
