package io.millrace.cli.planning;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Checks {@code --source}, since a misspelt one would leave the units of the real source out of the plan. */
final class NamedSources {
    private NamedSources() {}

    /** {@code assumedRoot} means that the root was made up from the first name, and so proves nothing. */
    static void check(List<String> names, List<PlannedUnit> units, boolean assumedRoot) {
        Set<String> found = new TreeSet<>();
        boolean buildsOthers = false;
        for (PlannedUnit unit : units) {
            if (!assumedRoot || unit.parent.isPresent()) {
                sourcesOf(unit.object).forEach(found::add);
                buildsOthers |= unit.placement.id().kind().equals("Kustomization")
                        && Json.text(unit.object, "/spec/sourceRef/kind").equals("GitRepository");
            }
            unit.objects()
                    .filter(object -> ObjectId.of(object).group().startsWith("source."))
                    .flatMap(NamedSources::sourcesOf)
                    .forEach(found::add);
        }
        // A folder of plain objects says nothing of the source that brings it.
        for (String name :
                names.stream().skip(assumedRoot && !buildsOthers ? 1 : 0).toList()) {
            if (found.stream().noneMatch(source -> source.equals(name) || source.endsWith("/" + name))) {
                throw new Refusal("--source " + name + " matches no source"
                        + (found.isEmpty()
                                ? ""
                                : "; the cluster has " + Texts.cap(Texts.oneLine(String.join(", ", found)), 500)));
            }
        }
    }

    /** The source that an object is, and those that it names. */
    private static Stream<String> sourcesOf(JsonNode object) {
        ObjectId id = ObjectId.of(object);
        Stream<String> named = Stream.concat(
                        Stream.of("/spec/sourceRef", "/spec/chartRef", "/spec/chart/spec/sourceRef")
                                .map(object::at),
                        object.at("/spec/sources").valueStream())
                .filter(ref -> ref.has("name"))
                .map(ref -> ref.path("namespace").asString(id.namespace()) + "/" + Json.text(ref, "/name"));
        return id.group().equals(Source.GROUP)
                ? Stream.concat(Stream.of(id.namespace() + "/" + id.name()), named)
                : named;
    }
}
