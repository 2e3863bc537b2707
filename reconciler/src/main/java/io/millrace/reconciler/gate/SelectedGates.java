package io.millrace.reconciler.gate;

import io.millrace.platform.resource.Approval;
import io.millrace.platform.resource.HeldReasons;
import io.millrace.platform.resource.Unit;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The gates that select one unit, and what they say of a change of it. */
public record SelectedGates(Unit unit, List<GateRules> gates) {
    /** Those that may select the unit, as far as its own resource can tell. */
    public static SelectedGates among(Unit unit, List<GateRules> all) {
        return new SelectedGates(
                unit,
                all.stream()
                        .filter(gate -> gate.maySelect(unit))
                        .sorted(Comparator.comparing(GateRules::name))
                        .toList());
    }

    public boolean askAboutTheNamespace() {
        return gates.stream().anyMatch(GateRules::asksAboutNamespaces);
    }

    /** Those that also select a namespace with these labels. */
    public SelectedGates in(JsonNode labels) {
        return new SelectedGates(
                unit,
                gates.stream().filter(gate -> gate.selectsNamespace(labels)).toList());
    }

    public List<Obstacle> invalid() {
        return gates.stream()
                .flatMap(gate -> gate
                        .problem()
                        .map(why -> Obstacle.of(
                                HeldReasons.INVALID_GATE,
                                gate,
                                "is closed until it is mended: " + why,
                                Optional.empty()))
                        .stream())
                .toList();
    }

    /** What holds any change at this time. */
    public List<Obstacle> closed(Instant now) {
        Stream<Obstacle> windows = valid().flatMap(gate -> gate.windows().at(now).stream()
                .map(closed -> Obstacle.of(
                        HeldReasons.WINDOW_CLOSED,
                        gate,
                        closed.opens()
                                ? "is closed until " + closed.until()
                                : "is closed, and no window of it is due to open",
                        Optional.of(closed.until()))));
        return Stream.concat(invalid().stream(), windows).toList();
    }

    public boolean needApproval(boolean deletes) {
        return valid().anyMatch(gate -> gate.approvers(deletes) > 0);
    }

    /** The groups whose approvals some gate counts; empty if one counts anybody's. */
    public List<String> approvingGroups(boolean deletes) {
        List<List<String>> asked = valid().filter(gate -> gate.approvers(deletes) > 0)
                .map(GateRules::groups)
                .toList();
        return asked.contains(List.of())
                ? List.of()
                : asked.stream().flatMap(List::stream).distinct().toList();
    }

    /** The approvals that a change still lacks. {@code given} are those of it that count. */
    public List<Obstacle> unapproved(boolean deletes, List<Approval> given) {
        List<Obstacle> lacking = new ArrayList<>();
        for (GateRules gate : valid().toList()) {
            long missing = gate.approvers(deletes)
                    - accepted(gate, given)
                            .map(approval -> approval.getSpec().approver())
                            .distinct()
                            .count();
            if (missing > 0) {
                lacking.add(Obstacle.of(
                        HeldReasons.APPROVAL_NEEDED,
                        gate,
                        "needs " + missing + (missing < gate.approvers(deletes) ? " more" : "")
                                + (missing == 1 ? " approval" : " approvals")
                                + (gate.groups().isEmpty() ? "" : " from " + String.join(" or ", gate.groups()))
                                + ": run " + command("approve", unit),
                        Optional.empty()));
            }
        }
        return lacking;
    }

    /** The gates that this approval counts for. */
    public List<GateRules> accepting(Approval approval, boolean deletes) {
        return valid().filter(gate -> gate.approvers(deletes) > 0
                        && accepted(gate, List.of(approval)).findAny().isPresent())
                .toList();
    }

    /** What each gate that asks for a soak would say of a revision that nothing has run yet. */
    public List<Obstacle> unsoaked() {
        return valid().filter(gate -> !gate.soaksIn(unit).isEmpty())
                .map(gate -> Obstacle.of(
                        HeldReasons.SOAKING, gate, Soak.demand(gate, unit, "the revision"), Optional.empty()))
                .toList();
    }

    Stream<GateRules> valid() {
        return gates.stream().filter(gate -> gate.problem().isEmpty());
    }

    public static String command(String verb, Unit unit) {
        return "millrace " + verb + " " + unit.getKind().toLowerCase(Locale.ROOT) + " "
                + unit.key().name()
                + (unit.key().namespace().isEmpty() ? "" : " -n " + unit.key().namespace());
    }

    private static Stream<Approval> accepted(GateRules gate, List<Approval> given) {
        return given.stream()
                .filter(approval -> gate.groups().isEmpty()
                        || approval.getSpec().groups().stream().anyMatch(gate.groups()::contains));
    }
}
