package io.millrace.reconciler.bundle;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.Inventory;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.bundle.decide.Ca;
import io.millrace.reconciler.bundle.decide.DefaultCas;
import io.millrace.reconciler.bundle.decide.KeyStores;
import io.millrace.reconciler.bundle.decide.Pem;
import io.millrace.reconciler.bundle.decide.Reasons;
import io.millrace.reconciler.bundle.decide.SpecRules;
import io.millrace.reconciler.bundle.decide.TargetData;
import io.millrace.reconciler.bundle.decide.TargetForm;
import io.millrace.reconciler.bundle.decide.Trust;
import io.millrace.reconciler.bundle.decide.TrustLedger;
import io.millrace.reconciler.bundle.decide.TrustPolicy;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.drift.FieldDrift;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** The part of a run that changes nothing: it reads the sources, the namespaces, and the targets that may have changed. */
final class TargetPlanner {
    static final Set<FieldDrift> ANY_DRIFT = Set.of(new FieldDrift("its content", ""));
    static final String SLOWED = "it keeps being changed or deleted, so corrections are slowed down";

    private final TargetApi targets;
    private final ObjectApi api;
    private final TrustPolicy policy;
    private final ObjectStates states;
    private final Clock clock;
    private final Bundle bundle;
    private final BundleMemory memory;
    private Optional<BundleInputs> inputs = Optional.empty();
    private boolean targetsTrustNamespace;
    private final boolean baseline;
    private final boolean sameSpec;

    /** The targets that an interrupted run may have deleted without a word to the log. */
    private final List<ObjectId> doomed;
    /** The metadata of the objects that carry the Bundle's name and label. */
    private final Map<ObjectId, JsonNode> labelled = new HashMap<>();

    private final Map<String, List<Ca>> parsed = new ConcurrentHashMap<>();

    TargetPlanner(
            Bundle bundle,
            boolean baselined,
            BundleMemory memory,
            ObjectStates states,
            TargetApi targets,
            TrustPolicy policy,
            Clock clock) {
        this.targets = targets;
        this.api = targets.api();
        this.policy = policy;
        this.states = states;
        this.clock = clock;
        this.bundle = bundle;
        this.memory = memory;
        this.baseline = !baselined;
        this.sameSpec = UnitLedger.of(bundle).run().generation() == bundle.generation();
        this.doomed = baselined
                ? List.of()
                : new Inventory(UnitLedger.of(bundle).pending().doomed().stream()
                                .map(id -> new Inventory.Entry(id, "v1"))
                                .toList())
                        .objects();
    }

    /** What planning has read, once it has. */
    Optional<BundleInputs> inputs() {
        return inputs;
    }

    /** {@code saved} takes the place of the sources. */
    TargetChanges plan(ReadSet reads, Optional<Trust.Offer> saved)
            throws RunFailure, IOException, InterruptedException {
        TrustLedger ledger = TrustLedger.of(bundle);
        if (bundle.isMarkedForDeletion()) {
            listTargets();
            recall(ledger, false);
            return new TargetChanges(
                    Trust.none(ledger, memory.certificates), "", "", changes(Map.of(), Map.of()), labelled.size());
        }
        SpecRules.check(bundle, policy);
        Duration grace = SpecRules.grace(bundle);
        Map<String, Boolean> terminating = targets
                .list("Namespace", bundle.namespaceSelector().query())
                .stream()
                .collect(
                        Collectors.toMap(namespace -> Json.text(namespace, "/metadata/name"), TargetPlanner::isEnding));
        targetsTrustNamespace = terminating.containsKey(policy.namespace());
        Trust.Offer offer = saved.isPresent() ? saved.get() : readSources(reads);
        inputs = Optional.of(new BundleInputs(bundle.getSpec(), offer));
        listTargets();
        memory.certificates.keySet().retainAll(ledger.certificates().keySet());
        offer.all().forEach(ca -> memory.certificates.put(ca.id(), ca));
        recall(ledger, !grace.isZero());
        Trust trust = Trust.of(offer, ledger, memory.certificates, grace, policy, clock.instant());
        String pem = Pem.write(trust.certificates());
        KeyStores stores = new KeyStores(bundle.formats(), trust.certificates());
        Map<String, TargetForm> forms = bundle.templates().keySet().stream()
                .collect(Collectors.toMap(kind -> kind, kind -> new TargetForm(bundle, kind, pem, stores)));
        return new TargetChanges(
                baseline ? trust.withBaseline() : trust,
                Digests.of(pem),
                offer.defaults().map(DefaultCas::version).orElse(""),
                changes(forms, terminating),
                labelled.size());
    }

    /** Whether the sources now offer other certificates than the plan's. Sources that cannot be read do not. */
    boolean isOutdated() throws InterruptedException {
        try {
            String now = new BundleInputs(bundle.getSpec(), readSources(new ReadSet())).fingerprint();
            return inputs.filter(planned -> !planned.fingerprint().equals(now)).isPresent();
        } catch (RunFailure | ApiException e) {
            return false;
        }
    }

    private Trust.Offer readSources(ReadSet reads) throws RunFailure, ApiException, InterruptedException {
        return new SourceReader(api, policy, bundle, targetsTrustNamespace, reads).read();
    }

    private void listTargets() throws RunFailure, ApiException, InterruptedException {
        String name = bundle.key().name();
        for (String kind : SpecRules.isLabelValue(bundle) ? policy.targetKinds() : List.<String>of()) {
            targets.list(kind, Bundle.LABEL + "=" + name).stream()
                    .filter(object -> Json.text(object, "/metadata/name").equals(name))
                    .forEach(object -> labelled.put(target(kind, Json.text(object, "/metadata/namespace")), object));
        }
    }

