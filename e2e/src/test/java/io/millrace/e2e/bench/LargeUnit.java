package io.millrace.e2e.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The objects of many plain apps under one unit, beside the same creates and deletes with no engine. */
final class LargeUnit {
    private static final String CREATE = "large-cold";
    private static final String PRUNE = "large-prune";
    private static final String PARTS = "large/parts";

    private LargeUnit() {}

    static void measure(Setup setup, int count, List<Engine.Kind> engines) throws Exception {
        List<App> parts = IntStream.range(0, count)
                .mapToObj(number -> new App("part-" + number, false))
                .toList();
        if (engines.contains(Engine.Kind.MILLRACE)) {
            withMillrace(setup, parts);
        }
        if (engines.contains(Engine.Kind.FLOOR)) {
            bare(setup, parts);
        }
        Stream.of(CREATE, PRUNE).forEach(work -> setup.results().addRatio(work, "millrace", "floor"));
    }

    private static void withMillrace(Setup setup, List<App> parts) throws Exception {
        try (Plane plane = new Plane(setup, "large")) {
            Fleet fleet = new Fleet(plane, Engine.Kind.MILLRACE, 0, "");
            MillraceEngine engine = (MillraceEngine) fleet.engine;
            // This one stays, since the prune of a unit that renders nothing is held.
            plane.git.write("large/kept.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: kept\n");
            for (App part : parts) {
                write(plane, part, 1);
            }
            Engine.Push first = fleet.commit(List.of());
            engine.tell(first, List.of());
            fleet.stopwatch.time(CREATE, () -> {
                plane.apply(MillraceEngine.unit("large", "large", ""));
                engine.units.await(Map.of("large", first.hash()));
                plane.awaitImages(parts, App.image(1));
            });
            write(plane, parts.get(0), 2);
            timeCommit(plane, fleet, "large-change-one", parts.subList(0, 1), App.image(2));
            plane.git.delete(PARTS);
            timeCommit(plane, fleet, PRUNE, parts, "");
            fleet.services().recordPeaks("large-memory");
        }
    }

    private static void timeCommit(Plane plane, Fleet fleet, String work, List<App> changed, String image)
            throws Exception {
        MillraceEngine engine = (MillraceEngine) fleet.engine;
        Engine.Push push = fleet.commit(List.of());
        fleet.stopwatch.time(work, () -> {
            engine.tell(push, List.of());
            engine.units.await(Map.of("large", push.hash()));
            plane.awaitImages(changed, image);
        });
    }

    private static void bare(Setup setup, List<App> parts) throws Exception {
        try (Plane plane = new Plane(setup, "large-floor")) {
            Stopwatch stopwatch = new Fleet(plane, Engine.Kind.FLOOR, 0, "").stopwatch;
            List<JsonNode> objects = new ArrayList<>();
            for (App part : parts) {
                objects.addAll(part.objects(1));
            }
            List<JsonNode> made = Collections.synchronizedList(new ArrayList<>());
            stopwatch.time(CREATE, () -> {
                plane.each(objects, object -> made.add(plane.api.apply(object, Plane.MANAGER)));
                plane.awaitImages(parts, App.image(1));
            });
            stopwatch.time(PRUNE, () -> {
                plane.each(made, plane.api::deleteAsItIs);
                plane.awaitImages(parts, "");
            });
        }
    }

    private static void write(Plane plane, App part, int tag) throws IOException {
        plane.git.write(PARTS + "/" + part.name() + ".yaml", App.manifests(part.objectName(), App.image(tag)));
    }
}
