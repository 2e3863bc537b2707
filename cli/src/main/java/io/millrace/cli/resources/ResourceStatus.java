package io.millrace.cli.resources;

import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** What a resource's status says, whatever its kind. */
record ResourceStatus(JsonNode resource, JsonNode ready) {
    private static final String REQUEST = "/metadata/annotations/reconcile.fluxcd.io~1requestedAt";

    static ResourceStatus of(JsonNode resource) {
        return new ResourceStatus(
                resource,
                condition(resource, ObjectId.of(resource).kind().equals("Bundle") ? "Synced" : Conditions.READY));
    }

    /** Whether it is of a kind that nothing reconciles. */
    boolean isStatic() {
        return ObjectId.of(resource).kind().matches("Alert|Provider")
                || (ObjectId.of(resource).kind().equals("HelmRepository")
                        && Json.text(resource, "/spec/type").equals("oci"));
    }

    /** Whether status speaks of this generation or a later one, and has echoed its request or a later one. */
    boolean answers(JsonNode written) {
        boolean echoes = !Json.text(written, REQUEST).isEmpty();

        // Ready goes on speaking of the last generation that ran.
        long held =
                condition(resource, Conditions.HELD).path("observedGeneration").asLong(0);
        return Math.max(held, ready.path("observedGeneration").asLong(0))
                        >= written.at("/metadata/generation").asLong(0)
                && (!echoes
                        || List.of(Json.text(written, REQUEST), Json.text(resource, REQUEST))
                                .contains(Json.text(resource, "/status/lastHandledReconcileAt")));
    }

    String status() {
        return isStatic() ? "True" : ready.path("status").asString("False");
    }

    boolean isReady() {
        return status().equals("True")
                && !Json.text(condition(resource, Conditions.RECONCILING), "/status")
                        .equals("True");
    }

    /** A wait for a dependency, or for a source that has not failed, is no failure. */
    boolean hasFailed() {
        return status().equals("False")
                && !Json.text(ready, "/reason").equals(Conditions.DEPENDENCY_NOT_READY)
                && !message()
                        .matches(
                                "Source artifact not found[^:]*|[^:]*: latest generation of object has not been reconciled");
    }

    /** Why a gate keeps the unit's plan from running, with a further line for each write. */
    Optional<String> held() {
        return Optional.of(Json.text(condition(resource, Conditions.HELD), "/message"))
                .filter(why -> !why.isEmpty());
    }

    String heldReason() {
        return Json.text(condition(resource, Conditions.HELD), "/reason");
    }

    /** Whether it is held and no run is under way, so that waiting would bring nothing. */
    boolean restsHeld() {
        return held().isPresent() && (!has(Conditions.RECONCILING, "True") || status().equals("False"));
    }

    PendingChange pending() {
        return stored(PendingChange.CONDITION, PendingChange.class).orElse(PendingChange.NONE);
    }

    UnitLedger ledger() {
        return stored(Conditions.LEDGER, UnitLedger.class).orElse(UnitLedger.NONE);
    }

    Versions versions() {
        return stored(Versions.CONDITION, Versions.class).orElse(Versions.NONE);
    }

    private <T> Optional<T> stored(String type, Class<T> form) {
        try {
            return Optional.of(Json.text(condition(resource, type), "/message"))
                    .filter(text -> !text.isEmpty())
                    .map(text -> Json.parse(text, form));
        } catch (JacksonException e) {
            throw new Refusal(ObjectId.of(resource) + " has a condition " + type + " that cannot be read");
        }
    }

    /** Whether it has this status, in any case, for that type of condition. */
    boolean has(String type, String wanted) {
        return type.equalsIgnoreCase(Conditions.READY)
                ? status().equalsIgnoreCase(wanted)
                : resource.at("/status/conditions")
                        .valueStream()
                        .anyMatch(found -> Json.text(found, "/type").equalsIgnoreCase(type)
                                && Json.text(found, "/status").equalsIgnoreCase(wanted));
    }

    boolean suspended() {
        return ObjectId.of(resource).kind().equals("ArtifactGenerator")
                ? resource.at("/metadata/annotations")
                        .path(ArtifactGenerator.RECONCILE)
                        .asString("")
                        .equalsIgnoreCase("disabled")
                : resource.at("/spec/suspend").asBoolean(false);
    }

    String message() {
        String own = isStatic()
                ? ObjectId.of(resource).kind() + " is Ready"
                : ready.path("message").asString("waiting to be reconciled");
        String hold = held().flatMap(why -> why.lines().findFirst()).orElse("");
        if (hold.isEmpty() || own.startsWith(hold)) {
            return own;
        }
        return Json.text(ready, "/status").equals("False") ? own + "; " + hold : hold;
    }

    String progress() {
        return status().equals("Unknown")
                ? condition(resource, Conditions.RECONCILING).path("message").asString(message())
                : message();
    }

    String revision() {
        return Stream.of("/status/artifact/revision", "/status/history/0/chartVersion", "/status/lastAppliedRevision")
                .map(pointer -> Json.text(resource, pointer))
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse("");
    }

    private static JsonNode condition(JsonNode resource, String type) {
        return resource.at("/status/conditions")
                .valueStream()
                .filter(condition -> Json.text(condition, "/type").equals(type))
                .findFirst()
                .orElse(Json.object());
    }
}
