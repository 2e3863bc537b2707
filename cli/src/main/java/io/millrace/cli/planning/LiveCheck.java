package io.millrace.cli.planning;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.GateCheck;
import io.millrace.reconciler.WriteTrials;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Tries a plan's writes against the cluster. Each unit acts as the identity that it has there now, since a pull request
 * could propose any other.
 */
final class LiveCheck {
    private final ObjectApi home;
    private final Identities identities;
    private final GateCheck gates;
    private final Report report;

    LiveCheck(ObjectApi home, Identities identities, Report report) throws ApiException, InterruptedException {
        this.gates = new GateCheck(home);
        this.home = home;
        this.identities = identities;
        this.report = report;
    }

    List<Report.Finding> findings() throws IOException, InterruptedException {
        Map<Placement, List<Report.Change>> byUnit = report.changes().stream()
                .filter(change -> change.action() != Report.Action.ORPHAN)
                .filter(change -> !change.note().startsWith(Report.WITH_NAMESPACE))
                .collect(Collectors.groupingBy(change -> change.unit().placement));
        List<Report.Finding> findings = new ArrayList<>();
        for (List<Report.Change> changes : byUnit.values()) {
            findings.addAll(of(changes.get(0).unit(), changes));
        }
        return findings;
    }

    private List<Report.Finding> of(PlannedUnit state, List<Report.Change> changes)
            throws IOException, InterruptedException {
        Optional<Unit> proposed = state.unit();
        if (proposed.isEmpty() || !state.placement.cluster().isEmpty()) {
            return List.of(untried(state, "no reconciler of this cluster applies it"));
        }
        List<Report.Finding> findings = new ArrayList<>();
        Optional<JsonNode> live = home.getAtAnyVersion(ObjectId.of(state.object));
        Optional<PlannedUnit> present = live.map(found -> new PlannedUnit("", (ObjectNode) found, Optional.empty()));
        Optional<Unit> identity = present.flatMap(PlannedUnit::unit);
        for (String why : holds(state, proposed.get(), identity, changes)) {
            findings.add(new Report.Finding(Report.Kind.HELD, state.placement, why));
        }
        if (identity.isEmpty()) {
            findings.add(untried(state, "it has no identity in the cluster yet"));
            return findings;
        }
        if (!present.orElseThrow().target().equals(state.target())) {
            findings.add(untried(state, "its kubeConfig is not the one that it has in the cluster"));
            return findings;
        }
        if (!identity.get().serviceAccount().equals(proposed.get().serviceAccount())) {
            findings.add(new Report.Finding(
                    Report.Kind.NOTE,
                    state.placement,
                    "it was dry-run as " + identities.describe(identity.get())
                            + ", and not as the service account that is proposed"));
        }
        try (WriteTrials trials = new WriteTrials(proposed.get(), identities.as(identity.get()))) {
            for (Report.Change change : changes) {
                attempt(state, change, trials).ifPresent(findings::add);
            }
        } catch (ApiException e) {
            findings.add(new Report.Finding(
                    Report.Kind.ERROR, state.placement, "its dry run had no answer: " + Texts.describe(e)));
        }
        return findings;
    }

    /** A gate sees the unit with its proposed labels. It holds the deletes of a unit that is removed too. */
    private List<String> holds(PlannedUnit state, Unit proposed, Optional<Unit> present, List<Report.Change> changes)
            throws ApiException, InterruptedException {
        if (report.changes().stream()
                .anyMatch(change -> change.action() == Report.Action.DELETE
                        && change.placement().equals(state.placement))) {
            proposed.getMetadata().setDeletionTimestamp(Instant.now().toString());
        }
        List<String> holds = new ArrayList<>(gates.holding(
                proposed,
                changes.stream().map(change -> ObjectId.of(change.object())).toList(),
                changes.stream().anyMatch(change -> change.action() == Report.Action.DELETE),
                Instant.now()));
        if (present.map(unit -> Versions.of(unit).back())
                .filter(back -> !back.pin().isEmpty())
                .isPresent()) {
            holds.add("it is pinned until millrace unpin");
        }
        if (present.filter(Unit::suspended).isPresent()
                && !state.object.path("spec").has("suspend")) {
            holds.add("it is suspended in the cluster");
        }
        return holds;
    }

    private Optional<Report.Finding> attempt(PlannedUnit unit, Report.Change change, WriteTrials trials)
            throws ApiException, InterruptedException {
        ObjectId id = ObjectId.of(change.object());
        boolean deletes = change.action() == Report.Action.DELETE;
        if (!deletes
                && (Placeholders.areIn(change.object())
                        || (unit.isRelease()
                                && unit.object
                                        .at("/spec/valuesFrom")
                                        .findValuesAsString("kind")
                                        .contains("Secret")
                                && Placeholders.mayBeNumbersIn(change.object())))) {
            return Optional.of(new Report.Finding(
                    Report.Kind.NOTE, unit.placement, id + " was not dry-run, since it holds placeholders"));
        }
        return (deletes ? trials.delete(id) : trials.apply(change.object())).map(objection -> {
            Report.Kind kind = switch (objection.obstacle()) {
                case REFUSED -> Report.Kind.REFUSED;
                case IMMUTABLE -> Report.Kind.IMMUTABLE;
                case REPLACED -> Report.Kind.REPLACED;
                case LACKS_NAMESPACE ->
                    writes(other -> ObjectId.of(other).is("", "Namespace")
                                            && ObjectId.of(other).name().equals(id.namespace()))
                                    || unit.object
                                            .at("/spec/install/createNamespace")
                                            .asBoolean(false)
                            ? Report.Kind.NOTE
                            : Report.Kind.REFUSED;
                case LACKS_KIND ->
                    writes(other -> ObjectId.of(other).isCrd()
                                    && id.is(Json.text(other, "/spec/group"), Json.text(other, "/spec/names/kind")))
                            ? Report.Kind.NOTE
                            : Report.Kind.REFUSED;
            };
            return new Report.Finding(
                    kind,
                    unit.placement,
                    kind == Report.Kind.NOTE
                            ? id + " was not dry-run, since this change makes its namespace or its kind"
                            : objection.message());
        });
    }

    private boolean writes(Predicate<JsonNode> object) {
        return report.changes().stream()
                .anyMatch(change -> (change.action() == Report.Action.CREATE || change.action() == Report.Action.CHANGE)
                        && object.test(change.object()));
    }

    private static Report.Finding untried(PlannedUnit unit, String why) {
        return new Report.Finding(Report.Kind.NOTE, unit.placement, "it was not dry-run: " + why);
    }
}
