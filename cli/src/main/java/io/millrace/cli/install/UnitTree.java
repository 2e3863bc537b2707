package io.millrace.cli.install;

import com.google.common.base.Strings;
import io.millrace.cli.flux.Repository;
import io.millrace.cli.local.LocalBuilder;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.LocalBuilds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One Kustomization or ResourceSet of a repository, and all that it leads to. */
final class UnitTree {
    /** How the build of one went. */
    enum Verdict {
        BUILT,
        FAILED,
        NOT_BUILT
    }

    /** {@code gap} says what a build had to do without; it may be empty. */
    record Outcome(JsonNode unit, Verdict verdict, String text, String gap) {}

    /** An object, and the file or the build that it is in. */
    record Found(ObjectNode object, String place) {}

    /** What all trees share. {@code strict} builds as the reconciler would, and {@code lenient} lets a variable be unset. */
    record Tools(Repository repository, LocalSources sources, LocalBuilder strict, LocalBuilder lenient) {}

    final Repository.Document root;
    final List<Found> found = new ArrayList<>();
    final List<Outcome> outcomes = new ArrayList<>();

    /** The files of the repository that its builds have read. */
    final Set<String> read = new HashSet<>();

    private final Tools tools;

    UnitTree(Repository.Document root, Tools tools) throws IOException, InterruptedException {
        this.root = root;
        this.tools = tools;
        found.add(new Found(root.content(), root.file()));
        Set<ObjectId> seen = new HashSet<>();
        // Level by level, so that a unit's siblings are known before it is built.
        for (int at = 0; at < found.size(); at++) {
            Found next = found.get(at);
            if (leadsOn(next.object()) && seen.add(ObjectId.of(placed(next.object())))) {
                follow(next);
            }
        }
    }

    static boolean leadsOn(JsonNode object) {
        return ObjectId.of(object).is(Kustomization.GROUP, "Kustomization")
                || ObjectId.of(object).is("fluxcd.controlplane.io", "ResourceSet");
    }

    private void follow(Found unit) throws IOException, InterruptedException {
        String name = unit.place() + ": " + ObjectId.of(unit.object());
        if (ObjectId.of(unit.object()).kind().equals("ResourceSet")) {
            try {
                built(
                        unit,
                        name,
                        ResourceSets.render(placed(unit.object()), tools.lenient()),
                        "the output of " + ObjectId.of(unit.object()),
                        ResourceSets.gap(unit.object()).orElse(""));
            } catch (Refusal e) {
                end(unit, Verdict.NOT_BUILT, name + " was not rendered: " + Texts.describe(e));
            }
        } else if (Compatibility.isSupported(unit.object(), Kustomization.class)) {
            build(unit, name);
        } else {
            end(unit, Verdict.NOT_BUILT, name + " was not built: its spec is not supported");
        }
    }

