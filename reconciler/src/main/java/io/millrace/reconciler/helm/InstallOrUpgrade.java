package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.fields.PrivateFields;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.helm.decide.NextAction;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** An install or an upgrade. All that can be found wrong without a write is found as it plans. */
final class InstallOrUpgrade implements ReleaseAction {
    /**
     * What is to be released.
     *
     * @param latest the revision that Helm has stored last
     * @param displaced a release under the former name or place, which goes first
     * @param revision that of the chart's artifact
     */
    record Target(
            NextAction.Deploy next,
            Chart chart,
            DesiredRelease desired,
            String revision,
            Optional<Release> latest,
            Optional<Uninstall> displaced) {}

    private final NextAction.Deploy next;
    private final Optional<Release> latest;
    private final Optional<Uninstall> displaced;
    private final HelmAction.Release settings;
    private final boolean serverSide;
    private final ChartRenderer renderer;
    private ChartRenderer.Rendered rendered = ChartRenderer.Rendered.NOTHING;
    private @Nullable ChartCrds crds;
    private @Nullable ReleaseChange change;
    private Optional<Prune> prune = Optional.empty();
    private Optional<Hold> hold = Optional.empty();
    private final HelmRelease unit;
    private final Target target;
    private final ReleaseObjects release;
    private final Storage storage;
    private final HelmClient helm;
    private final ReleaseStatus status;
    private final PrivateValues privateValues;
    private final Mask mask;
    private final Clock clock;

    InstallOrUpgrade(
            HelmRelease unit,
            Target target,
            ReleaseObjects release,
            Storage storage,
            HelmClient helm,
            ReleaseStatus status,
            PrivateValues privateValues,
            Mask mask,
            Clock clock) {
        this.unit = unit;
        this.target = target;
        this.release = release;
        this.storage = storage;
        this.helm = helm;
        this.status = status;
        this.privateValues = privateValues;
        this.mask = mask;
        this.clock = clock;
        this.next = target.next();
        this.latest = target.latest();
        this.displaced = target.displaced();
        this.settings = next.settings(unit.getSpec());
        this.serverSide = next.install()
                ? !Boolean.FALSE.equals(unit.getSpec().install().serverSideApply())
                : Arguments.serverSide(unit.getSpec().upgrade().serverSideApply(), latest.orElseThrow());
        this.renderer = new ChartRenderer(
                unit, helm, storage, privateValues, release.client().api(), mask);
    }

    /** The objects of the new revision, once it has been rendered. */
    List<ObjectNode> objects() {
        return rendered.objects();
    }

    @Override
    public Plan plan() throws RunFailure, IOException, InterruptedException {
        renderer.load(target.chart(), target.desired(), next);
        crds = new ChartCrds(
                unit,
                next,
                ChartCrds.policy(unit, next).equals("Skip") ? List.of() : helm.crds(storage, target.chart()),
                release,
                mask);
        ReleaseChange first = render(crds.planned().isEmpty());
        if (serverSide) {
            first.checkTypes();
        }
        prune = Optional.of(
                displaced.isPresent()
                        ? Prune.of(
                                unit,
                                displaced.get().change().deletes(),
                                List.of(),
                                List.of(),
                                target.revision(),
                                Prune.Mode.BLOCKS)
                        : Prune.of(
                                unit,
                                Stream.concat(
                                                first.deletes().stream(),
                                                sinceDeployed().stream().flatMap(earlier -> earlier.deletes().stream()))
                                        .distinct()
                                        .toList(),
                                Manifests.ids(objects()),
                                first.writes(),
                                target.revision(),
                                Prune.Mode.DEFERS));
        return current();
    }

    @Override
    public Plan hold(Hold held) {
        hold = Optional.of(held);
        requireNonNull(change).defer(deferred());
        return displaced.isPresent() ? Plan.IDLE : current();
    }

    private Plan current() {
        return Plan.of(Stream.of(
                                displaced.map(old -> old.change().planned()).orElse(List.of()),
                                crds().planned(),
                                requireNonNull(change).planned())
                        .flatMap(List::stream)
                        .toList())
                .adding(Stream.concat(crds().ids().stream(), Manifests.ids(objects()).stream())
                        .toList())
                .pruning(prune.orElseThrow());
    }

    @Override
    public Optional<String> start() {
        if (displaced.isEmpty()) {
            status.releasing(next);
        }
        displaced.flatMap(Uninstall::release).ifPresent(status::uninstalling);
        privateValues.releasing(rendersAgain() ? Set.of(PrivateFields.ALL) : rendered.marks());
        return ReleaseAction.running(next.word(), unit.timeoutOf(settings));
    }

