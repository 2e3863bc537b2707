package io.millrace.reconciler.apply;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.fields.FieldOwners;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Says which refusals force may meet by deleting an object and making it anew. */
public record Replacement(UnitClient client, Mask mask) {
    /** The ways in which Kubernetes says that a field cannot change. */
    private static final Pattern IMMUTABLE = Pattern.compile(
            "(?i)is immutable|are immutable|immutable field|may not change once set|cannot change roleRef|updates to .* are forbidden|updates may not change|cannot be changed|may not be changed");

    /** Their data goes with them, so a size or a version that is mistyped must not be enough. */
    private static final Set<String> HOLD_DATA =
            Set.of("CustomResourceDefinition", "Namespace", "PersistentVolume", "PersistentVolumeClaim");

    /** The failure that an error stands for; empty if force is on, the source has changed the object, and a new one would be taken. */
    public Optional<RunFailure> objection(DesiredObject entry, String verb, ApiException error)
            throws InterruptedException {
        RunFailure failure = ApiFailure.of(Result.RECONCILIATION_FAILED, entry.id(), verb, error);
        JsonNode live = entry.live().orElse(null);
        entry.live().ifPresent(mask.disclosure()::withholdUnknown);
        boolean immutable = isImmutable(error);
        boolean invalid =
                error.status() == 422 && !HOLD_DATA.contains(entry.id().kind());
        if (live == null
                || ObjectId.of(live).holdsOurResources()
                || error.passing()
                || !(immutable || invalid)
                || entry.rendered().path("metadata").has("uid")
                || entry.rendered().path("metadata").has("resourceVersion")
                || !(client.unit().forces() || Controls.forced(entry.rendered()) || Controls.forced(live))) {
            return Optional.of(failure);
        }
        if (!OwnerLabels.areOn(live, client.unit().ownerLabels())) {
            return refused(failure, "force replaces only an object that carries this unit's owner labels");
        }
        if (!entry.drift().isEmpty() || onlyUndoesOthers(entry.object(), live)) {
            return refused(
                    failure,
                    "force replaces an object only for a change in the source, not to undo what others have set");
        }
        try {
            client.api().dryRunCreate(entry.rendered());
        } catch (ApiException e) {
            // The live object still holds its name, its ports and its share of the quota.
            // Such a refusal can hide others, so then an immutable field must have been the only fault.
            boolean onlyCrowded = immutable
                    && Texts.describe(e).matches("(?s).*(already allocated|exceeded quota).*")
                    && Stream.of(e, error)
                            .noneMatch(refusal -> Texts.describe(refusal).contains("is invalid: ["));
            if (e.status() != 409 && !onlyCrowded) {
                return Optional.of(
                        immutable || e.passing()
                                ? ApiFailure.of(
                                        Result.RECONCILIATION_FAILED, entry.id(), "dry-run of its replacement", e)
                                : failure);
            }
        }
        return Optional.empty();
    }

    /** Whether the API server says that a field cannot change. */
    public static boolean isImmutable(ApiException error) {
        return IMMUTABLE.matcher(Texts.describe(error)).find();
    }

    private boolean onlyUndoesOthers(ObjectNode object, JsonNode live) throws InterruptedException {
        JsonNode yielding = withOthersValues(object, live, FieldOwners.of(live));
        if (yielding.equals(object)) {
            return false;
        }
        try {
            client.dryRun((ObjectNode) yielding);
            return true;
        } catch (ApiException e) {
            return e.passing();
        }
    }

    private JsonNode withOthersValues(JsonNode wanted, JsonNode live, FieldOwners owners) {
        if (wanted.isObject() && live.isObject()) {
            ObjectNode merged = Json.object();
            wanted.properties()
                    .forEach(field -> merged.set(
                            field.getKey(),
                            withOthersValues(
                                    field.getValue(), live.path(field.getKey()), owners.field(field.getKey()))));
            return merged;
        }
        if (wanted.isArray() && live.isArray() && wanted.size() == live.size()) {
            return Json.tree(IntStream.range(0, wanted.size())
                    .mapToObj(i -> withOthersValues(wanted.path(i), live.path(i), owners.element(live.path(i))))
                    .toList());
        }
        return live.isMissingNode()
                        || owners.all().isEmpty()
                        || owners.all().stream().anyMatch(client.takeover()::takes)
                ? wanted
                : live;
    }

    private static Optional<RunFailure> refused(RunFailure failure, String why) {
        return Optional.of(new RunFailure(
                Result.RECONCILIATION_FAILED, failure.getMessage() + " (" + why + ")", Result.Retry.AT_INTERVAL));
    }
}
