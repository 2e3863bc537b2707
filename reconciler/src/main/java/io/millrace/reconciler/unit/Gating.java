package io.millrace.reconciler.unit;

import io.millrace.events.Cause;
import io.millrace.platform.resource.Approval;
import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.PendingChange.Waiting;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.cause.Attribution;
import io.millrace.reconciler.gate.GateRules;
import io.millrace.reconciler.gate.Obstacle;
import io.millrace.reconciler.gate.SelectedGates;
import io.millrace.reconciler.gate.Soak;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.unit.Proposals.Judged;
import io.millrace.reconciler.unit.decide.Step;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Puts a change before its gates. If they hold it, one that has waited longer may pass, or else the unit stays as it is. */
final class Gating<T extends Unit> {
    private final T unit;
    private final Drafts<T> drafts;
    private final Course course;
    private final Steering.Parts parts;
    private final Soak soak;
    private final Restorer<T> restorer;
    private final VersionKeeper keeper;

    Gating(T unit, Drafts<T> drafts, Course course, Steering.Parts parts, Soak soak) {
        this.unit = unit;
        this.drafts = drafts;
        this.course = course;
        this.parts = parts;
        this.soak = soak;
        this.restorer = new Restorer<>(unit, drafts, course, parts);
        this.keeper = new VersionKeeper(unit, drafts, course, parts);
    }

    Choice choose(Wanted wanted, Steering.Causes causes) throws RunFailure, IOException, InterruptedException {
        SelectedGates selected = soak.selected();
        Proposals proposals = new Proposals(
                unit, course.versions().admissions(), selected, parts.resources(), drafts.mask(), parts.digestKey());
        List<Waiting> queue = soak.queue(course.waiting(), wanted.version());
        int last = queue.size() - 1;
        List<Obstacle> closed = selected.closed(soak.now());
        List<Obstacle> unsoaked = soak.obstacles(queue, last);
        Judged newest = proposals.judge(
                wanted.version(),
                wanted.shown(),
                wanted.plan().isPresent(),
                drafts.run().removesMore());
        List<Obstacle> against = all(closed, unsoaked, proposals.unapproved(newest));
        Attribution cause = causes.find();
        if (against.isEmpty() || newest.override().isPresent()) {
            tellApprovals(newest, against, selected, cause.cause());
            return keeper.admit(wanted.as(queue.get(last).version()), selected);
        }
        if (!soak.named().isEmpty() && queue.get(last).version().saved() == null) {
            Waiting unsaved = queue.get(last);
            queue.set(
                    last,
                    new Waiting(
                            keeper.save(unsaved.version(), Optional.of(cause.ledger())),
                            unsaved.since(),
                            unsaved.reached()));
        }
        course.queue(queue);
        if (wanted.plan().isEmpty() && soak.heldDependencies().isEmpty()) {
            course.tell(Notices.warning(
                    "HeldChangeFails",
                    "A change that is held will fail. "
                            + String.join("\n", newest.proposal().plan())));
        }
        for (int at = last - 1; at >= 0 && !unsoaked.isEmpty(); at--) {
            List<Obstacle> own = soak.obstacles(queue, at);
            own.forEach(obstacle -> obstacle.until().ifPresent(course::lookAgain));
            Optional<Step.Restore> goal = own.isEmpty()
                    ? restorer.find(queue.get(at).version(), false)
                            .filter(found -> found.saved().isPresent())
                    : Optional.empty();
            Optional<Plan> plan = goal.isPresent() ? tryToPlan(goal.get()) : Optional.empty();
            if (plan.isPresent()) {
                UnitVersion version = goal.orElseThrow().version();
                Attribution earlier = parts.attributor()
                        .resumed(unit, goal.get().saved().orElseThrow().path(VersionKeeper.CHANGE));
                Judged soaked =
                        proposals.judge(version, plan.get(), true, drafts.run().removesMore());
                List<Obstacle> left =
                        Proposals.isGated(plan.get()) ? all(closed, proposals.unapproved(soaked)) : List.of();
                tellApprovals(soaked, List.of(), selected, earlier.cause());
                if (!left.isEmpty()) {
                    return hold(List.of(soaked, newest), left, earlier.cause());
                }

                course.admit(course.versions().admitting(version).being(null));
                course.attribute(earlier);
                course.hold(unsoaked.get(0).reason(), summary(unsoaked));
                course.queueOncePassed(queue.subList(at + 1, queue.size()));

                return new Choice.Go(plan.get());
            }
        }
        tellApprovals(newest, List.of(), selected, cause.cause());
        return hold(List.of(newest), against, cause.cause());
    }

    /** A version that has soaked and cannot be applied must not keep a later one waiting. */
    private Optional<Plan> tryToPlan(Step.Restore goal) throws IOException, InterruptedException {
        try {
            return Optional.of(drafts.restore(goal));
        } catch (RunFailure e) {
            return Optional.empty();
        }
    }

    private Choice hold(List<Judged> changes, List<Obstacle> obstacles, Optional<Cause> cause)
            throws RunFailure, IOException, InterruptedException {
        PendingChange.Proposal first = changes.get(0).proposal();
        Optional<ChangeGate> authored = obstacles
                .get(0)
                .gate()
                .map(GateRules::resource)
                .filter(gate -> gate.getSpec().author() != null);
        course.propose(
                changes.stream().map(Judged::proposal).toList(),
                parts.resources().namespaceOf(unit));
        course.tell(Notices.held(
                first,
                obstacles,
                summary(obstacles)
                        + first.plan().stream().map(line -> "\n" + line).collect(Collectors.joining()),
                authored.isPresent() && parts.resources().isVouchedFor(authored.get()),
                cause));
        obstacles.forEach(obstacle -> obstacle.until().ifPresent(course::lookAgain));
        Optional<Plan> undone = restorer.undoFailure();
        return undone.isPresent()
                ? new Choice.Go(undone.get())
                : Choice.of(restorer.stay(obstacles.get(0).reason(), summary(obstacles), first.plan()));
    }

    /** {@code passed} are the obstacles that an override lets the change through. */
    private void tellApprovals(Judged change, List<Obstacle> passed, SelectedGates selected, Optional<Cause> cause) {
        for (Approval approval : change.approvals()) {
            List<GateRules> gates = change.override().equals(Optional.of(approval))
                    ? passed.stream()
                            .flatMap(obstacle -> obstacle.gate().stream())
                            .distinct()
                            .toList()
                    : selected.accepting(approval, change.deletes());
            if (change.override().equals(Optional.of(approval)) || !gates.isEmpty()) {
                course.tell(Notices.approved(approval, change.proposal().revision(), gates, cause));
            }
        }
    }

    private String summary(List<Obstacle> obstacles) {
        return Texts.cap(
                (unit.isMarkedForDeletion() ? "Its deletion is held: " : "A change is held: ")
                        + obstacles.stream().map(Obstacle::message).collect(Collectors.joining("; ")),
                2500);
    }

    @SafeVarargs
    private static List<Obstacle> all(List<Obstacle>... parts) {
        List<Obstacle> all = new ArrayList<>();
        for (List<Obstacle> part : parts) {
            all.addAll(part);
        }
        return all;
    }
}
