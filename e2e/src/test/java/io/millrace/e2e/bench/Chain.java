package io.millrace.e2e.bench;

/** Units that each depend on the one before. */
final class Chain {
    private static final int LINKS = 12;
    private static final int ROUNDS = 5;

    private Chain() {}

    /** Each commit changes every link, so each must be applied and found healthy before the next starts. */
    static void measure(Setup setup) throws Exception {
        try (Plane plane = new Plane(setup, "chain")) {
            Fleet fleet = new Fleet(plane, Engine.Kind.MILLRACE, LINKS, "");
            String after = "";
            for (App app : fleet.apps) {
                plane.apply(MillraceEngine.unit(app.name(), app.path(), after));
                after = "dependsOn: [{name: " + app.name() + "}]";
            }
            fleet.settle(fleet.commit(fleet.apps));
            for (int round = 0; round < ROUNDS; round++) {
                Engine.Push push = fleet.commit(fleet.apps);
                fleet.stopwatch.time("chain", () -> fleet.settle(push));
            }
        }
    }
}
