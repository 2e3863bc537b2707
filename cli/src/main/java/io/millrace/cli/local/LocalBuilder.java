package io.millrace.cli.local;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.resources.Connection;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.files.SearchPath;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.LocalBuilds;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.programs.ProgramCache;
import io.millrace.sourcewatcher.store.IgnoreRules;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Builds Kustomizations on this machine, with the reconciler's own code. */
public final class LocalBuilder implements AutoCloseable {

    private final Optional<Connection> cluster;
    private final LocalBuilds builds;
    private String defaultAccount = "";

    /** With no {@code cluster}, only a spec's own variables count. */
    public LocalBuilder(Optional<Connection> cluster, boolean strict, boolean remoteBases) throws IOException {
        this.cluster = cluster;
        this.builds = new LocalBuilds(
                LocalBuilder::program, LocalBuilder::leftOut, cluster.map(Connection::api), strict, remoteBases);
    }

    /** Sets the service account of a unit that names none. */
    public LocalBuilder actingAs(String account) {
        defaultAccount = account;
        return this;
    }

    /** Reads a Kustomization as a user wrote it. {@code place} names it in errors. */
    public static Kustomization parse(JsonNode json, String place) {
        if (Json.text(json, "/spec/sourceRef/kind").isEmpty()
                || Json.text(json, "/spec/sourceRef/name").isEmpty()) {
            throw new Refusal(place + ": spec.sourceRef needs a kind and a name");
        }
        try {
            Kustomization unit = Json.parse(json.toString(), Kustomization.class);
            unit.unsupported().ifPresent(why -> {
                throw new Refusal(place + ": " + why);
            });
            return unit;
        } catch (JacksonException e) {
            throw new Refusal(place + ": "
                    + e.getPath().stream()
                            .map(step -> requireNonNullElse(step.getPropertyName(), String.valueOf(step.getIndex())))
                            .collect(joining("."))
                    + " has the wrong type");
        }
    }

    /** What the unit builds from the files under {@code root}, as YAML with nothing decrypted. */
    public String print(Kustomization unit, Path root) throws IOException, InterruptedException {
        return builds.print(unit, root);
    }

    /** What a run on these files would write, as the unit's identity. */
    public List<ObjectChanged> preview(Kustomization unit, Path root) throws IOException, InterruptedException {
        try (Identities identities = cluster.orElseThrow().identities(defaultAccount)) {
            return builds.preview(unit, root, identities.as(unit));
        }
    }

    public List<ObjectChanged> preview(Kustomization unit, Artifact artifact) throws IOException, InterruptedException {
        try (Identities identities = cluster.orElseThrow().identities(defaultAccount)) {
            return builds.preview(unit, artifact, identities.as(unit));
        }
    }

    private static Path program(String name) throws IOException, InterruptedException {
        Optional<Path> own = SearchPath.locate(name, requireNonNullElse(System.getenv("PATH"), ""));
        return own.isPresent()
                ? own.get()
                : new ProgramCache(System.getenv(), System.err::println)
                        .install(name.equals("sops") ? Program.SOPS : Program.KUSTOMIZE);
    }

    /** The files that the source-watcher would leave out of an artifact. */
    private static Predicate<Path> leftOut(Path root, Kustomization unit) throws IOException {
        Path folder = root.resolve("./" + unit.path()).normalize();
        List<Path> files = new ArrayList<>();
        for (Path above = folder; above != null && above.startsWith(root); above = above.getParent()) {
            files.add(above.resolve(IgnoreRules.FILE_NAME));
        }
        if (folder.startsWith(root) && Files.isDirectory(folder)) {
            try (Stream<Path> below = Files.walk(folder)) {
                below.filter(found -> found.endsWith(IgnoreRules.FILE_NAME)).forEach(files::add);
            }
        }
        Map<String, String> texts = new HashMap<>();
        for (Path found : files.stream().filter(Files::isRegularFile).toList()) {
            texts.put(
                    root.relativize(found).toString().replace(IgnoreRules.FILE_NAME, ""),
                    YamlReader.decode(Files.readAllBytes(found)));
        }
        IgnoreRules rules = IgnoreRules.withDefaults(texts, "");
        return entry -> rules.excludes(root.relativize(entry).toString(), Files.isDirectory(entry));
    }

    @Override
    public void close() {
        builds.close();
    }
}
