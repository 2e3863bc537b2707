package io.millrace.reconciler.unit;

import io.millrace.events.Cause;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.resource.Approval;
import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.HeldReasons;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.PendingChange.Waiting;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.cause.Attribution;
import io.millrace.reconciler.cause.Attributor;
import io.millrace.reconciler.gate.GateResources;
import io.millrace.reconciler.gate.GateRules;
import io.millrace.reconciler.gate.Obstacle;
import io.millrace.reconciler.gate.Rollbacks;
import io.millrace.reconciler.gate.SelectedGates;
import io.millrace.reconciler.gate.Soak;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.unit.Proposals.Judged;
import io.millrace.reconciler.unit.decide.Step;
import io.millrace.reconciler.version.RenderStore;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ObjectNode;

/** Chooses the version that a run applies: the wanted one, one that has soaked, the admitted one, or one to go back to. */
final class Steering<T extends Unit> {
    /** What all runs share. Without {@code keyed} digests, a render with secrets gets a new name at every commit. */
    record Parts(
            GateResources resources,
            RenderStore store,
            Attributor attributor,
            Peers peers,
            Identities identities,
            boolean keyed,
            Clock clock) {}

    /** What is to be done. */
    sealed interface Choice {}

    /** Carry out the last draft's plan. */
    record Go(Plan plan) implements Choice {}

    /** An input has yet to arrive. */
    record Later() implements Choice {}

    /** The unit is held, and has nothing that it could run meanwhile. */
    record Park() implements Choice {}

    /** Finds the change behind the wanted inputs. */
    interface Causes {
        Attribution find() throws InterruptedException;
    }

    private static final String CHANGE = "change";

    private final T unit;
    private final Drafts<T> drafts;
    private final Course course;
    private final Parts parts;
    private final Restorer<T> restorer;
    private final Instant now;

    Steering(T unit, Drafts<T> drafts, Course course, Parts parts) {
        this.unit = unit;
        this.drafts = drafts;
        this.course = course;
        this.parts = parts;
        this.now = parts.clock().instant();
        this.restorer = new Restorer<>(unit, drafts, course, parts.store(), parts.attributor(), parts.clock());
    }

    Choice choose(Attempt begun, boolean namespaceEnding, Causes causes)
            throws RunFailure, IOException, InterruptedException {
        if (drafts.step().goal() instanceof Step.Return pinned) {
            return choice(restorer.pinned(pinned.pin(), parts.resources().isVouchedFor(pinned.pin())));
        }
        Versions.Back back = course.versions().back();
        if (back != null && !back.pin().isEmpty()) {
            course.forward();
            course.tell(Notices.unpinned());
        }
        SelectedGates selected = namespaceEnding
                ? new SelectedGates(unit, List.of())
                : parts.resources().selecting(unit);
        selected.invalid().forEach(invalid -> course.tell(Notices.warning(invalid.reason(), invalid.message())));
        Wanted wanted = Wanted.plan(unit, drafts, begun).orElse(null);
        if (wanted == null) {
            return new Later();
        }
        course.want(wanted.version().inputs());
        UnitVersion admitted = course.versions().admitted().orElse(null);
        if (admitted != null && admitted.id().equals(wanted.version().id())) {
            course.forward();
            course.queue(List.of());
            Optional<Plan> undone = undoFailure();
            return undone.isPresent() ? new Go(undone.get()) : admit(wanted, selected);
        }
        if (admitted != null
                && back != null
                && Extensions.rollsBack(unit)
                && back.from().equals(Proposals.withSpec(unit, wanted.version()))) {
            course.queue(List.of());
            return choice(restorer.stay(HeldReasons.ROLLED_BACK, Restorer.undone(admitted), List.of()));
        }
        Soak soak = new Soak(selected, parts.peers(), now);
        return wanted.isGated()
                        && !(selected.gates().isEmpty()
                                && soak.heldDependencies().isEmpty())
                ? gated(wanted, soak, causes)
                : admit(wanted, selected);
    }

