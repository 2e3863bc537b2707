package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpHandler;
import io.millrace.events.RevisionChanged;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.SelfSigned;
import io.millrace.sandbox.git.GitBackend;
import io.millrace.sandbox.git.GitOverSsh;
import io.millrace.sandbox.origins.DockerRegistry;
import io.millrace.sandbox.origins.Seaweed;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bouncycastle.crypto.generators.OpenBSDBCrypt;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A change in each kind of source reaches a Ready Kustomization, through the four services and real servers. */
@OnRig
class SourcesTest {
    private static final String REVISION = "/status/artifact/revision";

    @TempDir
    Path folder;

    @AutoClose
    private Origins origins;

    private Rig rig;
    private Team team;

    @BeforeEach
    void join(Rig shared, Team own) {
        rig = shared;
        team = own;
        origins = new Origins(team);
    }

    @Test
    @Alone
    void aSignedWebhookToAnyReplicaBringsACommitOverHttps() throws Exception {
        SelfSigned identity = new SelfSigned(folder);
        HttpHandler git = new GitBackend(Launched.install(Program.GIT), rig.folder.resolve("git"));
        String url = origins.own(LocalServer.https(identity.serverContext(), exchange -> {
                    if ("Basic dXNlcjpodW50ZXIy"
                            .equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
                        git.handle(exchange);
                    } else {
                        exchange.sendResponseHeaders(403, -1);
                        exchange.close();
                    }
                }))
                .url();
        origins.secret("git", Map.of("username", "user", "password", "hunter2", "ca.crt", identity.pem()));
        String first = commit("1");
        origins.put(
                "GitRepository",
                "app",
                "url: '" + url + "/" + team.namespace + "', interval: 1h, ref: {branch: main}, secretRef: {name: git}");
        team.unit("app", "");
        team.awaitReady("app", first);

        String receiver =
                "type: github, events: [push], secretRef: {name: hook}, resources: [{kind: GitRepository, name: '*', matchLabels: {team: ours}}], resourceFilter: ";
        origins.put("Receiver", "hook", receiver + "'req.ref =='");
        origins.awaitReady("Receiver", "hook", "InvalidCELExpression");
        origins.put("Receiver", "hook", receiver + "'req.ref == \"refs/heads/main\" && res.metadata.name == \"app\"'");
        origins.awaitReady("Receiver", "hook", "TokenNotFound");
        origins.secret("hook", Map.of("token", "sesame"));
        String path = origins.awaitNew("Receiver", "hook", "/status/webhookPath", "");
        assertThat(path)
                .isEqualTo(Digests.of("sesame" + "hook" + team.namespace).replace("sha256:", "/hook/"));

        String hook = rig.sandbox.environment().get("MILLRACE_WEBHOOK_URL") + path;
        String push = "{\"ref\": \"refs/heads/main\"}";
        eventually(() -> assertThat(Hooks.post(hook, "push", "sesame", push.replace("main", "other")))
                .isEqualTo(200));
        assertThat(List.of(
                        Hooks.post(hook, "push", "guess", push),
                        Hooks.post(hook, "ping", "sesame", push),
                        Hooks.post(hook + "0", "push", "sesame", push),
                        Hooks.post(hook, "push", "sesame", " ".repeat(3 << 20) + push),
                        Hooks.post(hook, "push", "sesame", "{}")))
                .containsExactly(400, 400, 404, 413, 500);
        assertThat(origins.get("GitRepository", "app").at("/metadata/annotations"))
                .isEmpty();

        // One of the two replicas does not own the source.
        Ports ports = PortRanges.take();
        try (Launched replica = rig.launch(
                "source-watcher",
                Map.of(),
                "--http-address=" + ports.address(Ports.Use.SOURCE_WATCHER),
                "--storage-address=" + ports.address(Ports.Use.ARTIFACTS),
                "--webhook-address=" + ports.address(Ports.Use.WEBHOOKS))) {
            eventually(() -> assertThat(Rig.fetch(ports.url(Ports.Use.SOURCE_WATCHER) + "/readyz"))
                    .startsWith("200"));
            for (String address : List.of(ports.url(Ports.Use.WEBHOOKS) + path, hook)) {
                String revision = commit(address);
                String handled = Json.text(origins.get("GitRepository", "app"), "/status/lastHandledReconcileAt");
                assertThat(Hooks.post(address, "push", "sesame", push)).isEqualTo(200);
                origins.awaitNew("GitRepository", "app", "/status/lastHandledReconcileAt", handled);
                team.awaitReady("app", revision);
                assertThat(team.value("a")).isEqualTo(address);
            }
            assertThat(replica.terminate()).isZero();
        }
        eventually(() -> assertThat(Json.text(origins.get("GitRepository", "app"), "/status/artifact/url"))
                .startsWith(rig.ports.url(Ports.Use.ARTIFACTS)));

        origins.secret("hook", Map.of("token", "rotated"));
        // The handover runs the Receiver again, so the old path may be gone already.
        assertThat(Hooks.post(hook, "push", "sesame", push)).isIn(400, 404);
        flux("reconcile", "receiver", "hook");
        String rotated = origins.awaitNew("Receiver", "hook", "/status/webhookPath", path);
        assertThat(rotated)
                .isEqualTo(Digests.of("rotated" + "hook" + team.namespace).replace("sha256:", "/hook/"));
        eventually(() -> {
            List<Integer> answers = new ArrayList<>();
            for (int i = 0; i < 50; i++) {
                answers.add(Hooks.post(hook.replace(path, rotated), "push", "guess", push));
            }
            assertThat(answers).contains(429);
        });
        assertThat(rig.process("source-watcher").err()).doesNotContain("hunter2", "sesame", path);
    }

