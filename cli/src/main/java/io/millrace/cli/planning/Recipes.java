package io.millrace.cli.planning;

import io.millrace.cli.chart.Charts;
import io.millrace.cli.install.LocalSources;
import io.millrace.cli.install.ResourceSets;
import io.millrace.cli.local.LocalBuilder;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitDefaults;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Memo;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.OfflineRenders;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the inputs of the units on one side of a plan. */
record Recipes(Tools tools, Checkout checkout, LocalSources sources) {

    /** What both sides share. */
    record Tools(
            OfflineRenders renders,
            Charts charts,
            LocalBuilder builder,
            Placeholders placeholders,
            Memo<String> chartTexts,
            UnitDefaults defaults) {}

    /** Whether an object renders others. */
    static boolean isUnit(ObjectId id) {
        return id.isUnit() || id.is("fluxcd.controlplane.io", "ResourceSet");
    }

    /** {@code earlier} is the unit's recipe in the base. */
    Recipe of(ObjectNode object, References references, Optional<Recipe> earlier) throws InterruptedException {
        RecordedReferences around = new RecordedReferences(references);
        try {
            return switch (ObjectId.of(object).kind()) {
                case "Kustomization" ->
                    ofBuild(
                            object.deepCopy(),
                            around,
                            earlier.map(Recipe::variables).orElse(Set.of()));
                case "HelmRelease" -> new ReleaseRecipes(this, around).of(object, earlier.flatMap(Recipe::chart));
                default ->
                    new Recipe(
                            Digests.of(object.toString()),
                            Mentions.ANYTHING,
                            ResourceSets.gap(object).stream().toList(),
                            List.of(),
                            Set.of(),
                            Optional.empty(),
                            () -> OfflineRenders.Rendered.of(ResourceSets.render(object, tools.builder())));
            };
        } catch (IOException | Refusal | IllegalArgumentException e) {
            List<ObjectId> named = around.sources();
            boolean here =
                    named.isEmpty() || named.stream().anyMatch(source -> mayBeCheckout(source, object, references));
            return Recipe.failing(
                    ObjectId.of(object) + " " + object.path("spec") + around.text(),
                    here ? Mentions.ANYTHING : Mentions.ELSEWHERE,
                    e);
        }
    }

    /** Whether a merge may change the files that a unit gets from a source. In doubt, it may. */
    private boolean mayBeCheckout(ObjectId source, ObjectNode unit, References around) {
        JsonNode spec = around.find(source).orElse(Json.object()).path("spec");
        try {
            LocalSources.Unpacked files =
                    sources.of(new SubjectKey(source.kind(), source.namespace(), source.name()), around);
            String path = unit.at("/spec/chart/spec/chart").asString(Json.text(unit, "/spec/path"));
            return files.certain()
                    || source.kind().equals("ExternalArtifact")
                    || (source.kind().equals("GitRepository")
                            && Stream.of("tag", "semver", "commit").noneMatch(spec.path("ref")::has)
                            && Files.exists(Path.of(files.root().toString(), path)));
        } catch (LocalSources.Elsewhere e) {
            return spec.has("include")
                    || (source.kind().equals("ExternalArtifact")
                            && !around.all("ArtifactGenerator", source.namespace())
                                    .isEmpty());
        } catch (IOException | Refusal | IllegalArgumentException e) {
            return true;
        }
    }

    /** The files of a source that is this checkout, or is generated from it; empty for any other. */
    Optional<LocalSources.Unpacked> local(SubjectKey source, References around) throws IOException {
        boolean generated = source.kind().equals("ExternalArtifact");
        if (!generated) {
            around.find(References.idOf(source));
        }
        try {
            return Optional.of(sources.of(source, around)).filter(LocalSources.Unpacked::certain);
        } catch (LocalSources.Elsewhere e) {
            if (generated) {
                // Its generator may be in a unit that has yet to be rendered.
                around.find(References.idOf(source));
                throw new Recipe.OutOfReach(Texts.describe(e));
            }
            return Optional.empty();
        }
    }

    /** A ConfigMap or a Secret that a spec names. One that the checkout lacks is added to {@code doubts}. */
    static Optional<ObjectNode> holder(ObjectId id, boolean optional, References around, List<String> doubts) {
        Optional<ObjectNode> holder = around.find(id);
        if (holder.isEmpty() && !around.isDeleted(id)) {
            doubts.add(id + " is not in this checkout");
        } else if (holder.isEmpty() && !optional) {
            throw new Refusal("it needs " + id + ", which this change deletes");
        }
        return holder;
    }

    private Recipe ofBuild(ObjectNode object, References around, Set<String> setInBase)
            throws IOException, InterruptedException {
        ObjectId id = ObjectId.of(object);
        SubjectKey source = LocalBuilder.parse(object, "its spec").sourceKey();
        List<String> doubts = new ArrayList<>();
        BuildVariables variables = new BuildVariables(object, around, tools.placeholders(), doubts);
        Path root = local(source, around)
                .orElseThrow(
                        () -> new Recipe.OutOfReach(source + " is not this checkout; if it is, name it with --source"))
                .root();

        OfflineRenders.Inputs inputs;
        try {
            inputs = tools.renders().inputs(LocalBuilder.parse(object, "its spec"), root);
        } catch (Refusal e) {
            if (Texts.describe(e).contains("--no-remote-bases") || Placeholders.areIn(object.at("/spec/path"))) {
                throw new Recipe.OutOfReach(Texts.describe(e)
                        .replace("--no-remote-bases forbids that", "only --remote-bases fetches those"));
            }
            throw e;
        }
        StringBuilder files = new StringBuilder();
        for (String file : inputs.files().orElse(List.of())) {
            files.append(YamlReader.decode(Files.readAllBytes(root.resolve(file))))
                    .append('\n');
        }
        String text = files.append(object.path("spec")).toString();
        List<String> notes = variables.assumeRest(text, setInBase);
        if (object.path("spec").has("decryption") && text.contains("sops_mac=")) {
            doubts.add("a generator's file is encrypted, so the hash in its Secret's name is not the real one");
        }
        Kustomization unit = LocalBuilder.parse(object, "its spec");
        return new Recipe(
                Digests.of(id.atVersion("") + inputs.digest() + variables.text()),
                inputs.files().isPresent() ? Mentions.ofBuild(text) : Mentions.ANYTHING,
                doubts,
                notes,
                variables.known(),
                Optional.empty(),
                Recipe.excusing(
                        why -> why.contains("post build failed") ? doubts : List.of(),
                        () -> tools.renders().render(unit, root)));
    }
}
