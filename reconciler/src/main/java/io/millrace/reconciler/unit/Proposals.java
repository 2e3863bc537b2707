package io.millrace.reconciler.unit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.AdmissionPolicy;
import io.millrace.platform.resource.Approval;
import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.HeldReasons;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.gate.Obstacle;
import io.millrace.reconciler.gate.SelectedGates;
import io.millrace.reconciler.plan.Plan;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Names a unit's changes for those who approve them, and finds what the gates have against one. */
record Proposals(
        Unit unit,
        long admissions,
        SelectedGates selected,
        GateResources resources,
        Mask mask,
        Optional<String> digestKey) {
    private static final int MAX_LISTED = 60;
    private static final int LIST_BYTES = 5000;

    /**
     * A change, as the gates see it.
     *
     * @param deletes whether it may delete anything
     * @param approvals those of it that count
     */
    record Judged(PendingChange.Proposal proposal, boolean deletes, List<Approval> approvals) {
        Optional<Approval> override() {
            return approvals.stream()
                    .filter(approval -> Boolean.TRUE.equals(approval.getSpec().override()))
                    .findFirst();
        }
    }

    /** Whether a plan is one that gates are asked about. Drift is not, and nor is a change to gates alone. */
    static boolean isGated(Plan plan) {
        List<Plan.Write> changes =
                plan.writes().stream().filter(Plan.Write::isChange).toList();
        return changes.isEmpty()
                ? !plan.action().isEmpty()
                : !changes.stream().map(Plan.Write::id).allMatch(ChangeGate::isOne);
    }

    /** It is long enough that nobody can make two changes share one, and so have one approved in place of the other. */
    static String name(String text) {
        return Digests.of(text).substring(7, 39);
    }

    /** Names a version together with the rest of the spec, which says how and as whom it is applied. */
    static String withSpec(Unit unit, UnitVersion version) {
        return name(version.id() + unit.specInEffect());
    }

    /** An approval of a change that could not be {@code planned} does not serve once it can. */
    Judged judge(UnitVersion version, Plan plan, boolean planned, boolean removesMore)
            throws ApiException, InterruptedException {
        // An object whose dry run has failed, and so names no field, is one that force deletes and makes anew.
        boolean deletes = removesMore
                || !plan.deletes().isEmpty()
                || plan.prune().filter(prune -> !prune.objects().isEmpty()).isPresent()
                || plan.writes().stream()
                        .anyMatch(write -> write.isChange()
                                && write.fields().isEmpty()
                                && plan.replaceable().contains(write.id()));
        String inputs = unit.uid() + " " + admissions + " " + withSpec(unit, version) + planned;
        // It enters the log, and the spec may hold a private value.
        String change = name(digestKey.map(key -> Digests.keyed(key, inputs)).orElse(inputs));
        return new Judged(
                new PendingChange.Proposal(
                        change,
                        version.revision(),
                        lines(plan),
                        selected.needApproval(deletes),
                        selected.approvingGroups(deletes)),
                deletes,
                resources.counting(unit, change));
    }

    List<Obstacle> unapproved(Judged change) {
        List<Obstacle> lacking = selected.unapproved(change.deletes(), change.approvals());
        long ignored = resources.approvals(unit).stream()
                        .filter(approval -> change.proposal()
                                .change()
                                .equals(approval.getSpec().change()))
                        .count()
                - change.approvals().size();
        return ignored == 0 || lacking.isEmpty()
                ? lacking
                : Stream.concat(
                                lacking.stream(),
                                Stream.of(Obstacle.of(
                                        HeldReasons.APPROVAL_NEEDED,
                                        "an Approval does not count if a unit applied it, or the ValidatingAdmissionPolicy "
                                                + AdmissionPolicy.POLICY.name() + " was not in force")))
                        .toList();
    }

    /** Deletions come first, so that no cut hides one. */
    private List<String> lines(Plan plan) {
        List<String> all = Plan.of(plan.writes().stream()
                        .filter(Plan.Write::isChange)
                        .sorted(Comparator.comparing(write -> write.action() != Action.DELETED))
                        .toList())
                .doing(plan.action())
                .describe();
        List<String> lines = new ArrayList<>();
        int room = LIST_BYTES;
        for (String line : all.subList(0, Math.min(all.size(), MAX_LISTED))) {
            String shown = Texts.cap(Texts.oneLine(mask.hide(line)), 1000);
            room -= Json.write(shown).getBytes(UTF_8).length;
            if (room >= 0) {
                lines.add(shown);
            }
        }
        if (lines.size() < all.size()) {
            lines.add("and " + (all.size() - lines.size()) + " more");
        }
        return lines;
    }
}