    @Test
    @Alone
    void aTagOverSshAndACommitToAnIncludedRepositoryArriveWhileAnotherServerHangs() throws Exception {
        String hanging = origins.own(LocalServer.http(0, exchange -> {})).url();
        for (int i = 0; i < 70; i++) {
            origins.put("GitRepository", "hanging-" + i, "url: '" + hanging + "/" + i + "', interval: 1h, timeout: 1h");
        }

        GitOverSsh server = origins.own(new GitOverSsh(Launched.TOOLBOX, rig.folder.resolve("git"), folder));
        origins.secret(
                "ssh", Map.of("identity", server.authorize("rsa", ""), "known_hosts", server.knownHost("ed25519")));
        String ssh = "url: '" + server.url() + "/" + team.namespace + "', secretRef: {name: ssh}, ";
        String revision = commit("1").replace("main", "v1.0.0");
        team.git.run("tag", "v1.0.0");
        origins.put("GitRepository", "tags", ssh + "interval: 500ms, ref: {semver: '1.x'}");
        team.unit("app", "sourceRef: {kind: GitRepository, name: tags}");
        team.awaitReady("app", revision);
        origins.put(
                "GitRepository",
                "whole",
                ssh + "interval: 1h, ref: {tag: v1.0.0}, include: [{repository: {name: tags}}]");
        String included = origins.awaitNew("GitRepository", "whole", "/status/includedArtifacts/0/revision", "");

        revision = commit("2").replace("main", "v1.1.0");
        team.git.run("tag", "v1.1.0");
        team.awaitReady("app", revision);
        assertThat(team.value("a")).isEqualTo("2");
        assertThat(origins.awaitNew("GitRepository", "whole", "/status/includedArtifacts/0/revision", included))
                .isEqualTo(revision);
    }

    @Test
    void anObjectInSeaweedFsArrivesAndAnOutageIsToldOnce() throws Exception {
        Seaweed store = origins.own(new Seaweed(Launched.TOOLBOX, folder));
        store.put("apps/shop/a.yaml", configMap("a", "1"));
        Map<String, String> keys = Map.of("accesskey", Seaweed.ACCESS_KEY, "secretkey", Seaweed.SECRET_KEY);
        origins.secret("s3", keys);
        origins.put(
                "Bucket",
                "app",
                "endpoint: '" + store.endpoint()
                        + "', insecure: true, bucketName: apps, prefix: shop/, interval: 300ms, secretRef: {name: s3}");
        team.unit("app", "sourceRef: {kind: Bucket, name: app}, path: shop");
        String first = origins.awaitNew("Bucket", "app", REVISION, "");
        team.awaitReady("app", first);

        origins.secret("s3", Map.of("accesskey", Seaweed.ACCESS_KEY, "secretkey", "hunter2"));
        origins.awaitReady("Bucket", "app", "False", "SignatureDoesNotMatch");
        store.put("apps/shop/a.yaml", configMap("a", "2"));
        assertThat(Json.text(origins.get("Bucket", "app"), REVISION)).isEqualTo(first);
        origins.secret("s3", keys);

        team.awaitReady("app", origins.awaitNew("Bucket", "app", REVISION, first));
        assertThat(team.value("a")).isEqualTo("2");
        eventually(() -> assertThat(team.events().stream().filter(event -> event.topic() == Topic.REVISIONS))
                .map(Event::type)
                .containsExactly("RevisionChanged", "SourceFailed", "SourceRecovered", "RevisionChanged"));
        eventually(() -> assertThat(flux("events", "--for=Bucket/app"))
                .contains("NewArtifact", "BucketOperationFailed", "Succeeded"));
    }

