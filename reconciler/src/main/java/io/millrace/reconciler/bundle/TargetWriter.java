package io.millrace.reconciler.bundle;

import io.millrace.events.Action;
import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.work.Retry;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.bundle.decide.Ca;
import io.millrace.reconciler.bundle.decide.TargetData;
import io.millrace.reconciler.bundle.decide.TargetForm;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Carries out the changes of one run, and words each for the log. Several threads may call it at once. */
final class TargetWriter {
    static final String NOT_OURS = "it does not carry this Bundle's label and owner reference";
    private static final int MAX_FIELDS = 100;
    private static final int TRIES = 5;

    /** What came of a change. {@code learn} is for when the log has the changes. */
    record Done(List<ObjectChanged> changes, Runnable learn, Optional<RunFailure> failure) {
        static Done of(Runnable learn, ObjectChanged... changes) {
            return new Done(List.of(changes), learn, Optional.empty());
        }
    }

    private final ObjectApi api;
    private final ObjectStates states;
    private final Clock clock;
    private final Bundle bundle;
    private final BundleMemory memory;
    private final TargetChanges changes;
    private final Journal journal;
    private final ObjectRecords records;

    private volatile boolean overtaken;

    TargetWriter(
            Bundle bundle,
            TargetChanges changes,
            ObjectApi api,
            BundleMemory memory,
            ObjectStates states,
            Journal journal,
            Clock clock) {
        this.bundle = bundle;
        this.changes = changes;
        this.api = api;
        this.memory = memory;
        this.states = states;
        this.journal = journal;
        this.clock = clock;
        this.records = journal.records();
    }

    Done perform(TargetChange planned) throws IOException, InterruptedException {
        ObjectId id = planned.id();
        try {
            if (planned instanceof TargetChange.Put put) {
                return put(put);
            } else if (planned instanceof TargetChange.Remove) {
                return Retry.upTo(TRIES, () -> remove(id), ApiException.class, ApiException::isStale);
            }
        } catch (ApiException e) {
            return perform(TargetChange.after(id, e));
        }
        if (planned instanceof TargetChange.Adopt adopt) {
            return Done.of(
                    () -> memory.targets.put(id, adopt.target()),
                    ObjectChanged.newBuilder(records.gone(Action.ADOPTED, id, Optional.empty(), Optional.empty()))
                            .setUid(adopt.target().uid())
                            .setContentDigest(changes.revision())
                            .build());
        } else if (planned instanceof TargetChange.Report report && report.action() == Action.DRIFT_SEEN) {
            return Done.of(
                    () -> states.told(id, report.why()),
                    records.gone(report.action(), id, Optional.empty(), Optional.of(report.why())));
        } else if (planned instanceof TargetChange.Report report) {
            return gone(report.action(), id, Optional.empty(), Optional.of(report.why()));
        } else if (planned instanceof TargetChange.Refused refused) {
            return new Done(List.of(), () -> memory.refused.add(id), Optional.of(refused.failure()));
        }
        return Done.of(() -> {});
    }

    /** Whether a removal was left undone because the spec had changed. */
    boolean wasOvertaken() {
        return overtaken;
    }

    private Done put(TargetChange.Put put) throws ApiException, InterruptedException {
        ObjectId id = put.id();
        journal.renew();
        JsonNode live = TargetData.outline(api.apply(put.form().in(id.namespace()), Bundle.MANAGER));
        ObjectChanged change = changed(put.action(), put.before(), live);
        boolean same = put.before().isPresent() && change.getFields().isEmpty();
        List<FieldChange> fields = put.before().isEmpty()
                ? List.of()
                : Stream.concat(change.getFields().stream(), certificateChanges(put.held()))
                        .toList();
        return Done.of(
                () -> {
                    memory.targets.put(id, BundleMemory.Target.of(live, put.form()));
                    memory.refused.remove(id);
                    if (put.action() == Action.DRIFT_CORRECTED) {
                        states.corrected(id, TargetPlanner.ANY_DRIFT, clock.instant());
                    }
                },
                ObjectChanged.newBuilder(change)
                        .setAction(same ? Action.ADOPTED : put.action())
                        .setContentDigest(changes.revision())
                        .setFields(fields.stream().limit(MAX_FIELDS).toList())
                        .setTruncated(change.getTruncated() || fields.size() > MAX_FIELDS)
                        .build());
    }

