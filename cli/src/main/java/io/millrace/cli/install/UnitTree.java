package io.millrace.cli.install;

import com.google.common.base.Strings;
import io.millrace.cli.flux.FluxInstance;
import io.millrace.cli.flux.FluxSetup;
import io.millrace.cli.flux.Repository;
import io.millrace.cli.local.LocalBuilder;
import io.millrace.platform.resource.ArtifactGenerator;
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
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One Kustomization, ResourceSet, FluxInstance or generator of a repository, and all that it leads to. */
final class UnitTree {
    /** How the build of one went. */
    enum Verdict {
        BUILT,
        FAILED,
        NOT_BUILT
    }

    /**
     * How one went.
     *
     * @param gap what a build had to do without; it may be empty
     * @param unset how it fails if an unset variable is an error; it may be empty
     */
    record Outcome(JsonNode unit, Verdict verdict, String text, String gap, String unset) {
        Outcome strictly() {
            return unset.isEmpty() ? this : new Outcome(unit, Verdict.FAILED, unset, "", "");
        }
    }

    /** An object, the file or the build that it is in, and whether it goes to another cluster. */
    record Found(ObjectNode object, String place, boolean remote) {
        boolean leadsAway() {
            return remote || object.path("spec").has("kubeConfig");
        }
    }

    /** What all trees share. Only {@code lenient} lets a variable be unset. */
    record Tools(Repository repository, LocalSources sources, LocalBuilder strict, LocalBuilder lenient) {}

    final Repository.Document root;
    private final List<Found> found = new ArrayList<>();
    final List<Outcome> outcomes = new ArrayList<>();

    /** The files of the repository that its builds have read. */
    final Set<String> read = new HashSet<>();

    /** Those of the files that go to another cluster. */
    final Set<String> readForOthers = new HashSet<>();

    private final Set<String> doubts = new LinkedHashSet<>();
    private final Tools tools;

    /** By the position of its outcome, the variables that a unit has taken from files which this tree had not reached. */
    private final Map<Integer, List<JsonNode>> borrowed = new HashMap<>();

    UnitTree(Repository.Document root, Tools tools) throws IOException, InterruptedException {
        this.root = root;
        this.tools = tools;
        found.add(new Found(root.content(), root.file(), false));
        Set<String> seen = new HashSet<>();
        ObjectId rootId = ObjectId.of(placed(root.content()));
        // Level by level, so that a unit's siblings are known before it is built.
        for (int at = 0; at < found.size(); at++) {
            Found next = found.get(at);
            ObjectNode object = placed(next.object());
            // A root that builds itself may patch itself too.
            if (leadsOn(object)
                    && !isGenerator(object)
                    && seen.add(ObjectId.of(object).equals(rootId) ? "" : Compatibility.identity(object))) {
                follow(next);
            }
        }
        for (Found next : found) {
            if (isGenerator(next.object()) && Compatibility.isSupported(next.object(), ArtifactGenerator.class)) {
                generate(next);
            }
        }
        borrowed.forEach(this::doubtVariables);
    }

    /** All that was found. A root that builds its own file counts as it was built. */
    Stream<Found> objects() {
        boolean rebuilt = found.stream()
                .skip(1)
                .anyMatch(next -> ObjectId.of(next.object()).equals(ObjectId.of(root.content())));
        return found.stream().skip(rebuilt ? 1 : 0);
    }

    /** The flags of the Flux that it installs, if any. */
    FluxSetup setup() {
        FluxSetup setup = FluxSetup.of(objects()
                .filter(next -> !next.leadsAway())
                .map(next -> new Repository.Document(next.place(), next.object()))
                .toList());
        setup.doubts().addAll(doubts);
        return setup;
    }

    static boolean leadsOn(JsonNode object) {
        return ObjectId.of(object).is(Kustomization.GROUP, "Kustomization")
                || ObjectId.of(object).is("fluxcd.controlplane.io", "ResourceSet")
                || isGenerator(object)
                || sync(object).isPresent();
    }

    private static boolean isGenerator(JsonNode object) {
        return ObjectId.of(object).is(ArtifactGenerator.GROUP, "ArtifactGenerator");
    }

    private static Optional<ObjectNode> sync(JsonNode object) {
        return FluxInstance.of(object, List.of()).flatMap(FluxInstance::sync);
    }

