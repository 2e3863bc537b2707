package io.millrace.e2e.bench;

import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.millrace.platform.resource.Crds;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.kube.CrdInstaller;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** No engine: the fewest writes that the work needs, sent straight to the API server. It reads no Git and judges no health. */
final class FloorEngine implements Engine {
    private final Plane plane;
    private final boolean withUnits;
    private final Watch units;

    /** {@code withUnits} adds what Flux's API demands: each app's unit, its finalizer, and one status for each change. */
    FloorEngine(Plane plane, boolean withUnits) throws Exception {
        this.plane = plane;
        this.withUnits = withUnits;
        CrdInstaller.install(plane.api, Crds.all());
        units = plane.own(
                new Watch(plane, MillraceEngine.UNITS, unit -> Json.text(unit, "/status/lastAppliedRevision")));
    }

    @Override
    public void create(List<App> apps, Push head) throws Exception {
        plane.each(apps, app -> {
            if (withUnits) {
                plane.apply(MillraceEngine.unit(app.name(), app.path(), ""));
                plane.api.merge(
                        MillraceEngine.id(app),
                        Json.tree(Map.of("metadata", Map.of("finalizers", List.of(Managed.FINALIZER)))),
                        Plane.MANAGER);
            }
            List<JsonNode> objects = app.objects(head.tag());
            for (JsonNode object : objects) {
                plane.api.apply(object, Plane.MANAGER);
            }
            if (withUnits) {
                ObjectNode status = status(head.hash());
                ArrayNode entries = status.putObject("inventory").putArray("entries");
                objects.stream()
                        .map(ObjectId::of)
                        .forEach(id ->
                                entries.addObject().put("id", id.inventoryId()).put("v", id.version()));
                write(app, status);
            }
        });
    }

    @Override
    public void tell(Push push, List<App> concerned) throws Exception {
        if (withUnits) {
            Set<App> changed = Set.copyOf(push.changed());
            plane.each(concerned, app -> {
                if (changed.contains(app)) {
                    edited(app, push.tag());
                }
                write(app, status(push.hash()));
            });
            return;
        }
        plane.each(push.changed(), app -> edited(app, push.tag()));
        if (concerned.size() > push.changed().size()) {
            plane.each(concerned, app -> write(app, status(push.hash())));
            units.await(Engine.all(concerned, push.hash()));
        }
    }

    /** Makes the resources whose status is written when all must report a revision. */
    void prepareReports(List<App> apps) throws Exception {
        if (!withUnits) {
            plane.each(apps, app -> plane.apply(MillraceEngine.unit(app.name(), app.path(), "")));
        }
    }

    private ObjectNode status(String hash) {
        ObjectNode status = Json.object().put("lastAppliedRevision", hash);
        if (withUnits) {
            status.put("lastAttemptedRevision", hash)
                    .put("observedGeneration", 1)
                    .putArray("conditions")
                    .addObject()
                    .put("type", "Ready")
                    .put("status", "True")
                    .put("observedGeneration", 1)
                    .put("reason", "ReconciliationSucceeded")
                    .put("message", "Applied revision: " + hash)
                    .put(
                            "lastTransitionTime",
                            Instant.now().truncatedTo(ChronoUnit.SECONDS).toString());
        }
        return status;
    }

    private void write(App app, ObjectNode status) throws Exception {
        HttpClient http = plane.cluster.client().getHttpClient();
        String uri = plane.cluster.client().getMasterUrl()
                + plane.api.path(MillraceEngine.id(app)).substring(1) + "/status";
        HttpResponse<String> answer = http.sendAsync(
                        http.newHttpRequestBuilder()
                                .uri(uri)
                                .patch("application/merge-patch+json", Json.write(Map.of("status", status)))
                                .build(),
                        String.class)
                .get();
        if (!answer.isSuccessful()) {
            throw new IOException("the status of " + app.name() + " was refused: " + answer.body());
        }
    }

    @Override
    public void awaitReady(List<App> apps, Push push) throws Exception {
        if (withUnits) {
            units.await(Engine.all(apps, push.hash()));
        }
    }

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
