package io.millrace.reconciler.render;

import io.millrace.platform.fields.Leaf;
import io.millrace.platform.fields.SafeFields;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.PublicTexts;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.substitute.Variables;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What a Kustomization would render from its public inputs alone. Any other value of its real render is private. */
final class PublicBuild {
    /** The parts of a spec whose text ends up in objects. */
    static final List<String> SPEC = List.of("/spec/postBuild/substitute/", "/spec/patches", "/spec/commonMetadata/");

    private final Variables variables;
    private final PublicTexts texts = new PublicTexts();
    private final Optional<PublicTexts> files;
    private final boolean allPublic;

    PublicBuild(JsonNode unit, JsonNode scrubbed, Variables variables, BuildInputs inputs, boolean decrypts, Mask mask)
            throws RunFailure, IOException {
        JsonNode spec = scrubbed.path("spec");
        this.variables = variables;
        Set<String> kept = Leaf.in(scrubbed).stream().map(Leaf::text).collect(Collectors.toSet());
        Set<String> hidden = Leaf.in(unit).stream()
                .map(Leaf::text)
                .filter(text -> !kept.contains(text))
                .collect(Collectors.toCollection(HashSet::new));
        // The beta versions' patches reach kustomize as text.
        Stream.of("patchesStrategicMerge", "patchesJson6902")
                .filter(field -> !unit.path("spec").path(field).equals(spec.path(field)))
                .flatMap(field -> unit.path("spec").path(field).valueStream())
                .forEach(patch -> Stream.of(patch, patch.path("patch"))
                        .map(JsonNode::toString)
                        .forEach(hidden::add));

        boolean patched = Stream.of("patches", "patchesStrategicMerge", "patchesJson6902")
                .anyMatch(field -> !unit.path("spec").path(field).equals(spec.path(field)));
        // kustomize can cut and copy what it is given, so then only what stands in a file as it is counts.
        this.files = patched || (decrypts && inputs.hasEncryptedFiles())
                ? Optional.of(inputs.plainTexts(hidden))
                : Optional.empty();
        if (patched) {
            // kustomize quotes a patch that it cannot use.
            PublicTexts typed = new PublicTexts();
            hidden.forEach(text -> typed.addWritten(Json.tree(text), Set.of()));
            typed.stream().filter(text -> !files.orElseThrow().contains(text)).forEach(mask.disclosure()::withhold);
        }
        this.allPublic = !decrypts && unit.equals(scrubbed) && variables.arePublic();
        texts.addLeaves(spec.path("commonMetadata"));
    }

    /** Takes an object as kustomize built it, before it is decrypted and has its variables. */
    void add(ObjectNode built) {
        if (!allPublic) {
            ObjectNode plain = Leaf.replace(
                    built,
                    leaf -> files.filter(known -> !known.contains(leaf.text())
                                            && !SafeFields.isName(ObjectId.of(built), leaf))
                                    .isPresent()
                            ? Json.tree("")
                            : leaf.value());
            texts.addLeaves(plain);
            variables.applyPublic(plain).ifPresent(texts::addLeaves);
        }
    }

    /** The marks of the real render's private fields. A Secret's value is private even where it stands in a file. */
    Set<String> judge(List<ObjectNode> objects, Mask mask) {

        return allPublic && !mask.knowsSecrets()
                ? Set.of()
                : mask.disclosure()
                        .judge(
                                objects,
                                (id, leaf) -> (allPublic || texts.contains(leaf.text()))
                                        && !mask.touches(id, leaf.value().toString()),
                                key -> true);
    }
}
