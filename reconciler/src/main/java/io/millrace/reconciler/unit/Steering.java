package io.millrace.reconciler.unit;

import io.millrace.platform.cluster.Identities;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.HeldReasons;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.resource.Versions;
import io.millrace.reconciler.cause.Attribution;
import io.millrace.reconciler.cause.Attributor;
import io.millrace.reconciler.gate.Rollbacks;
import io.millrace.reconciler.gate.SelectedGates;
import io.millrace.reconciler.gate.Soak;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Inheritance;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.unit.decide.Step;
import io.millrace.reconciler.version.RenderStore;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Chooses the version that a run applies: the wanted one, one that has soaked, the admitted one, or one to go back to. */
final class Steering<T extends Unit> {
    /** What all runs share. Without a {@code digestKey}, a render with secrets gets a new name at every commit. */
    record Parts(
            GateResources resources,
            RenderStore store,
            Attributor attributor,
            Peers peers,
            Identities identities,
            Optional<String> digestKey,
            Clock clock) {}

    /** Finds the change behind the wanted inputs. */
    interface Causes {
        Attribution find() throws InterruptedException;
    }

    private final T unit;
    private final Drafts<T> drafts;
    private final Course course;
    private final Parts parts;
    private final Restorer<T> restorer;
    private final VersionKeeper keeper;
    private final Instant now;

    Steering(T unit, Drafts<T> drafts, Course course, Parts parts) {
        this.unit = unit;
        this.drafts = drafts;
        this.course = course;
        this.parts = parts;
        this.now = parts.clock().instant();
        this.restorer = new Restorer<>(unit, drafts, course, parts);
        this.keeper = new VersionKeeper(unit, drafts, course, parts);
    }

    Choice choose(Attempt begun, boolean namespaceEnding, Causes causes)
            throws RunFailure, IOException, InterruptedException {
        if (drafts.step().goal() instanceof Step.Return pinned) {
            return Choice.of(restorer.pinned(pinned.pin(), parts.resources().isVouchedFor(pinned.pin())));
        }
        Versions.Back back = course.versions().back();
        if (back != null && !back.pin().isEmpty() && !unit.isMarkedForDeletion()) {
            course.forward();
            course.tell(Notices.unpinned());
        }
        SelectedGates selected = namespaceEnding
                ? new SelectedGates(unit, List.of())
                : parts.resources().selecting(unit);
        selected.invalid().forEach(invalid -> course.tell(Notices.warning(invalid.reason(), invalid.message())));
        Soak soak = new Soak(selected, parts.peers(), now);
        boolean free = selected.gates().isEmpty() && soak.heldDependencies().isEmpty();
        if (free
                && !Extensions.rollsBack(unit)
                && Inheritance.stored(unit).isEmpty()
                && !Rollbacks.isUnderway(unit, parts.peers())) {
            drafts.run().ungated();
        }
        Wanted wanted = Wanted.plan(unit, drafts, begun).orElse(null);
        if (wanted == null) {
            return new Choice.Later();
        }
        course.want(wanted.version().inputs());
        UnitVersion admitted = course.versions().admitted().orElse(null);
        if (admitted != null && admitted.id().equals(wanted.version().id())) {
            course.forward();
            course.queue(List.of());
            Optional<Plan> undone = restorer.undoFailure();
            return undone.isPresent() ? new Choice.Go(undone.get()) : keeper.admit(wanted, selected);
        }
        if (admitted != null
                && back != null
                && Extensions.rollsBack(unit)
                && back.from().equals(Proposals.withSpec(unit, wanted.version()))) {
            course.queue(List.of());
            return Choice.of(restorer.stay(HeldReasons.ROLLED_BACK, Restorer.undone(admitted), List.of()));
        }
        if (wanted.isGated() && isPartOfARollback(wanted)) {
            Optional<Plan> plan = restorer.follow(wanted.version(), causes.find());
            return plan.isPresent() ? new Choice.Go(plan.get()) : keeper.admit(wanted, selected);
        }
        return wanted.isGated() && !free
                ? new Gating<>(unit, drafts, course, parts, soak).choose(wanted, causes)
                : keeper.admit(wanted, selected);
    }

    /** Whether a unit above has been rolled back, and so gives this one a version that it has had, or has pruned it. */
    private boolean isPartOfARollback(Wanted wanted) {
        return Rollbacks.isUnderway(unit, parts.peers())
                && (unit.isMarkedForDeletion()
                        ? new Lineage(parts.peers())
                                .parent(unit)
                                .filter(parent -> Lineage.lists(parent, unit))
                                .isEmpty()
                        : course.versions().find(wanted.version().id()).isPresent());
    }
}