    private Choice gated(Wanted wanted, Soak soak, Causes causes) throws RunFailure, IOException, InterruptedException {
        SelectedGates selected = soak.selected();
        Proposals proposals = new Proposals(unit, course.versions().admissions(), selected, parts.resources());
        List<Waiting> queue = soak.queue(course.waiting(), wanted.version());
        int last = queue.size() - 1;
        List<Obstacle> closed = selected.closed(now);
        List<Obstacle> unsoaked = soak.obstacles(queue, last);
        Judged newest = proposals.judge(
                wanted.version(), wanted.shown(drafts.mask()), drafts.run().removesMore());
        List<Obstacle> against =
                all(closed, unsoaked, wanted.plan().isPresent() ? proposals.unapproved(newest) : List.of());
        Attribution cause = causes.find();
        if (against.isEmpty() || newest.override().isPresent()) {
            tellApprovals(newest, against, selected, cause.cause());
            return admit(wanted.as(queue.get(last).version()), selected);
        }
        if (!soak.named().isEmpty() && queue.get(last).version().saved() == null) {
            Waiting unsaved = queue.get(last);
            queue.set(
                    last,
                    new Waiting(
                            save(unsaved.version(), Optional.of(cause.ledger())), unsaved.since(), unsaved.reached()));
        }
        course.queue(queue);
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
                        .resumed(unit, goal.get().saved().orElseThrow().path(CHANGE));
                Judged soaked =
                        proposals.judge(version, plan.get(), drafts.run().removesMore());
                List<Obstacle> left =
                        Proposals.isGated(plan.get()) ? all(closed, proposals.unapproved(soaked)) : List.of();
                tellApprovals(soaked, List.of(), selected, earlier.cause());
                if (!left.isEmpty()) {
                    return hold(List.of(soaked, newest), left, earlier.cause());
                }
                // The next run names the newest change, which now starts from this version.
                course.admit(course.versions().admitting(version).being(null));
                course.attribute(earlier);
                course.hold(unsoaked.get(0).reason(), summary(unsoaked));
                course.queueOncePassed(queue.subList(at + 1, queue.size()));
                course.lookAgain(now);
                return new Go(plan.get());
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
        Optional<Plan> undone = undoFailure();
        return undone.isPresent()
                ? new Go(undone.get())
                : choice(restorer.stay(obstacles.get(0).reason(), summary(obstacles), first.plan()));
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

    private Choice admit(Wanted wanted, SelectedGates selected) throws RunFailure, IOException, InterruptedException {
        Plan plan = wanted.orElseThrow();
        Versions versions = course.versions().being(null);
        Optional<UnitVersion> known = versions.find(wanted.version().id());
        UnitVersion version = known.map(old -> old.givenBy(wanted.version())).orElse(wanted.version());
        boolean same = known.isPresent() && known.equals(versions.admitted());
        boolean renamed = known.isEmpty()
                && !parts.keyed()
                && !wanted.isGated()
                && versions.admitted().isPresent();
        if (version.saved() == null
                && !unit.isMarkedForDeletion()
                && !(drafts.storesItsOwn() && selected.gates().isEmpty())) {
            version = save(version, Optional.empty());
        }
        course.admit(same || renamed ? versions.amending(version) : versions.admitting(version.unproven()));
        course.queueOncePassed(List.of());
        return new Go(plan);
    }

    private UnitVersion save(UnitVersion version, Optional<ChangeLedger> change)
            throws RunFailure, IOException, InterruptedException {
        ObjectNode render = drafts.run().save().orElse(null);
        if (render == null) {
            return version;
        }
        change.ifPresent(ledger -> render.set(CHANGE, Json.tree(ledger)));
        return version.savedAs(parts.store().save(unit, version.id(), render));
    }

    /** An event alone must not cause a rollback, which passes every gate. A release's failure has been confirmed by a run. */
    private Optional<Plan> undoFailure() throws RunFailure, IOException, InterruptedException {
        if (!Rollbacks.isDue(unit)) {
            return Optional.empty();
        }
        if (!drafts.storesItsOwn() && !new HealthReader(unit, parts.identities(), parts.clock()).confirmsFailure()) {
            Optional.of(unit.ledger().run().checkingSince().plus(unit.timeout()))
                    .filter(now::isBefore)
                    .ifPresent(course::lookAgain);
            return Optional.empty();
        }
        return restorer.undo(
                Proposals.withSpec(unit, course.versions().admitted().orElseThrow()));
    }

    private static Choice choice(Optional<Plan> plan) {
        return plan.<Choice>map(Go::new).orElseGet(Park::new);
    }

    private static String summary(List<Obstacle> obstacles) {
        return Texts.cap(
                "A change is held: " + obstacles.stream().map(Obstacle::message).collect(Collectors.joining("; ")),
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
