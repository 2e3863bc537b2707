package io.millrace.cli.planning;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A Kustomization's variables in a plan, with placeholders for those that are secret or unknown. */
final class BuildVariables {
    private static final Pattern USE = Pattern.compile("\\$\\{([_A-Za-z]\\w*+)(:?[-=])?");

    private final ObjectNode unit;
    private final ObjectNode values = Json.object();
    private final Set<String> known;
    private final List<ObjectId> absent = new ArrayList<>();
    private final List<String> doubts;

    /** Writes the variables into the spec of {@code unit}. What cannot be known is added to {@code doubts}. */
    BuildVariables(ObjectNode unit, References around, Placeholders placeholders, List<String> doubts) {
        this.unit = unit;
        this.doubts = doubts;
        for (JsonNode from : unit.at("/spec/postBuild/substituteFrom")) {
            ObjectId id = ObjectId.of(
                    "v1", Json.text(from, "/kind"), ObjectId.of(unit).namespace(), Json.text(from, "/name"));
            Optional<ObjectNode> holder =
                    Recipes.holder(id, from.path("optional").asBoolean(false), around, doubts);
            holder.ifPresent(found ->
                    found.path("data").propertyNames().forEach(key -> values.put(key, placeholders.value(found, key))));
            if (holder.isEmpty() && !around.isDeleted(id)) {
                absent.add(id);
            }
        }
        Json.merge(values, unit.at("/spec/postBuild/substitute"));
        known = Set.copyOf(values.propertyNames());
        if (unit.at("/spec/postBuild") instanceof ObjectNode post) {
            post.set("substitute", values);
        }
    }

    /** The names that the checkout sets. */
    Set<String> known() {
        return known;
    }

    /** Changes whenever the variables do. */
    String text() {
        return values + " " + absent;
    }

    /**
     * Takes the variables that {@code files} use and the checkout does not set to be in the holders that it lacks.
     *
     * @param before the names that the base sets
     * @return a warning for each of those that is now left to such a holder
     */
    List<String> assumeRest(String files, Set<String> before) {
        if (absent.isEmpty()) {
            return List.of();
        }
        // The holder is taken to have some variable, and without any nothing would be substituted.
        unit.withObject("/spec/postBuild").put("substituteStrategy", "Always");
        Set<String> unset = new LinkedHashSet<>();
        USE.matcher(files)
                .results()
                .filter(use -> !known.contains(use.group(1)))
                .forEach(use -> {
                    unset.add(use.group(1));
                    if (use.group(2) == null) {
                        values.put(use.group(1), Placeholders.unknown(absent, use.group(1)));
                    }
                });
        List<String> defaulted =
                unset.stream().filter(name -> !values.has(name)).toList();
        if (!defaulted.isEmpty()) {
            doubts.add(
                    "the defaults of " + String.join(", ", defaulted) + " are used, though the cluster may set them");
        }
        String holders = absent.stream().map(ObjectId::toString).collect(Collectors.joining(" or "));
        return unset.stream()
                .filter(before::contains)
                .map(name -> "the change removes the variable " + name + ", which it still uses; that is unset unless "
                        + holders + " has it")
                .toList();
    }
}
