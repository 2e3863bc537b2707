package io.millrace.reconciler.apply;

import com.google.common.collect.Lists;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Dry-runs a stage. */
record Validator(UnitClient client, Mask mask) {
    private static final int MAX_ERRORS = 20;
    private static final Pattern NOT_FOUND = Pattern.compile("\"([^\"]+)\" not found");

    /**
     * Reports all of a stage's errors together. An object that lacks only what another of the {@code writes} may bring
     * is no error, and comes back not validated.
     */
    public List<DesiredObject> validate(List<DesiredObject> stage, List<DesiredObject> writes)
            throws RunFailure, IOException, InterruptedException {
        List<RunFailure> errors = new ArrayList<>();
        Map<DesiredObject, ApiException> refused = new LinkedHashMap<>();
        List<DesiredObject> untried = stage.stream()
                .filter(entry -> !entry.validated() && client.unit().validates())
                .toList();
        for (List<DesiredObject> batch : Lists.partition(untried, Lanes.BATCH)) {
            for (Lanes.Outcome<DesiredObject, JsonNode> outcome : client.lanes()
                    .each(
                            errors.size() < MAX_ERRORS ? batch : List.of(),
                            entry -> client.dryRun(entry.object()),
                            refusal -> refusal.status() != 0)) {
                DesiredObject entry = outcome.item();
                try {
                    if (errors.size() < MAX_ERRORS) {
                        outcome.get();
                    }
                } catch (ApiException e) {
                    if (entry.live()
                            .filter(live -> OldVersions.explain(e, entry.id(), live))
                            .isPresent()) {
                        continue;
                    }
                    if (e.passing()) {
                        throw ApiFailure.of(Result.RECONCILIATION_FAILED, entry.id(), "dry-run", e);
                    }
                    if (writes.stream().anyMatch(other -> mayCure(other, entry, e))) {
                        refused.put(entry, e);
                    } else {
                        new Replacement(client, mask)
                                .objection(entry, "dry-run", e)
                                .ifPresent(errors::add);
                    }
                }
            }
        }
        Set<ObjectId> late = refused.keySet().stream().map(DesiredObject::id).collect(Collectors.toSet());
        List<DesiredObject> cures =
                writes.stream().filter(other -> !late.contains(other.id())).toList();
        refused.forEach((entry, error) -> {
            if (errors.size() < MAX_ERRORS && cures.stream().noneMatch(other -> mayCure(other, entry, error))) {
                errors.add(ApiFailure.of(Result.RECONCILIATION_FAILED, entry.id(), "dry-run", error));
            }
        });
        RunFailure.throwAll(errors);
        return stage.stream()
                .map(entry -> late.contains(entry.id()) ? entry : entry.accepted())
                .toList();
    }

    /** A unit may bring kinds and namespaces, and a new operator may define its own kinds. */
    private static boolean mayCure(DesiredObject other, DesiredObject entry, ApiException error) {
        ObjectId id = other.id();
        if (id.equals(entry.id())) {
            return false;
        }
        if (error.lacksKind()) {
            return !entry.id().isBuiltIn()
                    && (id.isUnit()
                            || (other.live().isEmpty()
                                    && (id.is("apps", "Deployment")
                                            || id.is("apps", "StatefulSet")
                                            || id.is("batch", "Job")
                                            || (!id.isBuiltIn() && !id.isCrd()))));
        }
        if (error.lacksNamespace()) {
            return id.isUnit();
        }
        Matcher missing = NOT_FOUND.matcher(Texts.describe(error));
        return other.live().isEmpty() && missing.find() && missing.group(1).equals(id.name());
    }
}
