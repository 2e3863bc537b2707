package io.millrace.platform.resource;

import io.millrace.platform.text.Json;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What a unit would do, were it not held.
 *
 * <p>It is a stored format: fields may be added, and none may change its meaning.
 *
 * @param waiting the versions that have yet to be let through. The oldest is first, and the last is the wanted one
 * @param proposals the first is what an approval lets through, and the last is the newest, which an override does
 * @param approvalNamespace where the unit's Approvals must be
 * @param told names what the log has heard of this change, so that it hears nothing twice
 */
public record PendingChange(
        List<Waiting> waiting, List<Proposal> proposals, String approvalNamespace, List<String> told) {
    public static final String CONDITION = "millrace.io/Pending";
    public static final PendingChange NONE = new PendingChange(List.of(), List.of(), "", List.of());

    /** A version, when it was first wanted, and since when each unit that a gate names has been healthy at it. */
    public record Waiting(UnitVersion version, Instant since, Map<String, Instant> reached) {
        public Waiting {
            reached = new TreeMap<>(Specs.orEmpty(reached));
        }
    }

    /**
     * A plan that is held.
     *
     * @param change what an Approval must name
     * @param plan a line for each thing that it would do
     * @param needsApproval whether a gate asks for an approval of it
     * @param groups an approver must be in one of these for any gate to count the approval; empty if one takes anybody's
     */
    public record Proposal(
            String change, String revision, List<String> plan, boolean needsApproval, List<String> groups) {
        public Proposal {
            groups = Specs.orEmpty(groups);
        }
    }

    public PendingChange {
        waiting = Specs.orEmpty(waiting);
        proposals = Specs.orEmpty(proposals);
        told = Specs.orEmpty(told);
    }

    public static PendingChange of(Managed unit) {
        return Conditions.read(unit, CONDITION, PendingChange.class).orElse(NONE);
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return waiting.isEmpty() && proposals.isEmpty() && told.isEmpty()
                ? edit.remove(CONDITION)
                : edit.put(CONDITION, "True", "Recorded", Json.write(this));
    }
}
