package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Action;
import io.millrace.events.PlannedWrite;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmSpec;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.ApplyOrder;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.helm.decide.Move;
import io.millrace.reconciler.plan.Scope;
import io.millrace.reconciler.render.Output;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The CRDs in a chart's {@code crds} folders. Helm only ever creates those, so Millrace applies them as Flux does. */
final class Definitions {
    private static final String ARCHIVE = "crds.tgz";
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private record Crd(ObjectNode object, Optional<JsonNode> live, boolean written) {}

    private final Job job;
    private final ObjectApi api;
    private final List<Crd> crds = new ArrayList<>();
    private final List<String> others = new ArrayList<>();

    Definitions(Job job, Chart chart, Move.Deploy move) throws RunFailure, IOException, InterruptedException {
        this.job = job;
        this.api = job.scope().api();
        HelmSpec spec = job.unit().getSpec();
        String policy = requireNonNullElse(
                move.settings(spec).crds(),
                move.install() && HelmAction.on(spec.install().skipCRDs()) ? "Skip" : "Create");
        if (policy.equals("Skip") || !chart.packCrds(job.bench().folder().resolve(ARCHIVE))) {
            return;
        }
        Set<ObjectId> seen = new HashSet<>();
        for (ObjectNode object : job.bench().crds(job.storage(), ARCHIVE)) {
            if (!ApplyOrder.isCrd(ObjectId.of(object))) {
                others.add(ObjectId.of(object).toString());
            } else if (seen.add(ObjectId.of(object))) {
                job.unit().ownerLabels().forEach(Manifests.mapping(object, "labels")::put);
                object.withObjectProperty("metadata").remove("namespace");
                Output.forApplying(object, job.scope().mask());
                Optional<JsonNode> live = api.get(ObjectId.of(object));
                crds.add(new Crd(
                        object,
                        live,
                        live.isEmpty() || (policy.equals("CreateReplace") && differs(object, live.get()))));
            }
        }
        // These files are no templates.
        job.scope().mask().disclosure().learn(crds.stream().map(Crd::object).toList(), Set.of());
    }

    List<ObjectId> ids() {
        return crds.stream().map(crd -> ObjectId.of(crd.object())).toList();
    }

    List<PlannedWrite> planned() {
        return crds.stream()
                .filter(Crd::written)
                .map(crd -> new PlannedWrite(ObjectId.of(crd.object()).toRef(), action(crd)))
                .toList();
    }

    /** Returns once the API server serves them. */
    void apply() throws RunFailure, IOException, InterruptedException {
        if (!others.isEmpty()) {
            job.run()
                    .warn(
                            "NotACRD",
                            Texts.message("As in Flux, only CRDs are installed from a chart's crds folder. Left out: "
                                    + String.join(", ", others)));
        }
        for (Crd crd : crds) {
            ObjectId id = ObjectId.of(crd.object());
            try {
                if (crd.written()) {
                    Change.takeOver(job.scope(), crd.object(), crd.live());
                    JsonNode live = api.apply(crd.object(), job.unit().fieldManager());
                    job.run()
                            .publish(List.of(job.run().records().present(action(crd), crd.object(), crd.live(), live)));
                } else if (!job.run().baselined() || !job.unit().inventory().contains(id)) {
                    job.run()
                            .publish(List.of(job.run()
                                    .records()
                                    .present(
                                            Action.ADOPTED,
                                            crd.object(),
                                            Optional.empty(),
                                            crd.live().orElseThrow())));
                }
            } catch (ApiException e) {
                job.scope().applied().refused(e);
                throw Scope.failure(Result.RECONCILIATION_FAILED, id, "apply", e);
            }
        }
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (ObjectNode crd :
                crds.stream().filter(Crd::written).map(Crd::object).toList()) {
            for (JsonNode version : crd.at("/spec/versions")) {
                ObjectId kind = new ObjectId(
                        Json.text(crd, "/spec/group"),
                        Json.text(version, "/name"),
                        Json.text(crd, "/spec/names/kind"),
                        "",
                        "");
                while (version.path("served").asBoolean(false)
                        && api.namespaced(kind).isEmpty()
                        && System.nanoTime() < deadline) {
                    Thread.sleep(50);
                }
            }
        }
    }

    private boolean differs(ObjectNode object, JsonNode live) throws RunFailure, InterruptedException {
        try {
            return !Differences.between(live, api.dryRun(object, job.unit().fieldManager()))
                    .isEmpty();
        } catch (ApiException e) {
            throw Scope.failure(Result.RECONCILIATION_FAILED, ObjectId.of(object), "dry-run", e);
        }
    }

    private static Action action(Crd crd) {
        return crd.live().isEmpty() ? Action.CREATED : Action.CONFIGURED;
    }
}
