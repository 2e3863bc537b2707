package io.millrace.e2e.simulation;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.AdmissionPolicy;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Json;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Those who freeze, approve and roll back, and what they may count on. */
final class People {
    private static final String API = "apiVersion: millrace.io/v1alpha1";

    private final World world;
    private final Map<String, ObjectId> made = new TreeMap<>();
    private final Set<String> approved = new HashSet<>();
    private int acts;

    /** What a turn found as it began. {@code acts} tells whether anybody has acted since. */
    record Standing(int acts, Optional<UnitVersion> only) {}

    People(World world) {
        this.world = world;
    }

    void act() {
        if (acts++ == 0) {
            AdmissionPolicy.objects().forEach(object -> {
                try {
                    world.harness.cluster.create(object, "user");
                } catch (ApiException e) {
                    throw new AssertionError(e);
                }
            });
        }
        App app = world.any(List.of(App.values()));
        switch (world.random.nextInt(8)) {
            case 0, 1 -> toggle("freeze", "ClusterGate", "windows: [{kind: Deny, from: '2020-01-01T00:00:00Z'}]");
            case 2 -> toggle("approval", "ClusterGate", "approval: {count: 1}");
            case 3 -> toggle("soak", "Gate", "after: {units: [Kustomization/base], healthyFor: 5s}");
            case 4 -> Stream.of(App.values()).forEach(this::approve);
            case 5 -> rollBackUnasked(world.any(List.of("auto", "off")));
            default ->
                Versions.of(world.unit(app)).earlier().stream()
                        .findFirst()
                        .or(() -> Versions.of(world.unit(app)).admitted().filter(UnitVersion::healthy))
                        .filter(unused -> app != App.TRUST)
                        .ifPresent(version -> toggle(
                                app.word(), "Pin", unitOf(app) + ", author: ada, version: '" + version.id() + "'"));
        }
    }

    /** Takes away all that holds a unit. */
    void leave() {
        if (acts > 0) {
            acts++;
            made.values().forEach(world.harness::delete);
            made.clear();
            rollBackUnasked("off");
        }
    }

    /** The one version that the unit may write while nobody acts; empty if it is not held. */
    Standing standing(App app) {
        Unit unit = world.unit(app);
        Versions versions = Versions.of(unit);
        if (made.containsKey(app.word())) {
            String id =
                    Json.text(world.harness.cluster.get(made.get(app.word())).orElseThrow(), "/spec/version");
            return new Standing(acts, versions.find(id).or(versions::admitted));
        }
        boolean closed = made.containsKey("freeze")
                || (made.containsKey("approval") && !approved.contains(app + " " + versions.admissions()));
        return new Standing(acts, versions.admitted().filter(unused -> closed && !Extensions.rollsBack(unit)));
    }

    void check(App app, Standing standing, UnitLedger.Attempt claim, ObjectId written) {
        standing.only().filter(unused -> standing.acts() == acts).ifPresent(version -> {
            String revision = claim.revision().orElseThrow();
            Invariants.require(
                    app.type == Kustomization.class
                            ? world.commit(revision)
                                    .values()
                                    .get(app)
                                    .equals(world.commit(version.revision())
                                            .values()
                                            .get(app))
                            : revision.equals(version.revision()),
                    "a held or pinned unit writes no other version",
                    written);
        });
    }

    private void approve(App app) {
        PendingChange pending = PendingChange.of(world.unit(app));
        if (!pending.proposals().isEmpty()) {
            approved.add(app + " " + Versions.of(world.unit(app)).admissions());
            world.harness.apply(
                    "{%s, kind: Approval, metadata: {name: %s-%d, namespace: %s}, spec: {%s, approver: ada, change: '%s'}}"
                            .formatted(
                                    API,
                                    app.word(),
                                    acts,
                                    pending.approvalNamespace(),
                                    unitOf(app),
                                    pending.proposals().get(0).change()));
        }
    }

    private void rollBackUnasked(String mode) {
        world.harness.apply(App.WEB.manifest.replace(
                "{name: web}", "{name: web, annotations: {millrace.io/rollback: '" + mode + "'}}"));
    }

    private void toggle(String name, String kind, String spec) {
        ObjectId existing = made.remove(name);
        if (existing == null) {
            made.put(
                    name,
                    world.harness.apply(
                            "{%s, kind: %s, metadata: {name: %s}, spec: {%s}}".formatted(API, kind, name, spec)));
        } else {
            world.harness.delete(existing);
        }
    }

    private static String unitOf(App app) {
        return "unit: {kind: " + app.type.getSimpleName() + ", name: " + app.word() + "}";
    }
}