    /** Of two outlines. What somebody had typed into a label or an annotation is not shown. */
    private ObjectChanged changed(Action action, Optional<JsonNode> before, JsonNode after) {
        Mask mask = new Mask();
        mask.disclosure()
                .learn(
                        Stream.concat(
                                        Stream.of(after),
                                        before.map(old -> ((ObjectNode) old.deepCopy()).without("metadata")).stream())
                                .toList(),
                        Set.of());
        return new ObjectRecords(journal.runId(), mask, Optional.empty()).present(action, after, before, after);
    }

    /** How this one target's certificates change, which shows a CA that someone had added by hand. */
    private Stream<FieldChange> certificateChanges(List<Ca> held) {
        Set<Ca> before = new LinkedHashSet<>(held);
        Set<Ca> after = new LinkedHashSet<>(changes.trust().certificates());
        return Stream.concat(before.stream(), after.stream())
                .filter(ca -> before.contains(ca) != after.contains(ca))
                .map(ca -> {
                    String words = Json.write(ca.toString());
                    return new FieldChange(
                            "certificates." + ca.id(),
                            before.contains(ca) ? words : null,
                            after.contains(ca) ? words : null,
                            false,
                            false,
                            null);
                });
    }

    /** Looks again just before the write, and writes only to the very object that it looked at. */
    private Done remove(ObjectId id) throws ApiException, InterruptedException {

        Optional<JsonNode> found = api.get(id);
        if (found.isPresent() && !TargetData.belongsTo(bundle, found.get())) {
            return gone(Action.ORPHANED, id, found, Optional.of(NOT_OURS));
        }
        if (!journal.renew()) {
            overtaken = true;
            return Done.of(() -> {});
        }
        if (found.filter(TargetData::isShared).isPresent()) {
            return withdraw(id, found.get());
        } else if (found.isPresent()) {
            api.delete(found.get());
        }
        return gone(Action.DELETED, id, found, Optional.empty());
    }

    /** The owner reference goes too, or the garbage collector would one day take the others' keys. */
    private Done withdraw(ObjectId id, JsonNode live) throws ApiException, InterruptedException {
        ObjectNode blank = TargetForm.blank(id);
        blank.withObjectProperty("metadata")
                .put("uid", Json.text(live, "/metadata/uid"))
                .put("resourceVersion", Json.text(live, "/metadata/resourceVersion"));
        JsonNode after = TargetData.outline(disowned(id, api.apply(blank, Bundle.MANAGER)));
        return Done.of(
                () -> memory.targets.remove(id),
                ObjectChanged.newBuilder(changed(Action.CONFIGURED, Optional.of(TargetData.outline(live)), after))
                        .setContentDigest(null)
                        .build(),
                records.gone(
                        Action.ORPHANED,
                        id,
                        Optional.of(live),
                        Optional.of("it holds keys of others, so only the Bundle's were removed")));
    }

    /** An apply leaves the label and the owner reference in place if a second manager has set them too. */
    private JsonNode disowned(ObjectId id, JsonNode live) throws ApiException, InterruptedException {
        JsonNode owners = live.at("/metadata/ownerReferences");
        List<JsonNode> others = owners.valueStream()
                .filter(owner -> !Json.text(owner, "/uid").equals(bundle.uid()))
                .toList();
        if (others.size() == owners.size() && !live.at("/metadata/labels").has(Bundle.LABEL)) {
            return live;
        }
        ObjectNode patch = Json.object();
        ObjectNode metadata =
                patch.putObject("metadata").put("resourceVersion", Json.text(live, "/metadata/resourceVersion"));
        metadata.putObject("labels").putNull(Bundle.LABEL);
        metadata.putArray("ownerReferences").addAll(others);
        return api.merge(id, patch, Bundle.MANAGER);
    }

    private Done gone(Action action, ObjectId id, Optional<JsonNode> live, Optional<String> why) {
        return Done.of(() -> memory.targets.remove(id), records.gone(action, id, live, why));
    }
}
