package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.apply.ApiFailure;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.apply.UnitClient;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.NextAction;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Output;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The CRDs in a chart's {@code crds} folders. Helm only ever creates those, so Millrace applies them as Flux does. */
final class ChartCrds {

    private record Crd(ObjectNode object, Optional<JsonNode> live, boolean written) {}

    private final HelmRelease unit;
    private final ReleaseObjects release;
    private final UnitClient client;
    private final ObjectApi api;
    private final List<Crd> crds = new ArrayList<>();
    private final List<String> others = new ArrayList<>();

    /** {@code found} is what those folders hold. */
    ChartCrds(HelmRelease unit, NextAction.Deploy next, List<ObjectNode> found, ReleaseObjects release, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        this.unit = unit;
        this.release = release;
        this.client = release.client();
        this.api = client.api();
        boolean replaces = policy(unit, next).equals("CreateReplace");
        Set<ObjectId> seen = new HashSet<>();
        for (ObjectNode object : found) {
            if (!ObjectId.of(object).isCrd()) {
                others.add(ObjectId.of(object).toString());
            } else if (seen.add(ObjectId.of(object))) {
                unit.ownerLabels().forEach(Manifests.mapping(object, "labels")::put);
                object.withObjectProperty("metadata").remove("namespace");
                Output.forApplying(object, mask);
                Optional<JsonNode> live = api.get(ObjectId.of(object));
                crds.add(new Crd(object, live, live.isEmpty() || (replaces && differs(object, live.get()))));
            }
        }
        // These files are no templates.
        mask.disclosure().learn(crds.stream().map(Crd::object).toList(), Set.of());
    }

    /** As in Flux's code, {@code install.skipCRDs} has no say. */
    static String policy(HelmRelease unit, NextAction.Deploy next) {
        return requireNonNullElse(next.settings(unit.getSpec()).crds(), "Create");
    }

    List<ObjectId> ids() {
        return crds.stream().map(crd -> ObjectId.of(crd.object())).toList();
    }

    List<Plan.Write> planned() {
        return crds.stream()
                .filter(Crd::written)
                .map(crd -> new Plan.Write(ObjectId.of(crd.object()), action(crd), List.of()))
                .toList();
    }

    /** Returns once the API server serves them. */
    void apply(Journal journal) throws RunFailure, IOException, InterruptedException {
        if (!others.isEmpty()) {
            journal.warn(
                    "NotACRD",
                    Texts.message("As in Flux, only CRDs are installed from a chart's crds folder. Left out: "
                            + String.join(", ", others)));
        }
        for (Crd crd : crds) {
            ObjectId id = ObjectId.of(crd.object());
            try {
                if (crd.written()) {
                    release.takeOver(crd.object(), crd.live());
                    JsonNode live = api.apply(crd.object(), unit.fieldManager());
                    journal.publish(List.of(journal.records().present(action(crd), crd.object(), crd.live(), live)));
                } else if (!release.isRecorded(id)) {
                    journal.publish(List.of(journal.records()
                            .present(
                                    Action.ADOPTED,
                                    crd.object(),
                                    Optional.empty(),
                                    crd.live().orElseThrow())));
                }
            } catch (ApiException e) {
                client.refused(e);
                throw ApiFailure.of(Result.RECONCILIATION_FAILED, id, "apply", e);
            }
        }
        client.awaitServed(crds.stream()
                .filter(Crd::written)
                .map(Crd::object)
                .flatMap(crd -> crd.at("/spec/versions")
                        .valueStream()
                        .filter(version -> version.path("served").asBoolean(false))
                        .map(version -> new ObjectId(
                                Json.text(crd, "/spec/group"),
                                Json.text(version, "/name"),
                                Json.text(crd, "/spec/names/kind"),
                                "",
                                "")))
                .toList());
    }

    private boolean differs(ObjectNode object, JsonNode live) throws RunFailure, InterruptedException {
        try {
            return !Differences.between(live, api.dryRun(object, unit.fieldManager()))
                    .isEmpty();
        } catch (ApiException e) {
            throw ApiFailure.of(Result.RECONCILIATION_FAILED, ObjectId.of(object), "dry-run", e);
        }
    }

    private static Action action(Crd crd) {
        return crd.live().isEmpty() ? Action.CREATED : Action.CONFIGURED;
    }
}
