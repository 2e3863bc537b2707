package io.millrace.e2e.bench;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Something that brings apps from Git to a cluster. */
interface Engine {
    /** The engines that can be compared. */
    enum Kind {
        MILLRACE,
        ARGOCD,
        FLOOR,
        UNIT_FLOOR;

        String word() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }

        /** The flag takes this spelling. */
        @Override
        public String toString() {
            return word();
        }

        /** The repository must have a commit. */
        Engine start(Plane plane) throws Exception {
            return switch (this) {
                case MILLRACE -> new MillraceEngine(plane);
                case ARGOCD -> new ArgoEngine(plane);
                case FLOOR -> new FloorEngine(plane, false);
                case UNIT_FLOOR -> new FloorEngine(plane, true);
            };
        }
    }

    /** A commit, which gave {@code changed} the image tag {@code tag}. */
    record Push(String hash, List<App> changed, int tag) {}

    /** Makes a unit for each app. */
    void create(List<App> apps, Push head) throws Exception;

    /** Tells of a commit as the engine's webhook would, so that at least {@code concerned} take it up. */
    void tell(Push push, List<App> concerned) throws Exception;

    /** Returns once each app is reported healthy at this commit. */
    void awaitReady(List<App> apps, Push push) throws Exception;

    /** An app's Deployment has been edited by hand. An engine finds that out by itself. */
    default void edited(App app, int tag) throws Exception {}

    /** Removes the apps' units, and returns when they are gone. */
    void remove(List<App> apps) throws Exception;

    static Map<String, String> all(List<App> apps, String word) {
        return apps.stream().collect(Collectors.toMap(App::name, app -> word));
    }
}
