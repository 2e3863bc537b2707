package io.millrace.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.HelmStatus;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Closer;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.origins.DockerRegistry;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import java.util.zip.Adler32;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Releases that the real helm has installed, with the resources and the status that Flux leaves beside them. */
final class FluxReleases implements AutoCloseable {
    /** Those that a takeover must adopt. Each has something that Millrace could get wrong. */
    static final List<String> SOUND = List.of("values-files", "no-renderers", "documents", "registry", "generated");

    /** Its values are not those of its spec. */
    static final String ASKEW = "askew";

    private static final String TIME = "2026-01-06T10:00:00Z";
    private static final String SOURCES = "source.toolkit.fluxcd.io/v1";

    final Charts charts;

    private final Closer closer = new Closer();
    private final Rig rig;
    private final Team team;
    private final String store;

    FluxReleases(Rig rig, Team team) throws Exception {
        this.rig = rig;
        this.team = team;
        charts = closer.own(new Charts(rig, team));
        store = closer.own(LocalServer.http(0, exchange -> {
                    exchange.sendResponseHeaders(200, 0);
                    Files.copy(
                            charts.folder.resolve(
                                    exchange.getRequestURI().getPath().substring(1)),
                            exchange.getResponseBody());
                    exchange.close();
                }))
                .url();
        charts.publish("1.0.0");
        charts.helm("package", "1.0.0", "--version=1.0.0+1");
        team.apply(
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: \"replicas: 2\\n---\\nreplicas: 3\"}}");

        fromRepository("values-files", "1.0.0+1", "valuesFiles: [values.yaml],", "install: {skipCRDs: true}", Map.of());
        fromRepository(
                "no-renderers",
                "1.0.0",
                "",
                "postRenderers: [], driftDetection: {mode: enabled}",
                Map.of("observedPostRenderersDigest", Digests.of("[]\n")));
        fromRepository(
                "documents",
                "1.0.0",
                "",
                "valuesFrom: [{kind: ConfigMap, name: values}]",
                Map.of(),
                "--set=replicas=2");
        fromRepository(ASKEW, "1.0.0", "", "values: {replicas: 2}", Map.of());

        DockerRegistry registry =
                closer.own(new DockerRegistry(Launched.TOOLBOX, charts.folder.resolve("registry"), ""));
        charts.helm("push", "web-1.0.0.tgz", "oci://" + registry.host(), "--plain-http");
        team.apply(
                "{apiVersion: %s, kind: OCIRepository, metadata: {name: web}, spec: {url: 'oci://%s/web', interval: 1h, ref: {tag: 1.0.0}, layerSelector: {operation: copy}}}"
                        .formatted(SOURCES, registry.host()));
        offer("OCIRepository", "web", "web-1.0.0.tgz", "1.0.0@" + Digests.of("manifest"));
        release("registry", "1.0.0", "chartRef: {kind: OCIRepository, name: web}", Map.of());

        team.apply(
                "{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: web, finalizers: [source.extensions.fluxcd.io/finalizer]}, spec: {sources: [{alias: oci, kind: OCIRepository, name: web}], artifacts: [{name: web, copy: [{from: '@oci/web/templates/**', to: '@artifact/templates/'}, {from: '@oci/web/Chart.yaml', to: '@artifact/'}, {from: '@oci/web/values.yaml', to: '@artifact/'}]}]}}");
        team.apply(
                "{apiVersion: %s, kind: ExternalArtifact, metadata: {name: web}, spec: {sourceRef: {kind: ArtifactGenerator, name: web}}}"
                        .formatted(SOURCES));
        offer(
                "ExternalArtifact",
                "web",
                Files.copy(charts.folder.resolve("web-1.0.0.tgz"), charts.folder.resolve(fluxName()))
                        .getFileName()
                        .toString(),
                "latest@" + Digests.of("by Flux"));
        release("generated", "1.0.0", "chartRef: {kind: ExternalArtifact, name: web}", Map.of());
    }

    /** Flux's source-watcher names an archive by Adler-32, over a line with that of each file. */
    private String fluxName() throws Exception {
        StringBuilder lines = new StringBuilder();
        for (String file : new TreeSet<>(Charts.files("1.0.0").keySet())) {
            String text =
                    file.equals("Chart.yaml") ? "apiVersion: v2\nname: web\nversion: 1.0.0\n" : Charts.WEB.get(file);
            lines.append(Long.toHexString(adler(text)))
                    .append("  web/")
                    .append(file)
                    .append('\n');
        }
        return adler(lines.toString()) + ".tar.gz";
    }

    private static long adler(String text) {
        Adler32 sum = new Adler32();
        sum.update(text.getBytes(UTF_8));
        return sum.getValue();
    }