    /**
     * Finds in the targets the certificates that have left the sources and that this instance has not seen. Only those
     * that status names are taken, so an edited target cannot pass a CA on to the others.
     */
    private void recall(TrustLedger ledger, boolean needed) throws RunFailure, ApiException, InterruptedException {
        Set<String> missing = new HashSet<>(ledger.certificates().keySet());
        missing.removeAll(memory.certificates.keySet());
        List<RunFailure> failures = new ArrayList<>();
        for (Iterator<ObjectId> ids = labelled.keySet().iterator(); ids.hasNext() && !missing.isEmpty(); ) {
            ObjectId id = ids.next();
            try {
                api.get(id)
                        .ifPresent(live -> TargetData.keys(live).stream()
                                .flatMap(key -> certificatesIn(id, live, key).stream())
                                .filter(ca -> missing.remove(ca.id()))
                                .forEach(ca -> memory.certificates.put(ca.id(), ca)));
            } catch (ApiException e) {
                failures.add(Reasons.refused(id, TargetApi.refusal(e)));
            }
        }
        if (needed && !missing.isEmpty()) {
            RunFailure.throwAll(failures);
        }
    }

    /** {@code terminating} says of each selected namespace whether it is. */
    private List<TargetChange> changes(Map<String, TargetForm> forms, Map<String, Boolean> terminating)
            throws IOException, InterruptedException {
        Set<ObjectId> ids = new TreeSet<>(Comparator.comparing(ObjectId::toString));
        ids.addAll(labelled.keySet());
        ids.addAll(memory.targets.keySet());
        ids.addAll(doomed);
        forms.keySet().forEach(kind -> terminating.keySet().forEach(namespace -> ids.add(target(kind, namespace))));
        memory.refused.retainAll(ids);
        List<TargetChange> changes = targets.each(List.copyOf(ids), id -> {
            TargetForm form = terminating.containsKey(id.namespace()) ? forms.get(id.kind()) : null;
            try {
                return form == null || terminating.getOrDefault(id.namespace(), false)
                        ? unwanted(id, form != null)
                        : wanted(id, form);
            } catch (ApiException e) {
                return TargetChange.after(id, e);
            }
        });
        memory.surveyed = true;
        return changes;
    }

    private TargetChange wanted(ObjectId id, TargetForm form) throws ApiException, InterruptedException {
        BundleMemory.Target last = memory.targets.get(id);
        JsonNode listed = labelled.get(id);
        if (listed != null
                && last != null
                && BundleMemory.Target.of(listed, form).equals(last)) {
            return baseline ? new TargetChange.Adopt(id, last) : new TargetChange.Keep(id);
        }
        boolean sameForm = last != null && last.form().equals(form.name());
        Optional<JsonNode> live = api.get(id);
        if (live.isPresent() && form.isMetBy(live.get())) {
            BundleMemory.Target target = BundleMemory.Target.of(live.get(), form);
            if (baseline || (memory.surveyed && !sameForm)) {
                return new TargetChange.Adopt(id, target);
            }
            memory.targets.put(id, target);
            return new TargetChange.Keep(id);
        }
        boolean drift = sameForm || (sameSpec && live.filter(form::wasWrittenTo).isPresent());
        if (sameForm && states.pause(id, ANY_DRIFT, clock.instant())) {
            return states.hasTold(id, SLOWED)
                    ? new TargetChange.Keep(id)
                    : new TargetChange.Report(id, Action.DRIFT_SEEN, SLOWED);
        }
        // A retry that would be refused again must leave no trace in the log.
        if (memory.refused.contains(id)) {
            api.dryRun(form.in(id.namespace()), Bundle.MANAGER);
        }
        return new TargetChange.Put(
                id,
                drift ? Action.DRIFT_CORRECTED : live.isPresent() ? Action.CONFIGURED : Action.CREATED,
                form,
                live.map(TargetData::outline),
                live.map(found -> certificatesIn(id, found, form.key())).orElse(List.of()));
    }

    /** With {@code ending}, the namespace is terminating and takes the target with it. */
    private TargetChange unwanted(ObjectId id, boolean ending) throws ApiException, InterruptedException {
        JsonNode listed = labelled.get(id);
        if (listed != null && TargetData.belongsTo(bundle, listed)) {
            return ending || isEnding(listed)
                    ? new TargetChange.Keep(id)
                    : bundle.keepsObjects()
                            .<TargetChange>map(why -> new TargetChange.Report(id, Action.ORPHANED, why))
                            .orElse(new TargetChange.Remove(id));
        }
        if (!memory.targets.containsKey(id) && !doomed.contains(id)) {
            return new TargetChange.Keep(id);
        }
        return api.get(id).isEmpty()
                ? new TargetChange.Report(id, Action.DELETED, "it was already gone")
                : new TargetChange.Report(id, Action.ORPHANED, TargetWriter.NOT_OURS);
    }

    private List<Ca> certificatesIn(ObjectId id, JsonNode live, String key) {
        String text = TargetData.text(id.kind(), live, key);
        return parsed.computeIfAbsent(Digests.of(text), unused -> Pem.salvage(text));
    }

    private ObjectId target(String kind, String namespace) {
        return ObjectId.of("v1", kind, namespace, bundle.key().name());
    }

    private static boolean isEnding(JsonNode object) {
        return object.path("metadata").has("deletionTimestamp");
    }
}
