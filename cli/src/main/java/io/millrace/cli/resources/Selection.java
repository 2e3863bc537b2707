package io.millrace.cli.resources;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The resources that a command's words name. */
final class Selection {
    @CommandLine.Parameters(
            arity = "1..*",
            paramLabel = "KIND NAME...",
            hideParamSyntax = true,
            description = Kind.WORDS + ".")
    private List<String> words = List.of();

    @Option(names = "--all", description = "Every resource of that kind in the namespace.")
    private boolean all;

    @Option(
            names = {"-A", "--all-namespaces"},
            description = "Every resource of that kind in every namespace.")
    private boolean everywhere;

    @Mixin
    private ClusterOptions options = new ClusterOptions();

    /** Does something to one resource. */
    interface Action {
        void on(Connection cluster, JsonNode resource) throws IOException, InterruptedException;
    }

    /** Whether it stands for whatever there is, and not for some names. */
    boolean isAll() {
        return all || everywhere;
    }

    boolean isEverywhere() {
        return everywhere;
    }

    /** One that fails does not keep the others from their turn. Returns the exit code. */
    int forEach(Action action) throws IOException, InterruptedException {
        Kind.Named named = Kind.parse(words);
        Kind kind = named.only();
        if (named.names().isEmpty() != isAll()) {
            throw new Refusal("give the " + kind + "'s name, or else --all or -A");
        }
        try (Connection cluster = options.connect()) {
            List<ObjectId> ids = isAll()
                    ? cluster.list(kind, everywhere ? "" : options.namespace(), "").stream()
                            .map(ObjectId::of)
                            .toList()
                    : named.names().stream()
                            .map(name -> kind.id(options.namespace(), name))
                            .toList();
            if (ids.isEmpty()) {
                throw new Refusal("no " + kind + " objects found in " + (everywhere ? "any" : options.namespace())
                        + " namespace");
            }
            int exitCode = 0;
            for (ObjectId id : ids) {
                try {
                    action.on(cluster, cluster.get(id));
                } catch (Refusal | ApiException e) {
                    Console.say("✗ " + Texts.describe(e));
                    exitCode = 1;
                }
            }
            return exitCode;
        }
    }
}
