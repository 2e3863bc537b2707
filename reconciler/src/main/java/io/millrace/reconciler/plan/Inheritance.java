package io.millrace.reconciler.plan;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HelmParts;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Inputs;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * What Flux's status said of a unit that Millrace had yet to run. It is kept until a plan has passed the gates. It is a
 * stored format: fields may be added, and none may change its meaning.
 *
 * @param spec a digest of the spec that was ready
 * @param revision the one that was ready; for a release, its chart's version
 * @param ociDigest of a release's chart, if that is from a registry
 * @param reason that of Flux's Ready condition
 * @param planned the inputs of Millrace's latest plan; null before the first
 */
public record Inheritance(
        String spec,
        String revision,
        String ociDigest,
        String reason,
        String message,
        @Nullable Inputs planned) {
    public static final String CONDITION = "millrace.io/Inherited";

    public static Optional<Inheritance> stored(Unit unit) {
        return Conditions.read(unit, CONDITION, Inheritance.class);
    }

    /** What there is to note of a unit that Flux has left ready at its present generation, or at the one before its suspension. */
    public static Optional<Inheritance> unnoted(Unit unit) {
        if (!unit.hasSource()
                || unit.condition(CONDITION).isPresent()
                || UnitLedger.of(unit).run().sequence() > 0) {
            return Optional.empty();
        }
        String ociDigest = unit instanceof HelmRelease release
                ? requireNonNullElse(release.state().lastAttemptedRevisionDigest(), "")
                : "";
        return unit.condition(Conditions.READY)
                .filter(ready -> "True".equals(ready.getStatus())
                        && unit.generation() - requireNonNullElse(ready.getObservedGeneration(), -1L)
                                <= (unit.suspended() ? 1 : 0))
                .flatMap(ready -> unit.lastAppliedRevision()
                        .map(revision -> new Inheritance(
                                digestOfSpec(unit),
                                revision,
                                ociDigest,
                                ready.getReason(),
                                Texts.message(ready.getMessage()),
                                null)));
    }

    /**
     * Whether a plan is of the inputs that Flux had applied. A commit that leaves the unit alone does not end that.
     *
     * @param leftAlone whether the commits since a revision have touched none of the unit's files
     */
    public boolean covers(Unit unit, Inputs inputs, Predicate<ChangeLedger.Position> leftAlone) {
        if (!spec.equals(digestOfSpec(unit)) || inputs.sources().isEmpty()) {
            return false;
        }
        UnitLedger.Revision now = inputs.sources().get(0);
        if (planned == null) {
            return isAt(unit, now.revision())
                    || (!(unit instanceof HelmRelease)
                            && leftAlone.test(new ChangeLedger.Position(
                                    revision,
                                    Instant.parse(unit.condition(CONDITION)
                                            .orElseThrow()
                                            .getLastTransitionTime()))));
        }
        UnitLedger.Revision then = planned.sources().get(0);
        boolean repacked =
                now.revision().equals(then.revision()) && !now.digest().equals(then.digest());
        return repacked || planned.digest().equals(inputs.digest());
    }

    private boolean isAt(Unit unit, String offered) {
        if (!(unit instanceof HelmRelease release)) {
            return revision.equals(offered);
        }
        if (!unit.sourceKey().kind().equals("HelmChart")) {
            return !ociDigest.isEmpty() && offered.endsWith(ociDigest);
        }
        // With values files, the version ends with the HelmChart's generation, which is no input.
        HelmParts.ChartTemplate chart = release.getSpec().chart();
        String generation = chart != null
                        && !requireNonNullElse(chart.spec().valuesFiles(), List.of())
                                .isEmpty()
                ? "[+.][0-9]+$"
                : "$";
        return revision.replaceFirst(generation, "").equals(offered.replaceFirst(generation, ""));
    }

    /** The revisions for which a unit is held; empty if it is not. */
    public static Optional<List<UnitLedger.Revision>> heldAt(Unit unit) {
        return unit.held()
                .flatMap(message -> stored(unit))
                .map(Inheritance::planned)
                .map(Inputs::sources);
    }

    public Inheritance planning(Inputs inputs) {
        return new Inheritance(spec, revision, ociDigest, reason, message, inputs);
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return edit.put(CONDITION, "True", "Recorded", Json.write(this));
    }

    /** Less the fields that only say when and how to run, some of which feature gates fill in. */
    private static String digestOfSpec(Unit unit) {
        return Digests.brief(
                Json.tree(unit).path("spec") instanceof ObjectNode spec
                        ? spec.retain(spec.propertyNames().stream()
                                        .filter(
                                                name -> !name.matches(
                                                        "suspend|interval|retryInterval|timeout|install|upgrade|waitStrategy|postRenderStrategy"))
                                        .toList())
                                .toString()
                        : "");
    }
}
