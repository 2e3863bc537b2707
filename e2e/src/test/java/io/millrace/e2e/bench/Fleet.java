package io.millrace.e2e.bench;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** N apps under one engine, and the pieces of work that are timed on them. */
final class Fleet {
    private static final int WARM_APPS = 20;

    /** What can be compared. All the others need {@code cold} first. */
    enum Work {
        COLD,
        CHANGE_ALL,
        CHANGE_ONE,
        SETTLE_ALL,
        DRIFT;

        /** The flag takes this spelling. */
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    final List<App> apps;
    final Engine engine;
    final Stopwatch stopwatch;

    private final Plane plane;
    private final String suffix;
    private final Map<App, Integer> tags = new HashMap<>();
    private Engine.Push head;
    private int lastTag;

    /** Starts the engine and warms it. {@code suffix} ends the name of each figure. */
    Fleet(Plane plane, Engine.Kind kind, int count, String suffix) throws Exception {
        this.plane = plane;
        this.suffix = suffix;
        apps = App.many("app", count);
        stopwatch = new Stopwatch(plane, kind.word());
        List<App> warm = App.many("warm", WARM_APPS);
        App.writeBase(plane.git);
        head = commit(Stream.concat(apps.stream(), warm.stream()).toList());
        engine = kind.start(plane);
        engine.create(warm, head);
        engine.awaitReady(warm, head);
        for (int round = 0; round < 2; round++) {
            roll(commit(warm), warm);
            engine.awaitReady(warm, head);
        }
        edit(warm.get(0));
        engine.remove(warm);
    }

    static void compare(Setup setup, Engine.Kind kind, int count, int rounds, List<Work> works) throws Exception {
        try (Plane plane = new Plane(setup, kind.word())) {
            Fleet fleet = new Fleet(plane, kind, count, "");
            fleet.cold();
            for (Work work : EnumSet.copyOf(works)) {
                switch (work) {
                    case COLD -> {}
                    case CHANGE_ALL -> fleet.changeAll(rounds);
                    // An even number, so that plain folders and overlays count alike.
                    case CHANGE_ONE -> fleet.changeOne(2 * rounds);
                    case SETTLE_ALL -> fleet.settleAll(rounds);
                    case DRIFT -> fleet.drift(2 * rounds);
                }
            }
            if (kind == Engine.Kind.MILLRACE) {
                setup.results()
                        .addCost(
                                "millrace at the end",
                                "services-mib",
                                fleet.services().sum(Usage::residentMib));
            }
        }
    }

    Services services() {
        return ((MillraceEngine) engine).services;
    }

    void cold() throws Exception {
        // The apps have the first commit's tag, and the warming has moved the branch on.
        Engine.Push first = new Engine.Push(head.hash(), apps, tagOf(apps.get(0)));
        stopwatch.time("cold" + suffix, () -> {
            engine.create(apps, first);
            engine.awaitReady(apps, first);
            awaitLive(apps);
        });
    }

    void changeAll(int rounds) throws Exception {
        for (int round = 0; round < rounds; round++) {
            Engine.Push push = commit(apps);
            stopwatch.time("change-all" + suffix, () -> roll(push, apps));
            engine.awaitReady(apps, push);
        }
    }

    void changeOne(int rounds) throws Exception {
        for (int round = 0; round < rounds; round++) {
            List<App> one = List.of(pick(round, rounds));
            Engine.Push push = commit(one);
            stopwatch.time("change-one" + suffix, () -> roll(push, one));
            engine.awaitReady(one, push);
        }
    }

    void settleAll(int rounds) throws Exception {
        if (engine instanceof FloorEngine floor) {
            floor.prepareReports(apps);
        }
        for (int round = 0; round < rounds; round++) {
            Engine.Push push = commit(List.of(pick(round, rounds)));
            stopwatch.time("settle-all" + suffix, () -> settle(push));
        }
    }

    void drift(int rounds) throws Exception {
        for (int round = 0; round < rounds; round++) {
            App app = pick(round, rounds);
            stopwatch.time("drift" + suffix, () -> edit(app));
        }
    }

    /** Tells of a commit, and returns once it is live and every app reports it. */
    void settle(Engine.Push push) throws Exception {
        roll(push, apps);
        engine.awaitReady(apps, push);
    }

    Engine.Push commit(List<App> changed) throws IOException, InterruptedException {
        lastTag++;
        for (App app : changed) {
            app.write(plane.git, lastTag);
            tags.put(app, lastTag);
        }
        head = new Engine.Push(plane.git.commit("Release " + lastTag).replaceFirst(".*:", ""), changed, lastTag);
        return head;
    }

    private void roll(Engine.Push push, List<App> concerned) throws Exception {
        engine.tell(push, concerned);
        awaitLive(push.changed());
    }

    private void edit(App app) throws Exception {
        ObjectNode patch = Json.object().put("apiVersion", "apps/v1").put("kind", "Deployment");
        patch.putObject("metadata").put("name", app.objectName()).put("namespace", Plane.APPS);
        patch.withObject("/spec/template/spec")
                .putArray("containers")
                .addObject()
                .put("name", "web")
                .put("image", "edited");
        JsonNode edited = plane.api.apply(patch, "a-person");
        engine.edited(app, tagOf(app));
        plane.images.awaitPast(edited, App.image(tagOf(app)));
    }

    private void awaitLive(List<App> changed) throws Exception {
        plane.images.await(changed.stream().collect(Collectors.toMap(App::objectName, app -> App.image(tagOf(app)))));
    }

    private int tagOf(App app) {
        return requireNonNull(tags.get(app));
    }

    /** From all over the list, and a plain folder and an overlay in turn. */
    private App pick(int round, int rounds) {
        return apps.get(((2 * round + 1) * apps.size() / (2 * rounds) / 2 * 2 + round % 2) % apps.size());
    }
}
