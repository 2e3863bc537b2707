package io.millrace.cli.local;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.resources.Connection;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.service.Closer;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import io.millrace.platform.tool.Tool;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.remote.RemoteBases;
import io.millrace.reconciler.render.KustomizeRenderer;
import io.millrace.reconciler.render.Renderer;
import io.millrace.reconciler.run.Preview;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.programs.Toolbox;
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
public final class Workbench implements AutoCloseable {
    private final Closer closer = new Closer();
    private final Optional<Connection> cluster;
    private final KustomizeRenderer.Means means;
    private final Path scratch;
    private String defaultAccount = "";

    /** With no {@code cluster}, only a spec's own variables count. */
    public Workbench(Optional<Connection> cluster, boolean strict, boolean remoteBases)
            throws IOException, InterruptedException {
        this.cluster = cluster;
        this.scratch = Files.createTempDirectory("millrace-build-").toRealPath();
        closer.own(() -> Folders.delete(scratch));
        this.means = new KustomizeRenderer.Means(
                tool(Program.KUSTOMIZE).orElseThrow(),
                Optional.empty(),
                remoteBases
                        ? Optional.of(closer.own(new RemoteBases(
                                Tool.locate("git", requireNonNullElse(System.getenv("PATH"), "")),
                                scratch,
                                Durations.NEVER)))
                        : Optional.empty(),
                cluster.map(Connection::api),
                strict,
                scratch);
    }

    /** Sets the service account of a unit that names none. */
    public Workbench actingAs(String account) {
        defaultAccount = account;
        return this;
    }

    public Path scratch() {
        return scratch;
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
        Mask mask = Mask.ofKnownSecrets();
        try {
            return new KustomizeRenderer(means).print(unit, root, unit.path(), leftOut(root, unit), mask);
        } catch (RunFailure e) {
            throw refusal(unit, e, mask);
        }
    }

    /** What a run on these files would write, as the unit's identity. */
    public List<ObjectChanged> preview(Kustomization unit, Path root) throws IOException, InterruptedException {
        Mask mask = Mask.ofKnownSecrets();
        Optional<Tool> sops = unit.getSpec().decryption() == null ? Optional.empty() : tool(Program.SOPS);
        KustomizeRenderer renderer = new KustomizeRenderer(new KustomizeRenderer.Means(
                means.kustomize(), sops, means.remoteBases(), means.cluster(), means.strict(), scratch));
        try (Identities identities = cluster.orElseThrow().identities(defaultAccount);
                Renderer.Build build = renderer.prepare(unit, root, leftOut(root, unit), mask)) {
            return Preview.of(unit, build.run(), identities.as(unit), mask);
        } catch (RunFailure e) {
            throw refusal(unit, e, mask);
        }
    }

    private static Refusal refusal(Kustomization unit, RunFailure failure, Mask mask) {
        return new Refusal(unit.key() + ": " + failure.result(mask::hide).message());
    }

    private static Optional<Tool> tool(Program program) throws IOException, InterruptedException {
        Optional<Tool> own = Tool.find(program.executable(), requireNonNullElse(System.getenv("PATH"), ""));
        return own.isPresent()
                ? own
                : Tool.find(
                        new Toolbox(System.getenv(), System.err::println)
                                .install(program)
                                .toString(),
                        "");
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
        closer.close();
    }
}
