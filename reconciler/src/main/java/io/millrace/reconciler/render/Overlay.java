package io.millrace.reconciler.render;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.Image;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.plan.RunFailure;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Edits a unit's own kustomization file with the fields of its spec, as Flux does. */
final class Overlay {
    private Overlay() {}

    /** {@code exists} says whether a path beside the file does. */
    static void apply(Kustomization unit, ObjectNode root, boolean generated, Predicate<String> exists)
            throws RunFailure {
        Kustomization.Spec spec = unit.getSpec();
        // Flux does this so that kustomize takes such a file, and its objects in the cluster carry the annotation.
        if (!generated && Fields.all(root, "resources").isEmpty()) {
            Fields.overwrite(root, "buildMetadata", List.of("originAnnotations"));
        }
        if (!spec.buildMetadata().isEmpty()) {
            Fields.overwrite(root, "buildMetadata", spec.buildMetadata());
        }
        // The program would sort the objects, and Flux keeps the order of the files.
        if (Fields.all(root, "sortOptions").isEmpty()) {
            root.putObject("sortOptions").put("order", "fifo");
        }
        given(spec.targetNamespace()).ifPresent(value -> Fields.overwrite(root, "namespace", value));
        given(spec.namePrefix()).ifPresent(value -> Fields.overwrite(root, "namePrefix", value));
        given(spec.nameSuffix()).ifPresent(value -> Fields.overwrite(root, "nameSuffix", value));
        for (String component : spec.components()) {
            if (component.startsWith("/") || Walk.isRemote(component)) {
                throw RunFailure.build("spec.components: a component's path must be local and relative");
            }
        }
        Fields.append(
                root,
                "components",
                spec.components().stream()
                        .filter(component ->
                                !Boolean.TRUE.equals(spec.ignoreMissingComponents()) || exists.test(component))
                        .toList());
        Fields.append(root, "patches", spec.patches());
        Fields.append(
                root,
                "patchesStrategicMerge",
                spec.patchesStrategicMerge().stream().map(JsonNode::toString).toList());
        Fields.append(
                root,
                "patchesJson6902",
                spec.patchesJson6902().stream()
                        .map(entry -> Json.object()
                                .put("patch", entry.path("patch").toString())
                                .set("target", entry.get("target")))
                        .toList());
        spec.images().forEach(image -> merge(root, image));
        Stream.of("images", "commonLabels", "commonAnnotations")
                .forEach(field -> Fields.all(root, field).forEach(Overlay::spellAsText));
        Fields.all(root, "labels").forEach(entry -> spellAsText(entry.path("pairs")));
    }

    private static void merge(ObjectNode root, Image image) {
        Optional<JsonNode> known = Fields.all(root, "images").stream()
                .filter(entry -> Fields.texts(entry, "name").contains(image.name()))
                .findFirst();
        if (!(known.orElse(null) instanceof ObjectNode entry)) {
            Fields.append(root, "images", List.of(image));
            return;
        }
        given(image.newName()).ifPresent(name -> Fields.overwrite(entry, "newName", name));
        if (given(image.newTag()).or(() -> given(image.digest())).isPresent()) {
            Fields.overwrite(entry, "newTag", requireNonNullElse(image.newTag(), ""));
            Fields.overwrite(entry, "digest", requireNonNullElse(image.digest(), ""));
        }
    }

    /** Flux takes {@code newTag: 7} in this one file, where kustomize wants text. */
    private static void spellAsText(JsonNode node) {
        if (node instanceof ObjectNode mapping) {
            List.copyOf(mapping.propertyNames()).stream()
                    .filter(name ->
                            mapping.path(name).isNumber() || mapping.path(name).isBoolean())
                    .forEach(name -> mapping.put(name, mapping.path(name).asString()));
        }
    }

    private static Optional<String> given(@Nullable String text) {
        return Optional.ofNullable(text).filter(value -> !value.isEmpty());
    }
}
