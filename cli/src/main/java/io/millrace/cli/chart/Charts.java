package io.millrace.cli.chart;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.files.Folders;
import io.millrace.platform.http.Network;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Bucket;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmRepository;
import io.millrace.platform.resource.OCIRepository;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.service.Closer;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.work.Memo;
import io.millrace.sandbox.programs.ProgramCache;
import io.millrace.sourcewatcher.bucket.BucketFetcher;
import io.millrace.sourcewatcher.git.GitFetcher;
import io.millrace.sourcewatcher.helm.ChartFetcher;
import io.millrace.sourcewatcher.helm.ChartIndexCache;
import io.millrace.sourcewatcher.helm.IndexFetcher;
import io.millrace.sourcewatcher.oci.OciFetcher;
import io.millrace.sourcewatcher.oci.TrustedRoots;
import io.millrace.sourcewatcher.store.FileTree;
import io.millrace.sourcewatcher.store.Spool;
import io.millrace.sourcewatcher.store.Tarball;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Gives charts as folders. Those from a repository or a registry stay in a cache. Several threads may use it at once. */
public final class Charts implements AutoCloseable {
    private static final List<String> SECRETS = List.of("secretRef", "certSecretRef", "proxySecretRef");
    private static final Pattern EXACT = Pattern.compile("v?[0-9]+\\.[0-9]+\\.[0-9]+([-+][\\w.+-]+)?");

    /** An artifact, unpacked. */
    public record Unpacked(Path root, FileTree files, String revision, String digest) {}

    private final Closer closer = new Closer();
    private final Memo<Unpacked> unpacked = new Memo<>();
    private final ChartIndexCache indexes = new ChartIndexCache();
    private final Optional<ObjectReader> credentials;
    private final long generation;
    private final Path scratch;
    private final TrustedRoots roots;
    private final SourceCache lasting;
    private final SourceCache passing;

    /** Every fetch is anonymous. */
    public Charts() throws IOException {
        this(Optional.empty(), 1);
    }

    /** Reads the sources' Secrets from {@code credentials}, and packages charts as a HelmChart of that generation would. */
    public Charts(Optional<ObjectReader> credentials, long generation) throws IOException {
        this.generation = generation;
        this.credentials = credentials;
        this.scratch = Files.createTempDirectory("millrace-charts-").toRealPath();
        closer.own(() -> Folders.delete(scratch));
        Network network = closer.own(new Network(System.getenv()));
        this.roots = TrustedRoots.ofSigstore(scratch.resolve("sigstore"), Clock.systemUTC());
        this.passing = new SourceCache(scratch.resolve("sources"), scratch, network);
        // What took a credential to fetch must not be there for a command that has none.
        this.lasting = credentials.isPresent()
                ? passing
                : new SourceCache(
                        new ProgramCache(System.getenv(), System.err::println)
                                .folder()
                                .resolve("charts"),
                        scratch,
                        network);
    }

    /** The spec of the HelmChart that a HelmRelease describes. */
    public static ObjectNode specOf(JsonNode release) {
        ObjectNode spec = Json.object();
        Json.merge(spec, release.at("/spec/chart/spec"));
        Optional.ofNullable(spec.remove("valuesFile"))
                .ifPresent(file -> spec.withArrayProperty("valuesFiles").insert(0, file));
        return spec;
    }

    /** Whether a source says that an anonymous fetch may not do. */
    public static boolean needsCredentials(JsonNode source) {
        JsonNode spec = source.path("spec");
        return SECRETS.stream().anyMatch(spec::has)
                || spec.has("serviceAccountName")
                || !spec.path("provider").asString("generic").equals("generic");
    }

    /** The chart that a HelmChart's spec asks of a HelmRepository. */
    public Unpacked pull(JsonNode spec, JsonNode repository) throws IOException, InterruptedException {
        SourceCache.Request index = request(repository, false);
        return unpack(
                lasting,
                lasting.fetch(
                        chart(
                                spec,
                                index,
                                EXACT.matcher(Json.text(spec, "/version")).matches()),
                        HelmChart.class,
                        new ChartFetcher(indexes, roots),
                        () -> List.of(
                                lasting.fetch(index, HelmRepository.class, new IndexFetcher(indexes), List::of))));
    }

