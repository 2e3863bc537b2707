package io.millrace.reconciler.unit;

import io.millrace.platform.resource.Change;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HeldReasons;
import io.millrace.platform.resource.Pin;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.cause.Attribution;
import io.millrace.reconciler.gate.Rollbacks;
import io.millrace.reconciler.gate.SelectedGates;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.unit.decide.Step;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Plans a run of a version that the unit has had: the one that it is held at, or one that it goes back to. */
record Restorer<T extends Unit>(T unit, Drafts<T> drafts, Course course, Steering.Parts parts) {
    /** Names the cluster that the unit applies to. */
    static String clusterOf(Unit unit) {
        return unit.kubeConfig().map(secret -> Digests.brief(secret.toString())).orElse("");
    }

    /** Empty if the version's render is not kept, or was for another cluster. */
    Optional<Step.Restore> find(UnitVersion version, boolean back) throws IOException, InterruptedException {
        if (!version.cluster().equals(clusterOf(unit)) || unit.isMarkedForDeletion()) {
            return Optional.empty();
        }
        UnitVersion.Saved place = version.saved();
        Optional<JsonNode> saved = place == null || (back && drafts.storesItsOwn())
                ? Optional.empty()
                : parts.store().load(place);
        return Optional.of(new Step.Restore(version, saved, back))
                .filter(unused -> saved.isPresent()
                        || (drafts.storesItsOwn() && unit.holdsAnything() && (!back || version.release() > 0)));
    }

    /** Holds the unit at its admitted version. Empty if it cannot run at that. */
    Optional<Plan> stay(String reason, String summary, List<String> plan)
            throws RunFailure, IOException, InterruptedException {
        Versions versions = course.versions();
        UnitVersion admitted = versions.admitted().orElse(null);
        Optional<Step.Restore> goal = admitted == null ? Optional.empty() : find(admitted, versions.back() != null);
        String lost = goal.isPresent() || !unit.holdsAnything()
                ? ""
                : ". Meanwhile its drift is not repaired"
                        + (unit.isMarkedForDeletion()
                                ? ""
                                : ", since what it last applied is not kept, or was for another cluster");
        course.hold(
                reason, Stream.concat(Stream.of(summary + lost), plan.stream()).collect(Collectors.joining("\n")));
        course.attribute(parts.attributor().unchanged(unit, Optional.empty()));
        return goal.isEmpty() ? Optional.empty() : Optional.of(drafts.restore(goal.get()));
    }

    Optional<Plan> pinned(Pin pin, boolean verified) throws RunFailure, IOException, InterruptedException {
        Versions.Back back = new Versions.Back(pin.getMetadata().getUid(), "");
        String who = Texts.cap(Texts.oneLine(pin.getSpec().author()), 256)
                + Notices.because(pin.getSpec().reason());
        String end = ". To end that, run " + SelectedGates.command("unpin", unit);
        UnitVersion target = course.versions().find(pin.getSpec().version()).orElse(null);
        Optional<Step.Restore> goal = target == null ? Optional.empty() : find(target, true);
        if (goal.isEmpty()) {
            String message = "Pinned by " + who + " to a version that is not kept, so it stays as it is" + end;
            course.tell(Notices.warning("RollbackFailed", message));
            return stay(HeldReasons.PINNED, message, List.of());
        }
        String message = "Rolled back to " + goal.get().version().revision() + " and pinned by " + who + end;
        if (back.equals(course.versions().back())) {
            return stay(HeldReasons.PINNED, message, List.of());
        }
        course.hold(HeldReasons.PINNED, message);
        course.tell(Notices.rolledBack(unit, goal.get().version(), Optional.of(pin), verified, message));
        return Optional.of(back(goal.get(), back, "a rollback by " + who));
    }

    /** Goes back with a parent, and spares what a rollback spares. Empty if that cannot be planned, so that an ordinary run must do. */
    Optional<Plan> follow(UnitVersion wanted, Attribution cause) throws IOException, InterruptedException {
        UnitVersion target = course.versions()
                .find(wanted.id())
                .map(old -> old.givenBy(wanted))
                .orElse(null);
        Optional<Step.Restore> goal = target == null ? Optional.empty() : find(target, true);
        if (goal.isEmpty()) {
            return Optional.empty();
        }
        try {
            Plan plan = drafts.restore(goal.get());
            course.admit(course.versions()
                    .returningTo(goal.get().version(), null)
                    .amending(goal.get().version()));
            course.attribute(cause);
            course.queueOncePassed(List.of());
            return Optional.of(plan);
        } catch (RunFailure e) {
            drafts.revert();
            return Optional.empty();
        }
    }

    /** An event alone must not cause a rollback, which passes every gate. A release's failure has been confirmed by a run. */
    Optional<Plan> undoFailure() throws RunFailure, IOException, InterruptedException {
        if (!Rollbacks.isDue(unit)) {
            return Optional.empty();
        }
        if (!drafts.storesItsOwn()
                && !new HealthReader(unit, parts.identities(), parts.clock())
                        .confirmsFailure(id -> Rollbacks.waitsAtAGate(id, parts.peers()))) {
            Optional.of(unit.ledger().run().checkingSince().plus(unit.timeout()))
                    .filter(parts.clock().instant()::isBefore)
                    .ifPresent(course::lookAgain);
            return Optional.empty();
        }
        return undo(Proposals.withSpec(unit, course.versions().admitted().orElseThrow()));
    }

    /** Undoes the admitted version, which has failed. Empty if there is nothing to go back to. */
    private Optional<Plan> undo(String from) throws RunFailure, IOException, InterruptedException {
        UnitVersion target = course.versions().earlier().get(0);
        Optional<Step.Restore> goal = find(target, true);
        if (goal.isEmpty()) {
            course.tell(Notices.warning(
                    "RollbackFailed",
                    "It cannot be rolled back, since what it applied at " + target.revision() + " is not kept"));
            return Optional.empty();
        }
        course.hold(HeldReasons.ROLLED_BACK, undone(target));
        String failure = unit.condition(Conditions.READY)
                .map(ready -> "\n" + ready.getMessage())
                .orElse("");
        course.tell(Notices.rolledBack(unit, target, Optional.empty(), false, undone(target) + failure));
        return Optional.of(back(goal.get(), new Versions.Back("", from), "a rollback after a failed health check"));
    }

    static String undone(UnitVersion target) {
        return "Rolled back to " + target.revision()
                + ", since its last change failed. It stays there until its inputs change";
    }

    private Plan back(Step.Restore goal, Versions.Back why, String cause)
            throws RunFailure, IOException, InterruptedException {
        course.admit(course.versions().returningTo(goal.version(), why));
        course.attribute(parts.attributor()
                .unchanged(
                        unit,
                        Optional.of(Change.other(cause)
                                .named(
                                        unit.uid() + ".back."
                                                + course.versions().admissions(),
                                        parts.clock().instant()))));
        return drafts.restore(goal);
    }
}
