package io.millrace.reconciler.helm.decide;

import static io.millrace.platform.resource.HelmAction.on;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The command lines of helm. None holds a value. */
public final class Arguments {
    public static final String CHART = "chart.tgz";
    public static final String VALUES = "values.yaml";

    private final HelmRelease unit;
    private final List<String> words = new ArrayList<>();

    private Arguments(HelmRelease unit, String command, String namespace, HelmAction action) {
        this.unit = unit;
        words.addAll(List.of(
                command,
                "--namespace=" + namespace,
                "--timeout=" + unit.timeoutOf(action).toMillis() + "ms"));
        flag(on(action.disableHooks()), "--no-hooks");
    }

    /** An install or an upgrade, which does not wait for workloads unless {@link #waiting} says so. */
    public static Arguments deploy(
            HelmRelease unit, NextAction.Deploy next, DesiredRelease desired, boolean serverSide) {
        HelmSpec spec = unit.getSpec();
        HelmAction.Release action = next.settings(spec);
        Arguments arguments = new Arguments(unit, next.word(), unit.targetNamespace(), action)
                .applying(serverSide, !next.install() && on(spec.upgrade().force()))
                .add("--values=" + VALUES)
                .add("--skip-crds")
                .add("--labels=" + Release.INPUTS + "=" + desired.inputs())
                .flag(!on(action.disableTakeOwnership()), "--take-ownership")
                // The API server checks what it applies. helm would parse OpenAPI for each object only to learn that.
                .flag(serverSide || on(action.disableOpenAPIValidation()), "--disable-openapi-validation")
                .flag(on(action.disableSchemaValidation()), "--skip-schema-validation");
        return next.install()
                ? arguments
                        .flag(next.replace(), "--replace")
                        .flag(
                                on(spec.install().createNamespace())
                                        && !requireNonNullElse(spec.targetNamespace(), "")
                                                .isEmpty(),
                                "--create-namespace")
                : arguments
                        .keepingHistory()
                        .add(on(spec.upgrade().preserveValues()) ? "--reuse-values" : "--reset-values")
                        .flag(on(spec.upgrade().cleanupOnFail()), "--cleanup-on-fail");
    }

    public static Arguments rollback(HelmRelease unit, Release target) {
        HelmAction.Rollback action = unit.getSpec().rollback();
        return new Arguments(unit, "rollback", target.namespace(), action)
                .applying(serverSide(action.serverSideApply(), target), on(action.force()))
                .keepingHistory()
                .flag(on(action.cleanupOnFail()), "--cleanup-on-fail");
    }

    public static Arguments uninstall(HelmRelease unit, Release release) {
        HelmAction.Uninstall action = unit.getSpec().uninstall();
        return new Arguments(unit, "uninstall", release.namespace(), action)
                .flag(on(action.keepHistory()), "--keep-history")
                .add("--cascade=" + requireNonNullElse(action.deletionPropagation(), "background"));
    }

    public static Arguments test(HelmRelease unit, Release release) {
        Arguments arguments =
                new Arguments(unit, "test", release.namespace(), unit.getSpec().test());
        unit.getSpec()
                .test()
                .filters()
                .forEach(filter ->
                        arguments.add("--filter=" + (on(filter.exclude()) ? "!" : "") + "name=" + filter.name()));
        return arguments;
    }

    /** Unless the spec says which, a release goes on being applied as it was. */
    public static boolean serverSide(@Nullable String mode, Release release) {
        return (mode == null || mode.equals("auto")) ? release.serverSide() : mode.equals("enabled");
    }

    /** Makes Helm wait for the workloads if {@code needed}, as a hook that follows them needs, and the spec lets it. */
    public Arguments waiting(boolean needed, HelmAction action) {
        boolean waits = needed && !on(action.disableWait());
        return flag(waits, "--wait=" + (unit.getSpec().waitsAsHelm3() ? "legacy" : "watcher"))
                .flag(
                        waits && !(action instanceof HelmAction.Uninstall) && !on(action.disableWaitForJobs()),
                        "--wait-for-jobs");
    }

    public Arguments add(String word) {
        words.add(word);
        return this;
    }

    /** The whole line. No name can pass for a flag. */
    public List<String> of(String... names) {
        return Stream.of(words, List.of("--"), List.of(names))
                .flatMap(List::stream)
                .toList();
    }

    private Arguments applying(boolean serverSide, boolean force) {
        return add("--server-side=" + serverSide)
                .flag(serverSide, "--force-conflicts")
                .flag(force && !serverSide, "--force-replace");
    }

    private Arguments keepingHistory() {
        return add("--history-max=" + requireNonNullElse(unit.getSpec().maxHistory(), 5));
    }

    private Arguments flag(boolean set, String flag) {
        return set ? add(flag) : this;
    }
}
