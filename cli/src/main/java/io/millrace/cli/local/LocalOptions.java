package io.millrace.cli.local;

import static java.util.Objects.requireNonNullElse;

import io.millrace.cli.resources.ClusterOptions;
import io.millrace.cli.resources.Connection;
import io.millrace.cli.resources.Console;
import io.millrace.cli.resources.Kind;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.yaml.YamlDocument;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** The flags that say which Kustomization to build from which local folder. */
final class LocalOptions {
    @CommandLine.Parameters(paramLabel = "NAME", description = "The Kustomization's name.")
    private String name = "";

    @Option(
            names = "--path",
            required = true,
            paramLabel = "DIR",
            description = "The folder to build, in the place of spec.path. The working folder is the artifact's root.")
    private Path path = Path.of("");

    @Option(
            names = "--kustomization-file",
            paramLabel = "FILE",
            description = "Read the Kustomization from this file, and not from the cluster.")
    private @Nullable Path file;

    @Option(
            names = "--strict-substitute",
            negatable = true,
            description =
                    "Fail on a variable that is not set and has no default (default: for build, no; for diff, as the cluster's reconciler does).")
    private @Nullable Boolean strict;

    @Option(
            names = "--ignore-paths",
            split = ",",
            paramLabel = "PATTERN",
            description = "Files to leave out, as in .gitignore, from --path down.")
    private List<String> ignored = new ArrayList<>();

    @Option(names = "--no-remote-bases", description = "Refuse a kustomization that names a URL.")
    private boolean noRemoteBases;

    @Mixin
    ClusterOptions cluster = new ClusterOptions();

    static Path root() throws IOException {
        return Path.of("").toRealPath();
    }

    LocalBuilder builder(Optional<Connection> connection, boolean usuallyStrict) throws IOException {
        return new LocalBuilder(connection, requireNonNullElse(strict, usuallyStrict), !noRemoteBases)
                .ignoring(ignored);
    }

    /** The Kustomization with the local path, and with the inventory that it has in the cluster. */
    Kustomization unit(Optional<Connection> connection) throws IOException, InterruptedException {
        ObjectId id = Kind.KUSTOMIZATION.id(cluster.namespace(), name);
        ObjectNode unit = file == null
                ? (ObjectNode) connection
                        .orElseThrow(() -> new Refusal("dry-run mode requires --kustomization-file"))
                        .get(id)
                : read(file, id);
        if (file != null && connection.isPresent()) {
            connection.get().api().get(id).ifPresent(live -> unit.set("status", live.get("status")));
        }
        unit.withObjectProperty("metadata").put("namespace", id.namespace()).put("uid", "local");
        if (unit.path("spec") instanceof ObjectNode spec) {
            spec.put(
                    "path",
                    "./"
                            + root().relativize(
                                            Files.exists(path)
                                                    ? path.toRealPath()
                                                    : root().resolve(path).normalize()));
        }
        return LocalBuilder.parse(unit, file == null ? id.toString() : file.toString());
    }

    static ObjectNode read(Path from, ObjectId wanted) throws IOException {
        for (YamlDocument document : Console.documents(from.toString())) {
            ObjectId id = ObjectId.of(document.content());
            if (id.is(wanted.group(), wanted.kind())
                    && id.name().equals(wanted.name())
                    && List.of("", wanted.namespace()).contains(id.namespace())) {
                return (ObjectNode) document.content();
            }
        }
        throw new Refusal(from + " holds no " + wanted.kind() + " with the name '" + wanted.name()
                + "' and the namespace '" + wanted.namespace() + "'");
    }
}
