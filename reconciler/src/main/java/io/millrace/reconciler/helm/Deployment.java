package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.fields.PrivateFields;
import io.millrace.platform.resource.CommonMetadata;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmSpec;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.decide.Hold;
import io.millrace.reconciler.decide.Lineage;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.Desired;
import io.millrace.reconciler.helm.decide.Move;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.Standing;
import io.millrace.reconciler.run.PruneCheck;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** An install or an upgrade. All that can be found wrong without a write is found before the claim. */
final class Deployment {
    private final Job job;
    private final HelmRelease unit;
    private final Standing standing;
    private final Move.Deploy move;
    private final Desired desired;
    private final Optional<Release> latest;
    private final HelmAction.Release settings;
    private final boolean serverSide;
    private List<ObjectNode> rendered = List.of();
    private List<ObjectNode> objects = List.of();
    private List<ObjectId> deferred = List.of();
    private Set<String> marks = Set.of();

    Deployment(Job job, Move.Deploy move, Desired desired, Optional<Release> latest) {
        this.job = job;
        this.unit = job.unit();
        this.standing = job.standing();
        this.move = move;
        this.desired = desired;
        this.latest = latest;
        this.settings = move.settings(unit.getSpec());
        this.serverSide = move.install()
                ? !Boolean.FALSE.equals(unit.getSpec().install().serverSideApply())
                : Arguments.serverSide(unit.getSpec().upgrade().serverSideApply(), latest.orElseThrow());
    }

    /** The objects of the new revision, once it has been rendered. */
    List<ObjectNode> objects() {
        return objects;
    }

    /** {@code displaced} is a release under the former name or place, which goes first. */
    Result perform(Chart chart, Optional<Removal> displaced) throws IOException, InterruptedException {
        try {
            return deploy(chart, displaced);
        } catch (RunFailure e) {
            Result.Failed failure = e.result(job.scope().mask()::hide);
            return failure.reason().matches(Result.BUILD_FAILED + "|" + Result.RECONCILIATION_FAILED)
                    ? standing.refused(move.install(), desired, failure.message())
                    : failure;
        }
    }

    private Result deploy(Chart chart, Optional<Removal> displaced)
            throws RunFailure, IOException, InterruptedException {
        lay(chart);
        job.secrecy().publicChart().render(job.bench(), job.storage(), !move.install());
        Definitions crds = new Definitions(job, chart, move);
        boolean crdsChange = !crds.planned().isEmpty();
        render(!crdsChange);
        Change change = change(displaced.isPresent() ? List.of() : unit.inventory(), crds);
        if (serverSide) {
            change.checkTypes();
        }
        if (new Lineage(job.scope().peers()).isOnItsWayOut(unit)) {
            return new Result.PutOff();
        }
        String revision = job.run().attempt().revision().orElse("");
        Optional<Hold> hold = displaced.isPresent()
                ? job.ask(
                        displaced.get().change().deletes(),
                        revision,
                        PruneCheck.Kept.NONE,
                        PruneCheck.Patience.BLOCKS,
                        false)
                : job.ask(
                        Stream.concat(
                                        change.deletes().stream(),
                                        sinceDeployed().stream().flatMap(earlier -> earlier.deletes().stream()))
                                .distinct()
                                .toList(),
                        revision,
                        new PruneCheck.Kept(Manifests.ids(objects), change.writes()),
                        PruneCheck.Patience.DEFERS,
                        objects.isEmpty());
        if (hold.isPresent() && displaced.isPresent()) {
            return new Result.Held(hold.get(), unit.inventory());
        }
        deferred = hold.map(Hold::objects).orElse(List.of());
        change.defer(deferred);

        if (displaced.isEmpty()) {
            standing.releasing(move);
        }
        displaced.flatMap(Removal::release).ifPresent(standing::uninstalling);
        // These are rendered once more after the claim.
        job.secrecy().releasing(crdsChange || displaced.isPresent() ? Set.of(PrivateFields.ALL) : marks);
        job.start(
                Stream.concat(crds.ids().stream(), Manifests.ids(objects).stream())
                        .toList(),
                Stream.of(
                                displaced
                                        .map(removal -> removal.change().planned())
                                        .orElse(List.of()),
                                crds.planned(),
                                change.planned())
                        .flatMap(List::stream)
                        .toList(),
                "Running '" + move.word() + "' action with timeout of " + Durations.format(unit.timeoutOf(settings)));
        if (displaced.isPresent()) {
            displaced.get().require(true);
            standing.releasing(move);
        }
        List<String> missing = chart.missingDependencies();
        if (!missing.isEmpty()) {
            job.run()
                    .warn(
                            "DependencyMissing",
                            Texts.message("The chart was packaged without these, so they are not installed: "
                                    + String.join(", ", missing)));
        }
        crds.apply();
        if (crdsChange || displaced.isPresent()) {
            // Templates can ask the cluster what it serves and holds.
            render(true);
            change = change(displaced.isPresent() ? List.of() : unit.inventory(), crds);
        }
        Result result = release(change, crds);
        if (result instanceof Result.Done) {
            job.run().check().done();
        }
        return result;
    }