    private void fromRepository(
            String name, String version, String chartSpec, String spec, Map<String, Object> status, String... flags)
            throws Exception {
        String chart = team.namespace + "-" + name;
        String fields = chartSpec + " chart: web, version: '*', sourceRef: {kind: HelmRepository, name: charts}";
        team.api.apply(
                YamlReader.read(
                                "{apiVersion: %s, kind: HelmChart, metadata: {name: %s, namespace: %s, labels: {helm.toolkit.fluxcd.io/name: %s, helm.toolkit.fluxcd.io/namespace: %3$s}}, spec: {%s, interval: 1h0m0s, reconcileStrategy: ChartVersion}}"
                                        .formatted(SOURCES, chart, team.namespace, name, fields)
                                        .getBytes(UTF_8),
                                name)
                        .get(0)
                        .content(),
                "helm-controller");
        offer("HelmChart", chart, "web-" + version + ".tgz", version);
        Map<String, Object> all = new HashMap<>(status);
        all.put("helmChart", team.namespace + "/" + chart);
        release(name, version, "chart: {spec: {" + fields + "}}, " + spec, all, flags);
    }

    private void offer(String kind, String name, String file, String revision) throws Exception {
        Path archive = charts.folder.resolve(file);
        leave(
                rig,
                team,
                kind,
                name,
                "Succeeded",
                Map.of(
                        "artifact",
                        new Artifact(
                                "old/" + file,
                                store + "/" + file,
                                revision,
                                Digests.of(archive),
                                TIME,
                                Files.size(archive),
                                Map.of())));
    }

    private void release(String name, String version, String spec, Map<String, Object> more, String... flags)
            throws Exception {
        charts.helm(Stream.concat(Stream.of("install", name, "web-" + version + ".tgz"), Stream.of(flags))
                .toArray(String[]::new));
        Charts.release(team, name, spec);
        Map<String, Object> status = new HashMap<>(more);
        status.putAll(Map.of(
                "storageNamespace",
                team.namespace,
                "lastAttemptedGeneration",
                1,
                "lastAttemptedRevision",
                version,
                "lastAttemptedReleaseAction",
                "install",
                "history",
                List.of(new HelmStatus.Snapshot(
                        null,
                        Digests.of(name),
                        name,
                        team.namespace,
                        1,
                        "deployed",
                        null,
                        "web",
                        version,
                        null,
                        Digests.of(""),
                        TIME,
                        TIME,
                        null,
                        null,
                        null))));
        leave(rig, team, "HelmRelease", name, "InstallSucceeded", status);
    }

    /** Gives a resource these fields of status, and says that it is ready. */
    static void leave(Rig rig, Team team, String kind, String name, String reason, Map<String, Object> fields)
            throws Exception {
        ObjectNode status = ((ObjectNode) Json.tree(fields)).put("observedGeneration", 1);
        status.set(
                "conditions",
                Json.tree((kind.equals("HelmRelease") ? Stream.of("Ready", "Released") : Stream.of("Ready"))
                        .map(type -> new Condition(TIME, "by Flux", 1L, reason, "True", type))
                        .toList()));
        ObjectId id = ObjectId.of(team.api.apiVersionOf(kind, "").orElseThrow(), kind, team.namespace, name);
        if (!kind.equals("ExternalArtifact")) {
            team.api.merge(id, Json.tree(Map.of("metadata", Map.of("finalizers", List.of(Managed.FINALIZER)))), "gotk");
        }
        Child.run(
                Launched.install(Program.KUBECTL),
                rig.folder,
                Map.of("KUBECONFIG", rig.sandbox.kubeconfig().toString(), "HOME", rig.folder.toString()),
                "-n",
                team.namespace,
                "patch",
                kind,
                name,
                "--subresource=status",
                "--type=merge",
                "-p",
                Json.write(Map.of("status", status)));
    }

    /** The names of Helm's revisions, and the version of each object of the releases. */
    Map<String, String> fingerprint() throws Exception {
        Map<String, String> found = new TreeMap<>();
        for (JsonNode secret : team.api.list(ObjectId.of("v1", "Secret", team.namespace, ""), "owner=helm")) {
            found.put(ObjectId.of(secret).name(), Json.text(secret, "/metadata/resourceVersion"));
        }
        for (String name : Stream.concat(SOUND.stream(), Stream.of(ASKEW)).toList()) {
            found.put(
                    name,
                    team.text("ConfigMap", name, "/metadata/resourceVersion") + " "
                            + team.text("Deployment", name, "/metadata/generation")
                            + team.get("Deployment", name).at("/metadata/labels"));
        }
        return found;
    }

    @Override
    public void close() {
        closer.close();
    }
}
