package io.millrace.e2e.bench;

import io.millrace.platform.resource.Crds;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.kube.CrdInstaller;
import io.millrace.sandbox.kube.GateInstaller;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** Millrace, with one GitRepository and a Kustomization that waits for health for each app. */
final class MillraceEngine implements Engine {
    static final String UNITS = "/apis/kustomize.toolkit.fluxcd.io/v1/kustomizations";

    private static final ObjectId SOURCE =
            ObjectId.of("source.toolkit.fluxcd.io/v1", "GitRepository", "default", "apps");

    final Services services;
    /** The commit at which each Kustomization is ready. */
    final Watch units;

    private final Plane plane;

    MillraceEngine(Plane plane) throws Exception {
        this.plane = plane;
        CrdInstaller.install(plane.api, Crds.all());
        GateInstaller.install(plane.api);
        services = plane.own(new Services(plane));
        units = plane.own(new Watch(
                plane,
                UNITS,
                unit -> isReady(unit)
                        ? Json.text(unit, "/status/lastAppliedRevision").replaceFirst(".*:", "")
                        : "not ready"));
        plane.apply("""
                apiVersion: source.toolkit.fluxcd.io/v1
                kind: GitRepository
                metadata: {name: apps, namespace: default}
                spec: {url: '%s', interval: 1h, ref: {branch: main}}
                """.formatted(plane.gitUrl));
        plane.own(new Watch(plane, "/apis/source.toolkit.fluxcd.io/v1/gitrepositories", source -> "" + isReady(source)))
                .await(Map.of(SOURCE.name(), "true"));
    }

    static boolean isReady(JsonNode resource) {
        return resource.at("/status/conditions")
                .valueStream()
                .anyMatch(condition -> Json.text(condition, "/type").equals("Ready")
                        && Json.text(condition, "/status").equals("True"));
    }

    /** {@code more} is a line of the spec. */
    static String unit(String name, String path, String more) {
        return """
                apiVersion: kustomize.toolkit.fluxcd.io/v1
                kind: Kustomization
                metadata: {name: %s, namespace: default}
                spec:
                  sourceRef: {kind: GitRepository, name: apps}
                  path: ./%s
                  targetNamespace: %s
                  interval: 1h
                  prune: true
                  wait: true
                  %s
                """.formatted(name, path, Plane.APPS, more);
    }

    static ObjectId id(App app) {
        return ObjectId.of("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "default", app.name());
    }

    @Override
    public void create(List<App> apps, Push head) throws Exception {
        plane.each(apps, app -> plane.apply(unit(app.name(), app.path(), "")));
    }

    /** A Receiver asks the source, and every unit on it then takes the commit up. */
    @Override
    public void tell(Push push, List<App> concerned) throws Exception {
        plane.annotate(SOURCE, Managed.REQUESTED_AT, push.hash());
    }

    @Override
    public void awaitReady(List<App> apps, Push push) throws Exception {
        units.await(Engine.all(apps, push.hash()));
    }

    @Override
    public void remove(List<App> apps) throws Exception {
        plane.each(apps, app -> plane.api.deleteAsItIs(plane.api.get(id(app)).orElseThrow()));
        units.await(Engine.all(apps, ""));
    }
}
