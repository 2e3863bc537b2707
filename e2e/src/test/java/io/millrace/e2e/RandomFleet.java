package io.millrace.e2e;

import static java.util.stream.Collectors.joining;

import io.millrace.sandbox.git.GitFolder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A cluster's folder with nested Kustomizations, variables, a generator and a release, which changes at random. */
final class RandomFleet {
    private static final List<String> UNITS = List.of("one", "two", "three");

    /** A ConfigMap in a unit's folder. */
    private record Item(String unit, int value, boolean kept) {}

    private final Random random;
    private final Team team;
    private final Map<String, Item> items = new TreeMap<>();
    private final Map<String, String> specs = new TreeMap<>();
    private final Map<String, Integer> settings =
            new TreeMap<>(Map.of("variable", 0, "literal", 0, "value", 0, "chart", 0, "parts", 2, "patch", 0));

    /** A unit that comes back gets a new object, since a plan cannot know of an orphan that an earlier commit has left. */
    private final Map<String, Integer> births = new HashMap<>();

    private int next;

    RandomFleet(Team team, long seed) {
        this.team = team;
        this.random = new Random(seed);
        for (String unit : UNITS) {
            specs.put(unit, "");
            IntStream.range(0, 3).forEach(unused -> items.put("item-" + next++, new Item(unit, 0, next % 4 == 0)));
        }
    }

    /** The Kustomizations that the files hold. */
    List<String> units() {
        return Stream.concat(Stream.of("app", "group", "built"), specs.keySet().stream())
                .toList();
    }

    /** A unit that is removed may first run on the new commit or not, so no commit both changes and removes one. */
    void change(int times) {
        String unit = pick(UNITS);
        if (specs.size() == UNITS.size() && random.nextInt(4) == 0) {
            specs.remove(unit);
            births.put(unit, next++);
            items.values().removeIf(item -> item.unit().equals(unit));
            settings.merge(pick(List.of("literal", "value", "chart", "parts")), 1, Integer::sum);
        } else {
            IntStream.range(0, times).forEach(unused -> change());
        }
    }

    private void change() {
        String unit = pick(UNITS);
        List<String> live = items.keySet().stream()
                .filter(name -> specs.containsKey(items.get(name).unit()))
                .toList();
        String name = live.isEmpty() ? "" : pick(live);
        switch (name.isEmpty() ? 0 : random.nextInt(8)) {
            case 0 -> items.put("item-" + next++, new Item(unit, 0, random.nextInt(3) == 0));
            case 1 -> items.remove(name);
            case 2 ->
                items.computeIfPresent(name, (unused, item) -> new Item(item.unit(), item.value() + 1, item.kept()));
            case 3 ->
                items.computeIfPresent(
                        name, (unused, item) -> new Item(pick(List.copyOf(specs.keySet())), item.value(), item.kept()));
            case 4 ->
                specs.put(
                        unit,
                        pick(List.of("", "prune: false, ", "commonMetadata: {labels: {round: r" + next++ + "}}, ")));
            default -> settings.merge(pick(List.copyOf(settings.keySet())), 1, Integer::sum);
        }
    }

    void write() throws Exception {
        GitFolder git = team.git;
        String variables = "postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}, ";
        git.write(
                        "cluster/units.yaml",
                        team.child("app", "path: ./cluster") + "---\n" + team.child("group", "path: ./group") + "---\n"
                                + team.child("built", "path: ./built"))
                .write(
                        "cluster/release.yaml",
                        team.childRelease(
                                        "release",
                                        "values: {parts: %d}, valuesFrom: [{kind: ConfigMap, name: values, valuesKey: key}], postRenderers: [{kustomize: {patches: [{target: {name: part-0}, patch: '- {op: add, path: /data/patch, value: p%d}'}]}}]"
                                                .formatted(1 + settings.get("parts") % 3, settings.get("patch")))
                                .replace("reconcileStrategy: Revision, ", ""))
                .write("cluster/values.yaml", Team.configMap("values", "value: v" + settings.get("value")))
                .write("cluster/variables.yaml", Team.configMap("variables", "v" + settings.get("variable")))
                .write(
                        "group/units.yaml",
                        specs.entrySet().stream()
                                .map(unit -> team.child(
                                                unit.getKey(), variables + unit.getValue() + "path: ./" + unit.getKey())
                                        .replaceFirst("prune: true, (?=.*prune: false)", ""))
                                .collect(joining("---\n")))
                .write(
                        "built/kustomization.yaml",
                        "configMapGenerator: [{name: generated, literals: [key=v" + settings.get("literal") + "]}]")
                .write(
                        "release/Chart.yaml",
                        "{apiVersion: v2, name: release, version: 1.0." + settings.get("chart") + "}")
                .write(
                        "release/templates/parts.yaml",
                        "{{ range until (int .Values.parts) }}\n---\n"
                                + Team.configMap("part-{{ . }}", "{{ $.Values.value }} {{ $.Chart.Version }}")
                                + "{{ end }}");
        for (String unit : specs.keySet()) {
            git.write(
                    unit + "/all.yaml",
                    Team.configMap(unit + "-" + births.getOrDefault(unit, 0), "${key}")
                            + items.entrySet().stream()
                                    .filter(item -> item.getValue().unit().equals(unit))
                                    .map(item ->
                                            "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s%s}, data: {key: v%d}}\n"
                                                    .formatted(
                                                            item.getKey(),
                                                            item.getValue().kept()
                                                                    ? ", annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
                                                                    : "",
                                                            item.getValue().value()))
                                    .collect(joining()));
        }
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
