package io.millrace.reconciler;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.tool.Tool;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.programs.ProgramCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

/** Installs and runs the real programs that the tests compare with or build with. */
public final class Programs {
    private static final ProgramCache TOOLBOX = new ProgramCache(System.getenv(), System.err::println);

    private Programs() {}

    public static Path install(Program program) throws Exception {
        return TOOLBOX.install(program);
    }

    public static Tool confined(Program program) throws Exception {
        return Tool.find(install(program).toString(), "").orElseThrow();
    }

    /** What a program prints; empty if it fails. It has no home, and so no kubeconfig. */
    public static Optional<String> run(
            Program program, Path folder, Map<String, String> environment, String input, String... arguments)
            throws Exception {
        ProcessBuilder builder = new ProcessBuilder(
                        Stream.concat(Stream.of(install(program).toString()), Stream.of(arguments))
                                .toList())
                .directory(folder.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        Path in = Files.writeString(Files.createTempFile("input", ""), input);
        builder.environment().clear();
        builder.environment().putAll(environment);
        Process process = builder.redirectInput(in.toFile()).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        Files.delete(in);
        return process.waitFor() == 0 ? Optional.of(output) : Optional.empty();
    }

    public static void write(Path folder, String name, String content) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        Files.writeString(folder.resolve(name), content);
    }

    /** A Kustomization whose spec is given in flow style. */
    public static String unit(String spec) {
        return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app, namespace: shop}, spec: {sourceRef: {kind: GitRepository, name: app}, interval: 10m, "
                + spec + "}}";
    }

    public static Kustomization parse(String unit) throws YamlException {
        return Json.parse(
                YamlReader.read(unit.getBytes(UTF_8), "unit").get(0).content().toString(), Kustomization.class);
    }

    /** How many rounds a seeded test makes: {@code usual}, times the property {@code rounds}. */
    public static int rounds(int usual) {
        return usual * Integer.getInteger("rounds", 1);
    }

    public static String pick(Random random, String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
