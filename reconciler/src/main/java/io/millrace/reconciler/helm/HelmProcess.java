package io.millrace.reconciler.helm;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.micrometer.core.instrument.Counter;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.HeapBudget;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.SidePool;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.platform.yaml.YamlWriter;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.apply.UnitClient;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.helm.decide.Routes;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.tool.Tool;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One run's private folder, and the programs that it runs there. helm reaches the cluster only through a gateway. */
public final class HelmProcess implements HelmClient {
    private static final Duration RENDER_TIME = Duration.ofMinutes(5);
    private static final Duration SLACK = Duration.ofMinutes(1);
    private static final Pattern REFUSED_OBJECTS =
            Pattern.compile("unable to (build|continue|recognize|decode)|no matches for kind|error validating");
    private static final Path CAT = Path.of("/bin/cat");
    /** A hook, since helm neither checks nor looks up those in a dry run. */
    private static final String PLACEHOLDER =
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: none, annotations: {helm.sh/hook: test}}}";

    private static final String CRDS = "crds.tgz";

    /** About what helm takes for the smallest chart. */
    private static final long LEAST_BYTES = 24 << 20;

    private final Launcher launcher;
    private final UnitClient client;
    private final Mask mask;
    private @Nullable Path folder;

    /** The most memory that helm has taken in this run. It renders before it writes, so the write is known to need as much. */
    private long peakBytes = LEAST_BYTES;

    /**
     * Starts helm for the runs of all releases.
     *
     * @param helm empty if the program was not found
     * @param waiting where helm runs when it has hooks or workloads to wait for
     */
    public record Launcher(
            Optional<Tool> helm, Tool kustomize, Vertx vertx, SidePool waiting, Path scratch, Counter processes)
            implements Factory {
        @Override
        public HelmClient open(UnitClient client, Mask mask) {
            return new HelmProcess(this, client, mask);
        }

        private Tool program() throws RunFailure {
            return helm.orElseThrow(() -> new RunFailure(
                    Result.RECONCILIATION_FAILED,
                    "the program helm was not found; put Helm 4 on the reconciler's PATH or set --helm",
                    Result.Retry.AT_INTERVAL));
        }
    }

    private HelmProcess(Launcher launcher, UnitClient client, Mask mask) {
        this.launcher = launcher;
        this.client = client;
        this.mask = mask;
    }

    /** Only this process's user can enter it. */
    private Path folder() throws IOException {
        if (folder == null) {
            folder = Files.createTempDirectory(Files.createDirectories(launcher.scratch()), "");
        }
        return folder;
    }

    @Override
    public void load(Chart chart, DesiredRelease desired) throws RunFailure, IOException {
        chart.pack(folder().resolve(Arguments.CHART), desired.chartVersion());
        Files.writeString(folder().resolve(Arguments.VALUES), YamlWriter.write(desired.values()));
    }

    @Override
    public boolean confined() throws RunFailure {
        return launcher.program().confined();
    }

    @Override
    public List<ObjectNode> render(Storage storage, Supplier<Arguments> arguments)
            throws RunFailure, IOException, InterruptedException {
        Tool.Result result = helm(
                storage,
                arguments
                        .get()
                        .add("--dry-run=server")
                        .add("--output=json")
                        .add("--take-ownership")
                        .add("--disable-openapi-validation")
                        .of(storage.release(), Arguments.CHART),
                RENDER_TIME);
        if (result.exitCode() != 0 && REFUSED_OBJECTS.matcher(result.error()).find()) {
            return capture(storage, arguments.get());
        }
        try {
            return Manifests.rendered(Json.parseBounded(new String(succeeded(result), UTF_8)), mask);
        } catch (ParseLimit.Exceeded e) {
            throw RunFailure.build("the chart's values.yaml, or what its templates make: " + Texts.describe(e));
        }
    }

    /** helm refuses kinds that a CRD is yet to bring, or a patch to remove. Then a post-renderer takes the objects down. */
    private List<ObjectNode> capture(Storage storage, Arguments arguments)
            throws RunFailure, IOException, InterruptedException {
        Path rendered = Files.writeString(folder().resolve("rendered.yaml"), "");
        plugin("/bin/sh", "-c", CAT + " >> rendered.yaml && echo '" + PLACEHOLDER + "'");
        // A second start would add to the file.
        succeeded(helm(
                launcher.program().needing(peakBytes, false),
                storage,
                Limits.NONE,
                arguments
                        .add("--dry-run=server")
                        .add("--post-renderer=millrace")
                        .of(storage.release(), Arguments.CHART),
                RENDER_TIME,
                (method, path) -> true));
        HeapBudget.draw(Math.min(Files.size(rendered), YamlReader.MAX_BYTES));
        try (InputStream in = Files.newInputStream(rendered)) {
            return Manifests.parse(in.readNBytes(YamlReader.MAX_BYTES + 1), mask);
        }
    }

    @Override
    public Optional<List<ObjectNode>> template(Storage storage, String namespace, JsonNode values, boolean upgrade)
            throws RunFailure, IOException, InterruptedException {
        Files.writeString(folder().resolve("public.yaml"), YamlWriter.write(values));
        Tool.Result result = helm(
                storage,
                List.of(
                        "template",
                        "--skip-schema-validation",
                        "--is-upgrade=" + upgrade,
                        "--namespace=" + namespace,
                        "--values=public.yaml",
                        "--",
                        storage.release(),
                        Arguments.CHART),
                RENDER_TIME);
        try {
            return result.exitCode() == 0
                    ? Optional.of(Manifests.parse(result.output(), new Mask()))
                    : Optional.empty();
        } catch (RunFailure e) {
            return Optional.empty();
        }
    }

    @Override
    public Arguments releasing(List<ObjectNode> objects, Arguments arguments) throws IOException {
        Files.writeString(folder().resolve("planned.yaml"), "---\n" + yaml(objects));
        plugin(CAT.toString(), "planned.yaml");
        return arguments.add("--post-renderer=millrace");
    }

    @Override
    public List<ObjectNode> kustomize(List<ObjectNode> objects, HelmParts.Kustomize pass)
            throws RunFailure, IOException, InterruptedException {
        return kustomize(launcher.kustomize(), folder(), objects, pass, mask);
    }

    static List<ObjectNode> kustomize(
            Tool program, Path scratch, List<ObjectNode> objects, HelmParts.Kustomize pass, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        Path build = Files.createTempDirectory(scratch, "");
        Files.writeString(build.resolve("helm-output.yaml"), yaml(objects));
        Files.writeString(
                build.resolve("kustomization.yaml"),
                Json.write(Map.of(
                        "resources",
                        List.of("helm-output.yaml"),
                        "patches",
                        pass.patches(),
                        "images",
                        pass.images(),
                        "sortOptions",
                        Map.of("order", "fifo"))));
        Tool.Result result;
        try {
            result = program.run(List.of("build", "."), build, RENDER_TIME, YamlReader.MAX_BYTES);
        } catch (IOException e) {
            throw RunFailure.build("spec.postRenderers: " + Texts.describe(e));
        }
        if (result.exitCode() != 0) {
            throw RunFailure.build("spec.postRenderers: " + said(result.error().replace(build + "/", ""), mask));
        }
        return Manifests.parse(result.output(), mask);
    }

    @Override
    public List<ObjectNode> crds(Storage storage, Chart chart) throws RunFailure, IOException, InterruptedException {
        return chart.packCrds(folder().resolve(CRDS))
                ? Manifests.crds(
                        succeeded(helm(
                                storage,
                                List.of(
                                        "template",
                                        "--include-crds",
                                        "--skip-schema-validation",
                                        "--values=" + Arguments.VALUES,
                                        "--",
                                        storage.release(),
                                        CRDS),
                                RENDER_TIME)),
                        mask)
                : List.of();
    }

    /** A command that has anything to wait for goes on in the side pool. */
    @Override
    public Optional<String> run(Storage storage, Command command, Journal journal)
            throws RunFailure, IOException, InterruptedException {
        Tool program = launcher.program().needing(peakBytes, false);
        Duration deadline = Durations.min(
                command.timeout().multipliedBy(command.waits() + 1).plus(SLACK), Durations.NEVER);
        SidePool.Task<Optional<String>> action = () -> {
            // Asked last of all, since a place in the pool may have been long in coming.
            if (!journal.holds() && command.needsSpec()) {
                return Optional.of("the spec changed before helm could start");
            }
            Tool.Result result = helm(
                    program,
                    storage,
                    command.limits(),
                    command.arguments(),
                    deadline,
                    (method, path) -> admits(method, path, command.limits(), journal));
            return result.exitCode() == 0 ? Optional.empty() : Optional.of(said(result.error()));
        };
        return command.waits() == 0 ? action.call() : launcher.waiting().run(action);
    }

    /** helm goes on where it was when this process wakes from a pause, by when the release may be another instance's. */
    private static boolean admits(String method, String path, Limits limits, Journal journal)
            throws IOException, InterruptedException {
        journal.renew();
        return !method.equals("DELETE")
                || limits.deletable()
                        .getOrDefault(path.replace(":", "%3A"), () -> true)
                        .call();
    }

    private Tool.Result helm(Storage storage, List<String> arguments, Duration deadline)
            throws RunFailure, IOException, InterruptedException {
        return helm(
                launcher.program().needing(peakBytes, true),
                storage,
                Limits.NONE,
                arguments,
                deadline,
                (method, path) -> true);
    }

    private Tool.Result helm(
            Tool program,
            Storage storage,
            Limits limits,
            List<String> arguments,
            Duration deadline,
            Gateway.Guard guard)
            throws IOException, InterruptedException {
        launcher.processes().increment();
        Routes routes = new Routes(
                storage.release(), storage.namespace(), client.unit().fieldManager(), limits.hidden(), limits.spared());
        try (Gateway gateway = new Gateway(launcher.vertx(), client.api(), routes::of, guard)) {
            Files.writeString(
                    folder().resolve("kubeconfig"),
                    "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\nclusters: [{name: c, cluster: {server: '"
                            + gateway.url() + "'}}]");
            Tool confined = program.reaching(gateway.port(), List.of(CAT))
                    .with(Map.of(
                            "KUBECONFIG",
                            folder() + "/kubeconfig",
                            "HELM_PLUGINS",
                            folder() + "/plugins",
                            // It loads no plugin unless it can make a folder here.
                            "HELM_CACHE_HOME",
                            folder() + "/cache",
                            // A short process spends much of its time collecting a small heap.
                            "GOGC",
                            "200",
                            "HELM_QPS",
                            "200",
                            "HELM_BURST_LIMIT",
                            "400"));
            try {
                Tool.Result result = confined.run(arguments, folder(), deadline, YamlReader.MAX_BYTES);
                peakBytes = Math.max(peakBytes, result.peakBytes());
                return new Tool.Result(
                        result.exitCode(),
                        result.output(),
                        gateway.scrub(result.error()).replace(folder() + "/", ""),
                        result.peakBytes());
            } catch (IOException e) {
                return new Tool.Result(1, new byte[0], Texts.describe(e), 0);
            } finally {
                if (gateway.leavesDoubt()) {
                    client.refused(new ApiException(0, "a write of helm's had no answer"));
                }
            }
        }
    }

    private byte[] succeeded(Tool.Result result) throws RunFailure {
        if (result.exitCode() != 0) {
            String said = said(result.error());
            // A schema's URL may hold a token in its query.
            throw RunFailure.build(
                    !said.contains("failing loading")
                            ? said
                            : said.replaceAll("(://[^\\s?]*)\\?[^\\s\"]*", "$1")
                                    + ". A chart cannot read outside itself. If that is a URL, the chart's source says why it was not fetched. Set disableSchemaValidation to do without the schema");
        }
        return result.output();
    }

    private String said(String error) {
        return said(error, mask);
    }

    static String said(String error, Mask mask) {
        return mask.hide(
                error.replaceFirst("(?sm).*?^Error: ([A-Z]+ FAILED: )?", "").strip());
    }

    private void plugin(String command, String... arguments) throws IOException {
        Files.writeString(
                Files.createDirectories(folder().resolve("plugins/millrace")).resolve("plugin.yaml"),
                Json.write(Map.of(
                        "apiVersion",
                        "v1",
                        "type",
                        "postrenderer/v1",
                        "name",
                        "millrace",
                        "version",
                        "1.0.0",
                        "runtime",
                        "subprocess",
                        "runtimeConfig",
                        Map.of("platformCommand", List.of(Map.of("command", command, "args", List.of(arguments)))))));
    }

    /** Helm trims each document and writes it anew, which changes a block with blank space at either end. */
    private static String yaml(List<ObjectNode> objects) {
        return objects.stream()
                .map(object -> YamlWriter.write(
                        object,
                        text -> !Manifests.isHook(object)
                                && !Character.isWhitespace(text.charAt(0))
                                && !text.endsWith("\n\n")))
                .collect(joining("---\n"));
    }

    @Override
    public void close() throws IOException {
        if (folder != null) {
            Folders.delete(folder);
        }
    }
}