    private void build(Found found, String name) throws IOException, InterruptedException {
        ObjectNode object = placed(found.object());
        List<String> unknown = inlineVariables(object);
        Kustomization unit = Json.parse(object.toString(), Kustomization.class);
        LocalSources.Unpacked artifact;
        try {
            artifact = tools.sources().of(unit.sourceKey(), this::all);
        } catch (IOException e) {
            end(
                    found,
                    e instanceof LocalSources.Elsewhere ? Verdict.NOT_BUILT : Verdict.FAILED,
                    name + " was not built: " + Texts.describe(e));
            return;
        }
        Path folder =
                artifact.root().resolve("./" + unit.path().replace('\0', '?')).normalize();
        if (!artifact.certain() && (folder.equals(artifact.root()) || !Files.isDirectory(folder))) {
            end(
                    found,
                    Verdict.NOT_BUILT,
                    name + " was not built: " + unit.sourceKey()
                            + " may hold other files than these; if not, pass --source "
                            + unit.sourceKey().name());
            return;
        }
        try {
            LocalBuilds.Printed printed =
                    (unknown.isEmpty() ? tools.strict() : tools.lenient()).print(unit, artifact.root());
            for (String file : printed.files()) {
                read.add(artifact.originOf(file));
            }
            built(
                    found,
                    name,
                    LocalBuilder.objects(printed.yaml(), name),
                    "the build of " + unit.key(),
                    unknown.isEmpty()
                            ? ""
                            : "the variables of " + String.join(", ", unknown) + " are not in this repository");
        } catch (Refusal e) {
            String why = Texts.describe(e).replace(unit.key() + ": ", "");
            boolean remote = why.contains("--no-remote-bases");
            boolean doubtful = remote
                    || !artifact.certain()
                    || unit.path().contains("${")
                    || (!unknown.isEmpty() && why.contains("post build failed"));
            end(
                    found,
                    doubtful ? Verdict.NOT_BUILT : Verdict.FAILED,
                    name
                            + (doubtful ? " was not built: " : " does not build: ")
                            + why.replace(", and --no-remote-bases forbids that", ", and this check fetches nothing"));
        }
    }

    /** Moves the variables that the repository has into the spec, and returns the references that it lacks. */
    private List<String> inlineVariables(ObjectNode unit) {
        List<String> unknown = new ArrayList<>();
        ObjectNode variables = Json.object();
        for (JsonNode from : unit.at("/spec/postBuild/substituteFrom")) {
            String kind = Json.text(from, "/kind");
            String name = Json.text(from, "/name");
            all(kind, ObjectId.of(unit).namespace()).stream()
                    .filter(object -> ObjectId.of(object).name().equals(name))
                    .findFirst()
                    .ifPresentOrElse(
                            object -> Stream.of("data", "stringData")
                                    .flatMap(field -> object.path(field).propertyStream())
                                    .forEach(entry -> variables.put(
                                            entry.getKey(),
                                            kind.equals("Secret") ? "secret" : Json.text(entry.getValue(), ""))),
                            () -> unknown.add(kind + "/" + name));
        }
        if (unit.at("/spec/postBuild") instanceof ObjectNode post) {
            Json.merge(variables, post.path("substitute"));
            post.set("substitute", variables);
        }
        return unknown;
    }

    /** This tree's own come first. A repository may hold several clusters, so the files that are nearest to its root come next. */
    private List<JsonNode> all(String kind, String namespace) {
        Predicate<JsonNode> wanted = object -> Json.text(object, "/kind").equals(kind)
                && List.of("", namespace).contains(ObjectId.of(object).namespace());
        return Stream.<JsonNode>concat(
                        found.stream().map(Found::object).filter(wanted),
                        tools.repository().documents().stream()
                                .filter(document -> wanted.test(document.content()))
                                .sorted(Comparator.comparingInt(
                                        document -> -Strings.commonPrefix(document.file(), root.file())
                                                .lastIndexOf('/')))
                                .map(Repository.Document::content))
                .toList();
    }

    private void built(Found unit, String name, List<ObjectNode> objects, String place, String gap) {
        objects.forEach(object -> found.add(new Found(object, place)));
        outcomes.add(new Outcome(unit.object(), Verdict.BUILT, name + " builds " + objects.size() + " objects", gap));
    }

    private void end(Found unit, Verdict verdict, String text) {
        outcomes.add(new Outcome(unit.object(), verdict, text, ""));
    }

    /** A copy, with what the API server would add. */
    private static ObjectNode placed(ObjectNode object) {
        ObjectNode copy = object.deepCopy();
        ObjectNode metadata = copy.get("metadata") instanceof ObjectNode given ? given : copy.putObject("metadata");
        metadata.put("uid", "local")
                .put(
                        "namespace",
                        ObjectId.of(object).namespace().isEmpty()
                                ? "flux-system"
                                : ObjectId.of(object).namespace());
        return copy;
    }
}
