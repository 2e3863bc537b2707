package io.millrace.cli.resources;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.AdmissionPolicy;
import io.millrace.platform.resource.Approval;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.UnitRef;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** {@code millrace approve}. */
@Command(
        name = "approve",
        description = "Show the change that a gate or a takeover holds, and approve exactly that.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  millrace approve helmrelease podinfo -n apps --reason 'Tested in staging'",
            "  millrace approve kustomization app --override --reason 'Fix for incident 42'"
        })
public final class ApproveCommand implements Callable<Integer> {
    private static final String MARKER = Extensions.APPROVE + "=";
    private static final String TAKEOVER = "TakeoverHeld";

    @Mixin
    private Selection selection = new Selection();

    @Option(names = "--reason", paramLabel = "TEXT", description = "Why. Alerts and the audit show it.")
    private String reason = "";

    @Option(
            names = "--override",
            description =
                    "Pass every gate with the newest change. It needs a reason and a right of its own, and alerts.")
    private boolean override;

    @Option(names = "--dry-run", description = "Show the change and its id, and approve nothing.")
    private boolean dryRun;

    @Option(names = "--change", paramLabel = "ID", description = "Approve only if this is the change that is held.")
    private @Nullable String expected;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (Reasons.read(reason).isEmpty() && override && !dryRun) {
            throw new Refusal("--override needs a --reason");
        }
        return selection.forEach(this::approve);
    }

    private void approve(Connection cluster, JsonNode resource) throws IOException, InterruptedException {
        ResourceStatus status = ResourceStatus.of(resource);
        List<String> lines = status.held().orElse("").lines().toList();
        List<PendingChange.Proposal> proposals = status.pending().proposals();
        if (status.heldReason().equals(TAKEOVER)
                && !lines.isEmpty()
                && lines.get(0).contains(MARKER)) {
            approveTakeover(cluster, ObjectId.of(resource), lines);
        } else if (!proposals.isEmpty() && (override || proposals.get(0).needsApproval())) {
            lines.stream().findFirst().ifPresent(why -> Console.say("◎ " + why));
            approveChange(cluster, status, proposals.get(override ? proposals.size() - 1 : 0));
        } else if (!selection.isAll()) {
            throw new Refusal(ObjectId.of(resource) + whyNot(status, lines));
        }
    }

    private static String whyNot(ResourceStatus status, List<String> held) {
        if (held.isEmpty()) {
            return " is not held"
                    + (status.has(Conditions.PRUNE_HELD, "True")
                            ? ", but its prune is; see millrace approve-prune"
                            : "");
        }
        return " waits for no approval: " + held.get(0)
                + (status.pending().proposals().isEmpty() ? "" : "\nIn an emergency, --override passes its gates");
    }

    private void approveChange(Connection cluster, ResourceStatus status, PendingChange.Proposal proposal)
            throws IOException, InterruptedException {
        ObjectId id = ObjectId.of(status.resource());
        if (!show(id, proposal.change(), proposal.revision(), proposal.plan())) {
            return;
        }
        requirePolicy(cluster);
        Caller caller = Caller.of(cluster);
        if (!override && !proposal.groups().isEmpty() && Collections.disjoint(proposal.groups(), caller.groups())) {
            throw new Refusal("an approval by " + caller.name() + " would not count, since it must come from the group "
                    + String.join(" or ", proposal.groups()));
        }
        Approval.Spec spec = new Approval.Spec(
                new UnitRef(id.kind(), id.name()),
                proposal.change(),
                caller.name(),
                caller.groups(),
                Reasons.read(reason).orElse(null),
                override ? Boolean.TRUE : null);
        OwnKind.APPROVAL.create(
                cluster,
                OwnKind.APPROVAL.draftFor(status.resource(), status.pending().approvalNamespace(), spec));
        Console.say("✔ " + id + (override ? " approved with an override by " : " approved by ") + caller.name());
    }

    private void approveTakeover(Connection cluster, ObjectId id, List<String> lines)
            throws IOException, InterruptedException {
        if (override) {
            throw new Refusal(id + " is held for its takeover, and not by a gate; approve it without --override");
        }
        // It names that very plan, so it approves no other.
        String plan = lines.get(0).substring(lines.get(0).indexOf(MARKER) + MARKER.length());
        if (show(id, plan, "", lines.subList(1, lines.size()))) {
            cluster.patch(id, Json.write(Map.of("metadata", Map.of("annotations", Map.of(Extensions.APPROVE, plan)))));
            Console.say((reason.isBlank() ? "" : "⚠ the approval of a takeover keeps no reason\n") + "✔ " + id
                    + " approved");
        }
    }

    /** Returns whether to go on and approve it. */
    private boolean show(ObjectId id, String change, String revision, List<String> plan) {
        if (expected != null && !expected.equals(change)) {
            throw new Refusal(id + " is held at the change " + change + ", not at " + expected);
        }
        Console.say("◎ change " + change + " of " + id + (revision.isEmpty() ? "" : " at " + revision));
        plan.forEach(line -> Console.say("► " + Texts.oneLine(line)));
        return !dryRun;
    }

    private static void requirePolicy(Connection cluster) throws IOException, InterruptedException {
        try {
            if (!cluster.hasAdmissionPolicy()) {
                throw new Refusal("no approval counts while " + AdmissionPolicy.POLICY
                        + " or its binding is missing or changed; run millrace install");
            }
        } catch (ApiException e) {
            // Whoever approves in one namespace cannot read it. The reconciler looks for itself.
            if (e.status() != 403) {
                throw e;
            }
        }
    }
}
