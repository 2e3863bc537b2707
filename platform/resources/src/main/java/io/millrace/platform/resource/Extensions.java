package io.millrace.platform.resource;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.schemas.SubjectKey;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What Millrace adds to Flux's resources. Each is an annotation, so it works on Flux's own CRDs. */
public final class Extensions {
    public static final String DEPENDS_ON = "millrace.io/depends-on";
    public static final String DRIFT = "millrace.io/drift";
    public static final String PRUNE_LIMIT = "millrace.io/prune-limit";
    public static final String APPROVE_PRUNE = "millrace.io/approve-prune";
    public static final String APPROVE = "millrace.io/approve";
    public static final String ROLLBACK = "millrace.io/rollback";

    private static final Pattern DEPENDENCY =
            Pattern.compile("([A-Z][A-Za-z0-9]*)(?:\\.([a-z0-9.-]+))?/(?:([a-z0-9-]*)/)?([\\w.:-]+)");

    private Extensions() {}

    public static Optional<String> value(HasMetadata resource, String annotation) {
        return Optional.ofNullable(
                        Specs.orEmpty(resource.getMetadata().getAnnotations()).get(annotation))
                .map(String::strip)
                .filter(value -> !value.isEmpty());
    }

    /** A text that changes whenever one of these annotations does, which leaves the generation as it was. */
    public static String marks(HasMetadata resource) {
        return Stream.of(DEPENDS_ON, DRIFT, PRUNE_LIMIT, APPROVE_PRUNE, APPROVE, ROLLBACK)
                .map(name -> value(resource, name).orElse(""))
                .collect(joining("\n"));
    }

    /** Whether drift of this object is only reported. The object's own annotation comes before the unit's. */
    public static boolean reportsDrift(Unit unit, JsonNode object) {
        String own = object.at("/metadata/annotations").path(DRIFT).asString("");
        return (own.isEmpty() ? value(unit, DRIFT).orElse("") : own).equalsIgnoreCase("report");
    }

    /** Whether a change that fails its health check is undone. */
    public static boolean rollsBack(Unit unit) {
        return value(unit, ROLLBACK).orElse("").equalsIgnoreCase("auto");
    }

    /** Why an annotation cannot be read; empty when all can. */
    public static Optional<String> problem(Unit unit) {
        return entries(unit)
                .filter(entry -> !DEPENDENCY.matcher(entry).matches())
                .findFirst()
                .map(entry -> DEPENDS_ON + ": '" + entry + "' is not Kind/namespace/name or Kind/name")
                .or(() -> value(unit, DRIFT)
                        .filter(mode -> !mode.matches("(?i)report|correct"))
                        .map(mode -> DRIFT + ": '" + mode + "' is neither report nor correct"))
                .or(() -> value(unit, ROLLBACK)
                        .filter(mode -> !mode.matches("(?i)auto|off"))
                        .map(mode -> ROLLBACK + ": '" + mode + "' is neither auto nor off"))
                // Those three mean nothing on a Bundle.
                .filter(unused -> unit.hasSource())
                .or(() -> value(unit, PRUNE_LIMIT)
                        .filter(limit -> PruneLimit.parse(limit).isEmpty())
                        .map(limit -> PRUNE_LIMIT + ": '" + limit + "' is not " + PruneLimit.FORM));
    }

    public static List<Dependency> dependencies(Managed unit) {
        return entries(unit)
                .map(DEPENDENCY::matcher)
                .filter(Matcher::matches)
                .map(entry -> {
                    String home =
                            entry.group(1).equals("Bundle") ? "" : unit.key().namespace();
                    return new Dependency(
                            Specs.or(entry.group(2), ""),
                            new SubjectKey(entry.group(1), requireNonNullElse(entry.group(3), home), entry.group(4)),
                            "");
                })
                .toList();
    }

    private static Stream<String> entries(Managed unit) {
        return Stream.of(value(unit, DEPENDS_ON).orElse("").split("[,\\s]+", -1))
                .filter(entry -> !entry.isEmpty());
    }
}
