package io.millrace.e2e.bench;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.programs.ProgramCache;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;

/** Argo CD's core, which is its controller, its repo server and Redis, with every setting that we know to make it quicker. */
final class ArgoEngine implements Engine {
    static final Program ARGOCD = Program.of("argocd", "argocd-cli=3.4.3");
    static final Program REDIS = Program.of("redis-server", "redis-server=8.8.0");

    private static final String API = "argoproj.io/v1alpha1";

    private final Plane plane;
    private final Watch applications;

    ArgoEngine(Plane plane) throws Exception {
        this.plane = plane;
        configure();
        launch();
        applications = plane.own(new Watch(
                plane,
                "/apis/" + API + "/applications",
                application -> Json.text(application, "/status/sync/status").equals("Synced")
                                && Json.text(application, "/status/health/status")
                                        .equals("Healthy")
                        ? Json.text(application, "/status/sync/revision")
                        : "not ready"));
    }

    private void configure() throws Exception {
        for (String kind : List.of("Application", "AppProject")) {
            // Argo CD's own CRDs have no status subresource either.
            plane.apply("""
                    apiVersion: apiextensions.k8s.io/v1
                    kind: CustomResourceDefinition
                    metadata: {name: %1$ss.argoproj.io}
                    spec:
                      group: argoproj.io
                      names: {kind: %2$s, plural: %1$ss}
                      scope: Namespaced
                      versions:
                      - {name: v1alpha1, served: true, storage: true,
                         schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
                    """.formatted(kind.toLowerCase(Locale.ROOT), kind));
            Plane.until(
                    kind + " is served",
                    () -> plane.api.namespaced(ObjectId.of(API, kind, "", "")).isPresent());
        }
        plane.apply("{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}");
        String part = "app.kubernetes.io/part-of: argocd";
        put("v1", "Secret", "argocd-secret", part, "stringData: {server.secretkey: " + UUID.randomUUID() + "}");
        put(
                "v1",
                "Secret",
                "apps",
                "argocd.argoproj.io/secret-type: repository",
                "stringData: {type: git, url: '" + plane.gitUrl + "'}");
        // Nothing here gives an Ingress an address, and Millrace does not wait for one either.
        put("v1", "ConfigMap", "argocd-cm", part, """
                data:
                  resource.customizations.health.networking.k8s.io_Ingress: 'return {status = "Healthy"}'
                  resource.customizations.ignoreResourceUpdates.all: 'jsonPointers: [/status]'
                  resource.exclusions: '[{kinds: [Endpoints, EndpointSlice, Lease], apiGroups: ["*"]}]'
                """);
        put(
                API,
                "AppProject",
                "default",
                "",
                "spec: {sourceRepos: ['*'], destinations: [{server: '*', namespace: '*'}]}");
    }

    private void put(String apiVersion, String kind, String name, String label, String rest) throws Exception {
        plane.apply("apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: argocd, labels: {%s}}\n%s"
                .formatted(apiVersion, kind, name, label, rest));
    }

    private void launch() throws Exception {
        int redis = Ports.freeFrom(plane.ports.base() + Ports.COUNT).base();
        String redisServer = plane.setup.toolbox().install(REDIS).toString();
        plane.start(
                "redis",
                Map.of(),
                List.of(redisServer, "--bind", Ports.HOST, "--port", "" + redis, "--save", "", "--appendonly", "no"));
        Plane.until(
                "Redis serves",
                () -> Files.readString(plane.folder.resolve("logs/redis.log")).contains("Ready to accept"));
        run(
                "repo-server",
                redis,
                "--disable-tls --address=%1$s --port=%2$d --metrics-address=%1$s --metrics-port=%3$d"
                        .formatted(Ports.HOST, redis + 1, redis + 2));
        Plane.awaitOk("http://" + Ports.HOST + ":" + (redis + 2) + "/healthz");
        run("application-controller", redis, """
                --namespace=argocd --repo-server=%1$s:%2$d --repo-server-plaintext --metrics-port=%3$d
                --commit-server=%1$s:%4$d --status-processors=50 --operation-processors=25
                --kubectl-parallelism-limit=0 --enable-k8s-event=none --app-resync=3600 --app-resync-jitter=0
                --self-heal-timeout-seconds=0 --self-heal-backoff-timeout-seconds=0
                """.formatted(Ports.HOST, redis + 1, redis + 3, redis + 4));
        Plane.awaitOk("http://" + Ports.HOST + ":" + (redis + 3) + "/healthz");
    }