    private void follow(Found unit) throws IOException, InterruptedException {
        String name = unit.place() + ": " + ObjectId.of(unit.object());
        Optional<ObjectNode> sync = sync(unit.object());
        if (sync.isPresent()) {
            found.add(new Found(sync.get(), unit.place(), unit.leadsAway()));
        } else if (ObjectId.of(unit.object()).kind().equals("ResourceSet")) {
            try {
                built(
                        unit,
                        name,
                        ResourceSets.render(placed(unit.object()), tools.lenient()),
                        root.file() + ", the output of " + ObjectId.of(unit.object()),
                        ResourceSets.gap(unit.object()).orElse(""),
                        "");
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
        String mayDiffer = unit.sourceKey() + " may hold other files than these; if not, pass --source "
                + unit.sourceKey().name();
        if (!artifact.certain() && (folder.equals(artifact.root()) || !Files.isDirectory(folder))) {
            end(found, Verdict.NOT_BUILT, name + " was not built: " + mayDiffer);
            return;
        }
        String gap = !unknown.isEmpty()
                ? "the variables of " + String.join(", ", unknown) + " are not in this repository"
                : artifact.certain() ? "" : mayDiffer;
        try {
            LocalBuilds.Printed printed;
            String unset = "";
            try {
                printed = (unknown.isEmpty() ? tools.strict() : tools.lenient()).print(unit, artifact.root());
            } catch (Refusal e) {
                if (!unknown.isEmpty()
                        || !artifact.certain()
                        || !Texts.describe(e).contains("post build failed")) {
                    throw e;
                }
                printed = tools.lenient().print(unit, artifact.root());
                unset = name + " does not build: " + Texts.describe(e).replace(unit.key() + ": ", "");
            }
            for (String file : printed.files()) {
                read.add(artifact.originOf(file));
                if (found.leadsAway()) {
                    readForOthers.add(artifact.originOf(file));
                }
            }
            if (!unknown.isEmpty()
                    && !found.leadsAway()
                    && !setupIn(printed, name).isEmpty()) {
                // A variable that is not known here has become empty, or its default.
                object.withObject("/spec").remove("postBuild");
                doubts.addAll(setupIn(
                                tools.lenient()
                                        .print(Json.parse(object.toString(), Kustomization.class), artifact.root()),
                                name)
                        .doubts());
            }
            built(
                    found,
                    name,
                    LocalBuilder.objects(printed.yaml(), name),
                    root.file() + ", the build of " + unit.key(),
                    gap,
                    unset);
        } catch (Refusal e) {
            String why = Texts.describe(e).replace(unit.key() + ": ", "");
            boolean remote = why.contains("--no-remote-bases");
            boolean doubtful = remote
                    || !artifact.certain()
                    || Repository.isUnknown(unit.path())
                    || why.contains(Repository.SECRET_VALUE)
                    || (!unknown.isEmpty() && why.contains("post build failed"));
            end(
                    found,
                    doubtful ? Verdict.NOT_BUILT : Verdict.FAILED,
                    name
                            + (doubtful ? " was not built: " : " does not build: ")
                            + why.replace(", and --no-remote-bases forbids that", ", and this check fetches nothing"));
        }
    }

    private static FluxSetup setupIn(LocalBuilds.Printed printed, String place) {
        return FluxSetup.of(LocalBuilder.objects(printed.yaml(), place).stream()
                .map(object -> new Repository.Document(place, object))
                .toList());
    }

    /** Moves the variables that the repository has into the spec, and returns the references that it lacks. */
    private List<String> inlineVariables(ObjectNode unit) {
        List<String> unknown = new ArrayList<>();
        ObjectNode variables = Json.object();
        for (JsonNode from : unit.at("/spec/postBuild/substituteFrom")) {
            String kind = Json.text(from, "/kind");
            String name = Json.text(from, "/name");
            Optional<JsonNode> holder = all(kind, ObjectId.of(unit).namespace()).stream()
                    .filter(object -> ObjectId.of(object).name().equals(name))
                    .findFirst();
            holder.ifPresent(borrowed.computeIfAbsent(outcomes.size(), at -> new ArrayList<>())::add);
            holder.ifPresentOrElse(
                    object -> Stream.of("data", "stringData")
                            .flatMap(field -> object.path(field).propertyStream())
                            .forEach(entry -> variables.put(
                                    entry.getKey(),
                                    kind.equals("Secret") ? Repository.SECRET_VALUE : Json.text(entry.getValue(), ""))),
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

    /** Variables that neither this tree nor the folder of its root holds may be another cluster's. */
    private void doubtVariables(int at, List<JsonNode> holders) {
        Outcome outcome = outcomes.get(at);
        for (JsonNode holder : holders) {
            ObjectId id = ObjectId.of(holder);
            boolean own = Stream.concat(
                            found.stream().map(Found::object),
                            tools.repository().documents().stream()
                                    .filter(document -> document.file().startsWith(root.folder()))
                                    .map(Repository.Document::content))
                    .map(ObjectId::of)
                    .anyMatch(other ->
                            other.kind().equals(id.kind()) && other.name().equals(id.name()));
            if (!own && outcome.verdict() == Verdict.BUILT) {
                outcomes.set(
                        at,
                        new Outcome(
                                outcome.unit(),
                                Verdict.BUILT,
                                outcome.text(),
                                "its variables were taken from a " + id.kind() + "/" + id.name()
                                        + " that may be another cluster's",
                                ""));
            }
        }
    }

    private void generate(Found generator) {
        String name = generator.place() + ": " + ObjectId.of(generator.object());
        try {
            end(
                    generator,
                    Verdict.BUILT,
                    name + " makes " + tools.sources().generate(placed(generator.object()), this::all) + " artifacts");
        } catch (LocalSources.Elsewhere e) {
            end(generator, Verdict.NOT_BUILT, name + " was not run: " + Texts.describe(e));
        } catch (IOException e) {
            end(generator, Verdict.FAILED, generator.place() + ": " + Texts.describe(e));
        }
    }

    private void built(Found unit, String name, List<ObjectNode> objects, String place, String gap, String unset) {
        objects.forEach(object -> found.add(new Found(object, place, unit.leadsAway())));
        outcomes.add(
                new Outcome(unit.object(), Verdict.BUILT, name + " builds " + objects.size() + " objects", gap, unset));
    }

    private void end(Found unit, Verdict verdict, String text) {
        outcomes.add(new Outcome(unit.object(), verdict, text, "", ""));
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
