package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmStatus;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.apply.Depth;
import io.millrace.reconciler.apply.DesiredObject;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.helm.decide.NextAction;
import io.millrace.reconciler.helm.decide.NextActions;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ObjectNode;

/** Reads what Helm has stored of a release, and makes the action that this calls for. */
final class ActionChooser {
    private NextAction next = new NextAction.Keep();
    private Optional<String> difference = Optional.empty();
    private Supplier<List<ObjectNode>> objects = List::of;
    private final HelmRelease unit;
    private final ReleaseObjects release;
    private final ResourceManager manager;
    private final HelmClient helm;
    private final ReleaseStatus status;
    private final PrivateValues privateValues;
    private final Mask mask;
    private final Clock clock;

    ActionChooser(
            HelmRelease unit,
            ReleaseObjects release,
            ResourceManager manager,
            HelmClient helm,
            ReleaseStatus status,
            PrivateValues privateValues,
            Mask mask,
            Clock clock) {
        this.unit = unit;
        this.release = release;
        this.manager = manager;
        this.helm = helm;
        this.status = status;
        this.privateValues = privateValues;
        this.mask = mask;
        this.clock = clock;
    }

    /** What Helm would be asked to do, and why; empty for nothing. */
    String purpose() {
        if (next instanceof NextAction.Deploy deploy) {
            return "Helm would " + deploy.word() + " the release"
                    + difference.map(how -> ": " + how).orElse("");
        }
        return next instanceof NextAction.Test
                ? "Helm would run the release's tests"
                : next instanceof NextAction.Rollback
                        ? "Helm would roll the release back"
                        : next instanceof NextAction.Uninstall
                                ? "Helm would uninstall the release"
                                : next instanceof NextAction.Unlock
                                        ? "The release's pending revision would be marked as failed"
                                        : "";
    }

    NextAction next() {
        return next;
    }

    /** The objects of the revision that the run has found or rendered. */
    List<ObjectNode> objects() {
        return objects.get();
    }

    List<Plan.Write> drift() throws RunFailure, InterruptedException {
        return unit.leavesDrift().isPresent()
                ? List.of()
                : manager.compare(release.guarded(objects()), Depth.FULL)
                        .in(DesiredObject.State.DIFFERS)
                        .map(entry -> new Plan.Write(entry.id(), entry.action(), entry.fields()))
                        .toList();
    }

    ReleaseAction forDeletion() throws RunFailure, IOException, InterruptedException {
        return new DeleteRelease(unit, leave(former()), status);
    }

    ReleaseAction forApply(Chart chart, DesiredRelease desired, String revision, Depth depth)
            throws RunFailure, IOException, InterruptedException {
        Storage storage = new Storage(release.client().api(), unit.storageNamespace(), unit.releaseName());
        if (NextActions.displaced(unit, desired).isPresent()) {
            // As in Flux, a new name, namespace or chart name uninstalls the old release. The new one has been rendered
            // by then.
            Optional<Release> latest = former().equals(storage) ? Optional.empty() : storage.latest();
            requireTarget(latest);
            NextAction.Deploy deploy =
                    new NextAction.Deploy(latest.filter(Release::installed).isEmpty(), true);
            next = deploy;
            difference = Optional.of(
                    "its name, its namespace or its chart's name differs, so the present one would be uninstalled first");
            return deploy(
                    new InstallOrUpgrade.Target(
                            deploy,
                            chart,
                            desired,
                            revision,
                            latest,
                            Optional.of(former().equals(storage) ? uninstall(storage) : leave(former()))),
                    storage);
        }
        Optional<Release> found = choose(storage, desired);
        if (next instanceof NextAction.Stop stop) {
            throw RunFailure.of(status.stopped(stop));
        }
        if (!(next instanceof NextAction.Adopt)) {
            // A revision that others have made is one to go back to, if the upgrade from it fails.
            found.filter(Release::installed).ifPresent(stored -> status.observe(stored, Optional.empty()));
        }
        if (next instanceof NextAction.Deploy deploy) {
            return deploy(
                    new InstallOrUpgrade.Target(deploy, chart, desired, revision, found, Optional.empty()), storage);
        }
        return onStored(found.orElseThrow(), storage, desired, revision, depth);
    }

    /** For a release that is held or rolled back, and so gets no install or upgrade. {@code back} is the revision that it must equal, or 0. */
    ReleaseAction forStored(int back, String revision, Depth depth)
            throws RunFailure, IOException, InterruptedException {
        Storage storage = former();
        SortedSet<Integer> versions = storage.versions();
        Release latest = storage.latest(versions)
                .filter(Release::installed)
                .orElseThrow(() -> RunFailure.of(status.stopped(NextActions.HELD)));
        List<ObjectNode> manifests = release.of(latest);
        objects = () -> manifests;
        privateValues.learn(latest, manifests, false);
        next = NextActions.held(unit, status, new NextActions.Found(Optional.of(latest), versions, isRecorded()), back);
        if (next instanceof NextAction.Stop stop) {
            throw back == 0
                    ? RunFailure.of(status.stopped(stop))
                    : new RunFailure(stop.reason(), stop.message(), Result.Retry.AT_INTERVAL);
        }
        return next instanceof NextAction.Rollback && back > 0
                ? new Rollback(unit, latest, storage.get(back), true, release, storage, helm, status, privateValues)
                : onStored(latest, storage, status.asStored(latest), revision, depth);
    }