    @Override
    public Result perform(Journal journal) throws RunFailure, IOException, InterruptedException {
        if (displaced.isPresent() && hold.isPresent()) {
            return new Result.Held(hold.get(), unit.inventory());
        }
        journal.unproven().drop(deferred());
        if (displaced.isPresent()) {
            displaced.get().require(true, journal);
            status.releasing(next);
        }
        List<String> missing = target.chart().missingDependencies();
        if (!missing.isEmpty()) {
            journal.warn(
                    "DependencyMissing",
                    Texts.message("The chart was packaged without these, so they are not installed: "
                            + String.join(", ", missing)));
        }
        crds().apply(journal);
        return release(rendersAgain() ? render(true) : requireNonNull(change), journal);
    }

    @Override
    public RunFailure failure(RunFailure cause) {
        Result.Failed failure = cause.result(mask::hide);
        return failure.reason().matches(Result.BUILD_FAILED + "|" + Result.RECONCILIATION_FAILED)
                ? RunFailure.of(status.refused(next.install(), target.desired(), failure.message()))
                : cause;
    }

    /** Templates can ask the cluster what it serves and holds. */
    private boolean rendersAgain() {
        return !crds().planned().isEmpty() || displaced.isPresent();
    }

    private Result release(ReleaseChange planned, Journal journal)
            throws RunFailure, IOException, InterruptedException {
        List<String> events = Manifests.hookEvents(rendered.all());
        Arguments arguments = helm.releasing(
                rendered.all(),
                arguments().waiting(ReleaseAction.hooks(events, settings, "post-" + next.word()) > 0, settings));
        if (serverSide) {
            planned.takeOver();
        }
        HelmClient.Limits limits = planned.limits();
        Optional<ReleaseChange> earlier = sinceDeployed();
        if (earlier.isPresent()) {
            limits = limits.and(earlier.get().limits());
        }
        limits = limits.and(planned.yieldToOthers(journal));
        Instant start = clock.instant();
        Optional<String> error = helm.run(
                storage,
                new HelmClient.Command(
                        arguments.of(unit.releaseName(), Arguments.CHART),
                        limits,
                        ReleaseAction.hooks(events, settings, "(pre|post)-" + next.word()),
                        unit.timeoutOf(settings),
                        true),
                journal);
        Optional<Release> made = storage.latest()
                .filter(found -> found.version() > latest.map(Release::version).orElse(0));
        List<ObjectId> inventory = Stream.of(
                        planned.record(error.isEmpty(), release.baselined(), journal), crds().ids(), keptCrds())
                .flatMap(List::stream)
                .toList();
        status.inventory(inventory);
        if (made.isEmpty()) {
            return status.refused(next.install(), target.desired(), error.orElse("helm has stored no revision"));
        }
        Release stored = storage.unlock(made.get(), journal);
        privateValues.made(stored, rendered.marks());
        status.made(stored, target.desired(), Duration.between(start, clock.instant()));
        if (error.isPresent()) {
            return status.failed(target.desired(), error.get());
        }
        release.guard(objects(), status);
        return new Result.Done(inventory, List.of(), true).deferring(deferred());
    }

    private ReleaseChange render(boolean kindsAreServed) throws RunFailure, IOException, InterruptedException {
        rendered = renderer.render(this::arguments, kindsAreServed);
        List<ObjectId> apart =
                Stream.concat(crds().ids().stream(), keptCrds().stream()).toList();
        change = release.change(
                        latest.filter(Release::installed),
                        objects(),
                        unit.inventory().stream()
                                .filter(id -> displaced.isEmpty() && !apart.contains(id))
                                .toList())
                .defer(deferred());
        return change;
    }

    /** After a failed upgrade, helm deletes by the last revision that was deployed. */
    private Optional<ReleaseChange> sinceDeployed() throws RunFailure, ApiException, InterruptedException {
        Optional<Release> deployed = latest.isPresent() ? storage.deployedBefore(latest.get()) : Optional.empty();
        return deployed.isPresent()
                ? Optional.of(release.change(deployed, objects(), List.of()).defer(deferred()))
                : Optional.empty();
    }

    /** With the policy Skip, the CRDs that an install has made stay in the inventory. */
    private List<ObjectId> keptCrds() throws RunFailure, ApiException, InterruptedException {
        return crds().ids().isEmpty() && "Skip".equals(settings.crds()) && latest.isPresent()
                ? release.crdsBeside(release.of(latest.get()))
                : List.of();
    }

    private List<ObjectId> deferred() {
        return hold.map(Hold::objects).orElse(List.of());
    }

    private ChartCrds crds() {
        return requireNonNull(crds);
    }

    private Arguments arguments() {
        return Arguments.deploy(unit, next, target.desired(), serverSide);
    }
}
