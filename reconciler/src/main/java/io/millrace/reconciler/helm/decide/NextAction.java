package io.millrace.reconciler.helm.decide;

import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmSpec;

/** What one run of a HelmRelease does. */
public sealed interface NextAction {
    /** Install, or upgrade. {@code replace} takes the name of a release that has ended. */
    record Deploy(boolean install, boolean replace) implements NextAction {
        public String word() {
            return install ? "install" : "upgrade";
        }

        public HelmAction.Release settings(HelmSpec spec) {
            return install ? spec.install() : spec.upgrade();
        }
    }

    /** Mark a revision that was left pending, or that others left uninstalling, as failed. */
    record Unlock() implements NextAction {}

    /** Go back to an earlier revision. */
    record Rollback(int version) implements NextAction {}

    /** Remove a release that has failed, or whose removal was cut short. */
    record Uninstall() implements NextAction {}

    /** Check a failed health check against the cluster, and fail the revision if it holds. */
    record Confirm() implements NextAction {}

    /** Record a release that is already as it should be. */
    record Adopt() implements NextAction {}

    /** Run the release's tests. */
    record Test() implements NextAction {}

    /** Leave the release as it is, but for drift. */
    record Keep() implements NextAction {}

    /** Do nothing more until something changes. */
    record Stop(String reason, String message) implements NextAction {}
}
