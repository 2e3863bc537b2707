package io.millrace.cli.install;

import io.millrace.cli.resources.ClusterOptions;
import io.millrace.cli.resources.Connection;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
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
                new RepositoryCheck(results, compatibility).run(folder);
            } else {
                try (Connection cluster = options.connect()) {
                    new ClusterCheck(results, compatibility, cluster, artifactUrl).run(!lenient, defaultAccount);
                }
            }
            if (compatibility.summary().isEmpty()) {
                results.warn("none of Flux's resources was found");
            } else {
                results.fine("read " + compatibility.summary());
            }
            return results.end();
        }
    }
}