    /** The chart that a HelmChart's spec packages from these files of a source at this revision. */
    public Unpacked pack(JsonNode spec, LocalChart chart, String revision) throws IOException, InterruptedException {
        SourceCache.Request source = new SourceCache.Request(
                "GitRepository", Json.object().put("url", chart.digest() + revision), true, Map.of(), 1);
        return unpack(
                passing,
                passing.fetch(
                        chart(spec, source, true),
                        HelmChart.class,
                        new ChartFetcher(indexes, roots),
                        () -> List.of(passing.holding(source, chart.files(), revision))));
    }

    /** The artifact of an OCIRepository, a GitRepository or a Bucket. */
    public Unpacked artifact(JsonNode source) throws IOException, InterruptedException {
        SourceCache.Request request =
                request(source, !Json.text(source, "/spec/ref/digest").isEmpty());
        return unpack(
                lasting,
                switch (request.kind()) {
                    case "OCIRepository" ->
                        lasting.fetch(request, OCIRepository.class, new OciFetcher(roots), List::of);
                    case "GitRepository" ->
                        lasting.fetch(request, GitRepository.class, new GitFetcher(Clock.systemUTC()), List::of);
                    case "Bucket" -> lasting.fetch(request, Bucket.class, new BucketFetcher(), List::of);
                    default -> throw new Refusal("a chart cannot be fetched from " + ObjectId.of(source));
                });
    }

    private SourceCache.Request chart(JsonNode given, SourceCache.Request source, boolean pinned) {
        ObjectNode spec = Json.object();
        Json.merge(spec, given);
        spec.remove(List.of("verify", "suspend"));
        spec.put("interval", "1h")
                .putObject("sourceRef")
                .put("kind", source.kind())
                .put("name", source.name());
        return new SourceCache.Request("HelmChart", spec, pinned, source.secrets(), generation);
    }

    /** Nothing that is fetched here is applied, so no signature is checked. */
    private SourceCache.Request request(JsonNode source, boolean pinned) throws IOException, InterruptedException {
        ObjectId id = ObjectId.of(source);
        ObjectNode spec = Json.object();
        Json.merge(spec, source.path("spec"));
        if (Json.text(spec, id.kind().equals("Bucket") ? "/endpoint" : "/url").isEmpty()) {
            throw new Refusal(id + " has no address");
        }
        spec.put("interval", "1h").remove(List.of("verify", "suspend", "serviceAccountName"));
        Map<String, Map<String, String>> secrets = new HashMap<>();
        if (credentials.isEmpty()) {
            spec.remove(SECRETS).remove("provider");
        }
        for (String field : SECRETS.stream().filter(spec::has).toList()) {
            String name = Json.text(spec.path(field), "/name");
            credentials
                    .orElseThrow()
                    .get(ObjectId.of("v1", "Secret", id.namespace(), name))
                    .ifPresent(secret -> secrets.put(
                            name,
                            secret.path("data")
                                    .propertyStream()
                                    .collect(Collectors.toMap(
                                            Map.Entry::getKey,
                                            entry -> new String(
                                                    Base64.getDecoder()
                                                            .decode(entry.getValue()
                                                                    .asString("")),
                                                    UTF_8)))));
        }
        return new SourceCache.Request(id.kind(), spec, pinned, secrets, 1);
    }

    private Unpacked unpack(SourceCache cache, Polled source) throws IOException, InterruptedException {
        Artifact artifact = source.artifact().orElseThrow();
        return unpacked.get(artifact.digest() + artifact.revision(), () -> {
            FileTree files = Tarball.unpack(
                    cache.open(artifact), Artifact.MAX_BYTES, closer.own(new Spool(scratch)), bytes -> {});
            Path root = Files.createTempDirectory(scratch, "");
            for (String path : files.paths()) {
                if (path.isEmpty() || path.endsWith("/")) {
                    Files.createDirectories(root.resolve(path));
                } else {
                    try (InputStream in = files.file(path).orElseThrow().open()) {
                        Files.copy(in, root.resolve(path));
                    }
                }
            }
            return new Unpacked(root, files, artifact.revision(), artifact.digest());
        });
    }

    @Override
    public void close() {
        closer.close();
    }
}
