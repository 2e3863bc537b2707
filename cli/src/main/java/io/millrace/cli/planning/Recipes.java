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
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the inputs of the units on one side of a plan. */
record Recipes(Tools tools, Checkout checkout, LocalSources sources) {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{([_A-Za-z]\\w*+)(?!:?[-=])");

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
    Recipe of(ObjectNode object, References around, Optional<Recipe> earlier) throws InterruptedException {
        try {
            return switch (ObjectId.of(object).kind()) {
                case "Kustomization" -> ofBuild(object.deepCopy(), around);
                case "HelmRelease" -> new ReleaseRecipes(this, around).of(object, earlier.flatMap(Recipe::chart));
                default ->
                    new Recipe(
                            Digests.of(object.toString()),
                            Mentions.ANYTHING,
                            ResourceSets.gap(object).stream().toList(),
                            List.of(),
                            Optional.empty(),
                            () -> OfflineRenders.Rendered.of(ResourceSets.render(object, tools.builder())));
            };
        } catch (IOException | Refusal | IllegalArgumentException e) {
            return Recipe.failing(ObjectId.of(object) + " " + object.path("spec"), e);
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

    private Recipe ofBuild(ObjectNode object, References around) throws IOException, InterruptedException {
        ObjectId id = ObjectId.of(object);
        SubjectKey source = LocalBuilder.parse(object, "its spec").sourceKey();
        Path root = local(source, around)
                .orElseThrow(
                        () -> new Recipe.OutOfReach(source + " is not this checkout; if it is, name it with --source"))
                .root();
        List<String> doubts = new ArrayList<>();
        ObjectNode variables = Json.object();
        for (JsonNode from : object.at("/spec/postBuild/substituteFrom")) {
            holder(
                            ObjectId.of("v1", Json.text(from, "/kind"), id.namespace(), Json.text(from, "/name")),
                            from.path("optional").asBoolean(false),
                            around,
                            doubts)
                    .ifPresent(found -> found.path("data")
                            .propertyNames()
                            .forEach(key ->
                                    variables.put(key, tools.placeholders().value(found, key))));
        }
        Json.merge(variables, object.at("/spec/postBuild/substitute"));
        if (object.at("/spec/postBuild") instanceof ObjectNode post) {
            post.set("substitute", variables);
        }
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
        if (!doubts.isEmpty()) {
            VARIABLE.matcher(text)
                    .results()
                    .forEach(name -> variables.putIfAbsent(name.group(1), Json.tree(Placeholders.UNKNOWN)));
        }
        if (object.path("spec").has("decryption") && text.contains("sops_mac=")) {
            doubts.add("a generator's file is encrypted, so the hash in its Secret's name is not the real one");
        }
        Kustomization unit = LocalBuilder.parse(object, "its spec");
        return new Recipe(
                Digests.of(id.atVersion("") + inputs.digest() + variables),
                inputs.files().isPresent() ? Mentions.ofBuild(text) : Mentions.ANYTHING,
                doubts,
                List.of(),
                Optional.empty(),
                Recipe.excusing(
                        why -> why.contains("post build failed") ? doubts : List.of(),
                        () -> tools.renders().render(unit, root)));
    }
}