    private Result release(Change change, Definitions crds) throws RunFailure, IOException, InterruptedException {
        List<String> events = Manifests.hookEvents(rendered);
        long hooks = Job.hooks(events, settings, "(pre|post)-" + move.word());
        Arguments arguments = job.bench()
                .releasing(
                        rendered,
                        arguments().waiting(Job.hooks(events, settings, "post-" + move.word()) > 0, settings));
        if (serverSide) {
            change.takeOver();
        }
        Set<String> strangers = new HashSet<>(change.strangers());
        Optional<Change> earlier = sinceDeployed();
        if (earlier.isPresent()) {
            strangers.addAll(earlier.get().strangers());
        }
        change.yieldToOthers();
        Instant start = job.scope().clock().instant();
        Optional<String> error = job.bench()
                .act(
                        job.storage(),
                        strangers,
                        arguments.of(unit.releaseName(), Arguments.CHART),
                        hooks,
                        unit.timeoutOf(settings),
                        job.run()::holds);

        Optional<Release> made = job.storage()
                .latest()
                .filter(release ->
                        release.version() > latest.map(Release::version).orElse(0));
        List<ObjectId> inventory = Stream.of(change.record(error.isEmpty()), crds.ids(), keptCrds(crds))
                .flatMap(List::stream)
                .toList();
        standing.inventory(inventory);
        if (made.isEmpty()) {
            return standing.refused(move.install(), desired, error.orElse("helm has stored no revision"));
        }
        Release release =
                made.get().pending() ? job.storage().fail(made.get(), made.get().unlocked()) : made.get();
        job.secrecy().made(release, marks);
        standing.made(
                release, desired, Duration.between(start, job.scope().clock().instant()));
        if (error.isPresent()) {
            return standing.failed(desired, error.get());
        }
        job.guard(objects);
        return new Result.Done(inventory, List.of(), true).deferring(deferred);
    }

    /** After a failed upgrade, helm deletes by the last revision that was deployed. */
    private Optional<Change> sinceDeployed() throws RunFailure, ApiException, InterruptedException {
        Optional<Release> deployed = latest.isPresent() ? job.storage().deployedBefore(latest.get()) : Optional.empty();
        return deployed.isPresent()
                ? Optional.of(new Change(job, deployed, objects, List.of()).defer(deferred))
                : Optional.empty();
    }

    private void lay(Chart chart) throws RunFailure, IOException {
        Optional<String> open = job.bench().confined() || HelmAction.on(settings.disableSchemaValidation())
                ? Optional.empty()
                : chart.openSchema();
        if (open.isPresent()) {
            throw RunFailure.build(
                    open.get()
                            + " refers to something outside itself, and this system has no Landlock to confine helm; set disableSchemaValidation to do without the schema");
        }
        job.bench().lay(chart, desired);
    }

    private void render(boolean kindsAreServed) throws RunFailure, IOException, InterruptedException {
        PublicChart shown = job.secrecy().publicChart();
        List<ObjectNode> raw;
        try {
            raw = Manifests.once(job.bench().render(job.storage(), this::arguments), unit.targetNamespace());
        } catch (RunFailure e) {
            throw e.reworded(shown::explain);
        }
        // A post-renderer or a hook may be quoted in an error too.
        shown.judge(raw, true, job.scope().mask());
        rendered = postRender(raw);
        for (ObjectNode object : rendered) {
            ObjectId id = ObjectId.of(object);
            if (kindsAreServed
                    && !Manifests.isHook(object)
                    && job.scope().api().namespaced(id).isEmpty()) {
                throw RunFailure.build(Manifests.origin(object) + ": no matches for kind \"" + id.kind()
                        + "\" in version \"" + id.apiVersion() + "\"; ensure CRDs are installed first");
            }
        }
        objects = Manifests.applied(rendered, unit.releaseName(), unit.targetNamespace(), job.scope());
        marks = shown.judge(objects, true, job.scope().mask());
        job.scope().mask().disclosure().learn(objects, marks);
    }

    /** In Flux's order: the spec's passes, then the common metadata, then the owner's labels. */
    private List<ObjectNode> postRender(List<ObjectNode> all) throws RunFailure, IOException, InterruptedException {
        HelmSpec spec = unit.getSpec();
        String strategy = requireNonNullElse(spec.postRenderStrategy(), "combined");
        List<ObjectNode> done = new ArrayList<>();
        for (boolean hooks : List.of(false, true)) {
            List<ObjectNode> group = all.stream()
                    .filter(object -> hooks == (Manifests.isHook(object) && !strategy.equals("combined")))
                    .toList();
            if (!group.isEmpty() && !(hooks && strategy.equals("nohooks"))) {
                for (HelmParts.Kustomize pass : spec.kustomizations()) {
                    group = job.bench().kustomize(group, pass);
                }
                for (ObjectNode object : group) {
                    label(object, spec.commonMetadata());
                }
            }
            done.addAll(group);
        }
        return done;
    }

    private void label(ObjectNode object, @Nullable CommonMetadata common) throws RunFailure {
        if (common != null) {
            common.labels().forEach(Manifests.mapping(object, "labels")::put);
            common.annotations().forEach(Manifests.mapping(object, "annotations")::put);
        }
        unit.ownerLabels().forEach(Manifests.mapping(object, "labels")::put);
    }

    private Change change(List<ObjectId> inventory, Definitions crds)
            throws RunFailure, ApiException, InterruptedException {
        List<ObjectId> apart =
                Stream.concat(crds.ids().stream(), keptCrds(crds).stream()).toList();
        return new Change(
                        job,
                        latest.filter(Release::installed),
                        objects,
                        inventory.stream().filter(id -> !apart.contains(id)).toList())
                .defer(deferred);
    }

    /** With the policy Skip, the CRDs that an install has made stay in the inventory. */
    private List<ObjectId> keptCrds(Definitions crds) throws RunFailure, ApiException, InterruptedException {
        return crds.ids().isEmpty() && "Skip".equals(settings.crds()) && latest.isPresent()
                ? Upkeep.crdsBeside(job, Manifests.of(latest.get(), job.scope()))
                : List.of();
    }

    private Arguments arguments() {
        return Arguments.deploy(unit, move, desired, serverSide);
    }
}