    @Test
    void anArtifactThatFluxPushesToARegistryArrives() throws Exception {
        DockerRegistry registry = origins.own(new DockerRegistry(
                Launched.TOOLBOX,
                folder.resolve("registry"),
                "user:" + OpenBSDBCrypt.generate("hunter2".toCharArray(), new byte[16], 4)));
        Path files = Files.createDirectory(folder.resolve("files"));
        flux("create", "secret", "oci", "pull", "--url=" + registry.host(), "--username=user", "--password=hunter2");
        origins.put(
                "OCIRepository",
                "app",
                "url: 'oci://" + registry.host()
                        + "/shop', insecure: true, interval: 300ms, ref: {semver: '1.x'}, secretRef: {name: pull}");
        team.unit("app", "sourceRef: {kind: OCIRepository, name: app}");

        for (String version : List.of("1.0.0", "1.1.0")) {
            Files.writeString(files.resolve("a.yaml"), configMap("a", version));
            team.awaitReady(
                    "app",
                    version + "@"
                            + registry.push(
                                    "shop:" + version,
                                    files,
                                    "--revision=main@sha1:" + version,
                                    "--creds=user:hunter2"));
            assertThat(team.value("a")).isEqualTo(version);
        }
        eventually(() -> assertThat(team.events(RevisionChanged.class))
                .map(RevisionChanged::getOriginRevision)
                .containsExactly("main@sha1:1.0.0", "main@sha1:1.1.0"));
        flux("reconcile", "source", "oci", "app");
        assertThat(flux("get", "sources", "oci")).contains("1.1.0@sha256:", "True");
    }

    @Test
    void anotherProducersArtifactArrives() throws Exception {
        Path archive = folder.resolve("artifact.tgz");
        String url = origins.own(LocalServer.http(0, exchange -> {
                    try (exchange) {
                        exchange.sendResponseHeaders(200, 0);
                        Files.copy(archive, exchange.getResponseBody());
                    }
                }))
                .url();
        origins.put("ExternalArtifact", "app", "");
        team.unit("app", "sourceRef: {kind: ExternalArtifact, name: app}");

        for (String revision : List.of("one", "two")) {
            commit(revision);
            team.git.run("archive", "--output=" + archive, "HEAD");
            Artifact artifact = new Artifact(
                    "app.tgz", url + "/app.tgz", revision, Digests.of(archive), "2026-01-06T10:00:00Z", null, Map.of());
            run(
                    Program.KUBECTL,
                    "patch",
                    "externalartifact",
                    "app",
                    "--subresource=status",
                    "--type=merge",
                    "--patch=" + Json.write(Map.of("status", Map.of("artifact", artifact))));
            team.awaitReady("app", revision);
            assertThat(team.value("a")).isEqualTo(revision);
        }
    }

    @Test
    void aCommitWakesTheChartThatIsPackagedFromIt() throws Exception {
        team.git
                .write("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}")
                .commit("First");
        origins.put("HelmChart", "web", "chart: web, sourceRef: {kind: GitRepository, name: app}, interval: 1h");
        team.source();
        assertThat(origins.awaitNew("HelmChart", "web", REVISION, "")).isEqualTo("1.0.0");

        team.git
                .write("web/Chart.yaml", "{apiVersion: v2, name: web, version: 1.1.0}")
                .commit("Second");
        eventually(() -> assertThat(team.events(RevisionChanged.class))
                .map(changed -> changed.getPreviousRevision() + " " + changed.getRevision())
                .contains("1.0.0 1.1.0"));
        assertThat(run(Program.HELM, "show", "chart", Json.text(origins.get("HelmChart", "web"), "/status/url")))
                .contains("version: 1.1.0");
    }

    private String commit(String value) throws Exception {
        return team.git.write("a.yaml", configMap("a", value)).commit("Change");
    }

    private String flux(String... arguments) throws Exception {
        return run(Program.FLUX, arguments);
    }

    private String run(Program program, String... arguments) throws Exception {
        return Child.run(
                Launched.install(program),
                folder,
                Map.of("KUBECONFIG", rig.sandbox.kubeconfig().toString()),
                Stream.concat(Stream.of(arguments), Stream.of("--namespace=" + team.namespace))
                        .toArray(String[]::new));
    }
}