    private boolean isRecorded() {
        Set<String> inventory =
                unit.inventory().stream().map(ObjectId::inventoryId).collect(Collectors.toSet());
        return release.baselined()
                && Manifests.ids(objects()).stream().map(ObjectId::inventoryId).allMatch(inventory::contains);
    }

    private ReleaseAction onStored(
            Release latest, Storage storage, DesiredRelease desired, String revision, Depth depth)
            throws RunFailure, IOException, InterruptedException {
        if (next instanceof NextAction.Rollback rollback) {
            return new Rollback(
                    unit,
                    latest,
                    storage.get(rollback.version()),
                    false,
                    release,
                    storage,
                    helm,
                    status,
                    privateValues);
        } else if (next instanceof NextAction.Unlock) {
            return new Unlock(unit, latest, storage, status, clock);
        } else if (next instanceof NextAction.Uninstall) {
            return new UninstallFailed(latest, uninstall(storage), status);
        } else if (next instanceof NextAction.Confirm) {
            return new ConfirmFailure(unit, latest, desired, storage, status, mask, clock);
        } else if (next instanceof NextAction.Adopt) {
            return new Adopt(unit, latest, objects(), desired, release, status);
        } else if (next instanceof NextAction.Test) {
            return new RunTests(unit, latest, objects(), release, storage, helm, status);
        }
        return new CorrectDrift(unit, latest, objects(), revision, depth, release, manager, status);
    }

    /** Sets the next action, and returns the latest revision. */
    private Optional<Release> choose(Storage storage, DesiredRelease desired)
            throws RunFailure, IOException, InterruptedException {
        SortedSet<Integer> versions = storage.versions();
        Optional<Release> found = storage.latest(versions);
        requireTarget(found);
        Release installed = found.filter(Release::installed).orElse(null);
        if (installed != null) {
            Optional<Release> deployed = storage.deployedBefore(installed);
            if (deployed.isPresent()) {
                privateValues.learn(deployed.get(), release.of(deployed.get()), false);
            }
            List<ObjectNode> manifests = release.of(installed);
            objects = () -> manifests;
            difference =
                    desired.differenceFrom(installed, status.latest(installed).map(unused -> unit.state()));
        }
        next = NextActions.next(unit, status, desired, new NextActions.Found(found, versions, isRecorded()));
        if (installed != null) {
            privateValues.learn(
                    installed, objects(), next instanceof NextAction.Adopt || next instanceof NextAction.Keep);
        }
        return found;
    }

    private ReleaseAction deploy(InstallOrUpgrade.Target target, Storage storage) {
        InstallOrUpgrade action =
                new InstallOrUpgrade(unit, target, release, storage, helm, status, privateValues, mask, clock);
        objects = action::objects;
        return action;
    }

    /** Uninstalls a release that the unit no longer wants, unless another unit does. */
    private Uninstall leave(Storage storage) throws RunFailure, IOException, InterruptedException {
        Uninstall uninstall = uninstall(storage);
        return uninstall
                .release()
                .flatMap(stored -> release.heir(stored, storage))
                .map(uninstall::handingTo)
                .orElse(uninstall);
    }

    private Uninstall uninstall(Storage storage) throws RunFailure, IOException, InterruptedException {
        Optional<Release> installed = storage.latest().filter(Release::installed);
        if (installed.isPresent()) {
            privateValues.learn(installed.get(), release.of(installed.get()), false);
        }
        return new Uninstall(
                unit, installed, release.change(installed, List.of(), unit.inventory()), storage, helm, status);
    }

    /** Helm would upgrade such a release where it is, and so change one that another HelmRelease may hold. */
    private void requireTarget(Optional<Release> latest) throws RunFailure {
        if (latest.filter(stored -> stored.installed() && !stored.namespace().equals(unit.targetNamespace()))
                .isPresent()) {
            throw new RunFailure(
                    "StateError",
                    "The storage namespace " + unit.storageNamespace() + " already holds the "
                            + latest.get().title() + ", whose namespace is not " + unit.targetNamespace(),
                    Result.Retry.AT_INTERVAL);
        }
    }

    /** Where status says that the release is. */
    private Storage former() {
        return new Storage(
                release.client().api(),
                Optional.ofNullable(unit.state().storageNamespace())
                        .filter(name -> !name.isEmpty())
                        .orElse(unit.storageNamespace()),
                unit.state().history().stream()
                        .findFirst()
                        .map(HelmStatus.Snapshot::name)
                        .orElse(unit.releaseName()));
    }
}
