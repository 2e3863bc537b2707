package io.millrace.e2e.bench;

import io.millrace.platform.resource.Crds;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.kube.CrdInstaller;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** No engine: the fewest writes that the work needs, sent straight to the API server. It reads no Git and judges no health. */
final class FloorEngine implements Engine {
    private final Plane plane;
    private final Watch units;

    FloorEngine(Plane plane) throws Exception {
        this.plane = plane;
        CrdInstaller.install(plane.api, Crds.all());
        units = plane.own(
                new Watch(plane, MillraceEngine.UNITS, unit -> Json.text(unit, "/status/lastAppliedRevision")));
    }

    @Override
    public void create(List<App> apps, Push head) throws Exception {
        plane.each(apps, app -> {
            for (JsonNode object : app.objects(head.tag())) {
                plane.api.apply(object, Plane.MANAGER);
            }
        });
    }

    @Override
    public void tell(Push push, List<App> concerned) throws Exception {
        plane.each(push.changed(), app -> edited(app, push.tag()));
        if (concerned.size() > push.changed().size()) {
            plane.each(concerned, app -> report(app, push.hash()));
            units.await(Engine.all(concerned, push.hash()));
        }
    }

    /** Makes the resources whose status is written when all must report a revision. */
    void prepareReports(List<App> apps) throws Exception {
        plane.each(apps, app -> plane.apply(MillraceEngine.unit(app.name(), app.path(), "")));
    }

    private void report(App app, String hash) throws Exception {
        plane.cluster
                .client()
                .getHttpClient()
                .sendAsync(
                        plane.cluster
                                .client()
                                .getHttpClient()
                                .newHttpRequestBuilder()
                                .uri(plane.cluster.client().getMasterUrl()
                                        + plane.api.path(MillraceEngine.id(app)).substring(1) + "/status")
                                .patch(
                                        "application/merge-patch+json",
                                        Json.write(Map.of("status", Map.of("lastAppliedRevision", hash))))
                                .build(),
                        String.class)
                .get();
    }

    @Override
    public void awaitReady(List<App> apps, Push push) {}

    @Override
    public void edited(App app, int tag) throws Exception {
        for (JsonNode object : app.objects(tag)) {
            if (ObjectId.of(object).equals(app.deployment())) {
                plane.api.apply(object, Plane.MANAGER);
            }
        }
    }

    @Override
    public void remove(List<App> apps) {}
}
