package io.millrace.reconciler;

import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.IgnoredFields;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.PruneRule;
import io.millrace.reconciler.compare.Takeover;
import io.millrace.reconciler.helm.ReleaseTemplate;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** What a run makes of the step from one render of an object to the next. It needs no cluster. */
public final class RenderChanges {
    /** What SOPS leaves in the place of a value. */
    public static final String CIPHERTEXT = "ENC[AES256_GCM,";

    /** A field that differs. A missing node stands for a value that is absent, and for both values of a secret one. */
    public record Field(String path, JsonNode before, JsonNode after, boolean secret) {}

    /** The fields in which a unit spells out other objects, or patches to them. */
    private static final List<String> EMBEDDING = List.of("patches", "postRenderers", "resources", "resourcesTemplate");

    private static final Pattern NAMES_SECRET = Pattern.compile("\\bSecret\\b|stringData");

    private final Mask mask = Mask.ofKnownSecrets();

    /** The values of the Secrets among these objects are kept out of every field. */
    public RenderChanges(Stream<? extends JsonNode> rendered) {
        rendered.forEach(object -> {
            mask.addSecretsIn(object);
            mask.spare(ObjectId.of(object));
        });
    }

    public List<Field> between(JsonNode before, JsonNode after) {
        ObjectId id = ObjectId.of(after);
        List<String> withheld = EMBEDDING.stream()
                .filter(field -> id.group().contains("fluxcd.")
                        && Stream.of(before, after)
                                .anyMatch(unit -> maySetSecret(unit.path("spec").path(field))))
                .map(field -> "spec." + field)
                .toList();
        return Differences.between(before, after).stream()
                .map(found -> withheld.stream().anyMatch(found.path()::startsWith)
                                || (Mask.isSecret(id) && !found.path().startsWith("metadata.labels"))
                                || Stream.of(
                                                found.before().toString(),
                                                found.after().toString())
                                        .anyMatch(json -> json.contains(CIPHERTEXT) || mask.touches(id, json))
                        ? new Field(found.path(), MissingNode.getInstance(), MissingNode.getInstance(), true)
                        : new Field(found.path(), found.before(), found.after(), false))
                .toList();
    }

    /** A target with no kind, or with a pattern for one, may select a Secret too. */
    private static boolean maySetSecret(JsonNode field) {
        return NAMES_SECRET.matcher(field.toString()).find()
                || field.findParents("target").stream()
                        .anyMatch(patch -> !Json.text(patch, "/target/kind").matches("\\w+")
                                && Json.text(patch, "/patch").matches("(?s).*\\bdata\\b.*"));
    }

    /** What a Kustomization would send for an object, given the fields that it ignores; empty if it leaves the object alone. */
    public static Optional<ObjectNode> sent(
            Kustomization unit, ObjectNode rendered, Optional<? extends JsonNode> before) {
        if (Controls.ignored(rendered) || (before.isPresent() && Controls.createOnly(rendered))) {
            return Optional.empty();
        }
        if (before.isEmpty()) {
            return Optional.of(rendered);
        }
        try {
            IgnoredFields ignored = new IgnoredFields(unit, new Takeover(unit.fieldManager(), List.of()));
            return ignored.coversAll(rendered) ? Optional.empty() : Optional.of(ignored.spare(rendered, before.get()));
        } catch (IllegalArgumentException e) {
            throw new Refusal(unit.key() + ": spec.ignore: " + Texts.describe(e));
        }
    }

    /** Why an object that has left a unit stays in the cluster; empty if it is deleted. */
    public static Optional<String> objection(Unit unit, JsonNode object) {
        if (unit.isMarkedForDeletion() && unit.suspended()) {
            return Optional.of("its unit is suspended");
        }
        if (unit instanceof HelmRelease) {
            return ReleaseTemplate.objection(object);
        }
        return unit.keepsObjects()
                .or(() -> PruneRule.objection(object, unit))
                .or(() -> PruneRule.holdsUnit(ObjectId.of(object), unit));
    }
}