    private void run(String part, int redis, String flags) throws Exception {
        ProgramCache toolbox = plane.setup.toolbox();
        Path home = Files.createDirectories(plane.folder.resolve("tmp"));
        Map<String, String> variables = new HashMap<>(Map.of(
                "ARGOCD_FAKE_IN_CLUSTER", "true",
                "ARGOCD_GPG_ENABLED", "false",
                "ARGOCD_GIT_MODULES_ENABLED", "false",
                "ARGOCD_K8S_CLIENT_QPS", "2000",
                "ARGOCD_K8S_CLIENT_BURST", "4000",
                "ARGOCD_CLUSTER_CACHE_BATCH_EVENTS_PROCESSING", "false",
                "ARGOCD_SYNC_WAVE_DELAY", "0",
                "GOGC", "400"));
        variables.putAll(Map.of(
                "ARGOCD_BINARY_NAME", "argocd-" + part,
                // Relative to the process's folder, since a socket's path must be short.
                "ARGOCD_ASK_PASS_SOCK", "askpass.sock",
                "KUBECONFIG", plane.kubeconfig.toString(),
                "HOME", home.toString(),
                "TMPDIR", home.toString(),
                "GIT_CEILING_DIRECTORIES", home.toString(),
                "PATH",
                        toolbox.install(Program.KUSTOMIZE).getParent() + ":"
                                + toolbox.install(Program.GIT).getParent() + ":/usr/bin:/bin"));
        List<String> command = new ArrayList<>(List.of(
                toolbox.install(ARGOCD).toString(),
                "--redis=" + Ports.HOST + ":" + redis,
                "--redis-compress=none",
                "--loglevel=warn"));
        command.addAll(List.of(flags.strip().split("\\s+")));
        if (part.endsWith("controller")) {
            command.add("--kubeconfig=" + plane.kubeconfig);
        }
        plane.start(part, variables, command);
    }

    @Override
    public void create(List<App> apps, Push head) throws Exception {
        plane.each(apps, app -> plane.apply("""
                apiVersion: %s
                kind: Application
                metadata:
                  name: %s
                  namespace: argocd
                  annotations: {argocd.argoproj.io/manifest-generate-paths: .}
                spec:
                  project: default
                  source: {repoURL: '%s', targetRevision: main, path: %s}
                  destination: {name: in-cluster, namespace: %s}
                  syncPolicy:
                    automated: {prune: true, selfHeal: true}
                    syncOptions: [ServerSideApply=true, ApplyOutOfSyncOnly=true, Validate=false]
                """.formatted(API, app.name(), plane.gitUrl, app.path(), Plane.APPS)));
    }

    @Override
    public void tell(Push push, List<App> concerned) throws Exception {
        refresh(concerned.stream().map(App::name).toList());
    }

    /** An Application can stay Progressing until it is looked at again. */
    @Override
    public void awaitReady(List<App> apps, Push push) throws Exception {
        applications.await(Engine.all(apps, push.hash()), names -> {
            System.err.println("argocd: refreshing " + names.size() + " that are not ready after 3 s of silence");
            refresh(names);
        });
    }

    private void refresh(List<String> names) throws Exception {
        plane.each(names, name -> plane.annotate(id(name), "argocd.argoproj.io/refresh", "normal"));
    }

    @Override
    public void remove(List<App> apps) throws Exception {
        plane.each(
                apps,
                app -> plane.api.deleteAsItIs(plane.api.get(id(app.name())).orElseThrow()));
        applications.await(Engine.all(apps, ""));
    }

    private static ObjectId id(String name) {
        return ObjectId.of(API, "Application", "argocd", name);
    }
}
