package io.millrace.reconciler.helm.decide;

import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmSpec;
import io.millrace.reconciler.plan.Result;
import java.util.Optional;

/** What a HelmRelease says about the failures of an install or an upgrade, and how many there have been. */
public record RemediationPolicy(HelmSpec spec, boolean install, long failures) {
    private HelmAction.Release action() {
        return install ? spec.install() : spec.upgrade();
    }

    private Optional<HelmAction.Remediation> given() {
        return Optional.ofNullable(action().remediation());
    }

    private int retries() {
        return given().map(HelmAction.Remediation::retries).orElse(0);
    }

    boolean onlyRetries() {
        return action().retryAfter().isPresent();
    }

    boolean exhausted() {
        return !onlyRetries() && retries() >= 0 && failures > retries();
    }

    /** Whether the latest failure is left as it is, for a person to look at. */
    boolean leavesFailure() {
        return exhausted()
                && !given().map(HelmAction.Remediation::remediateLastFailure).orElse(!install && retries() > 0);
    }

    boolean uninstalls() {
        return install || given().map(HelmAction.Remediation::strategy).equals(Optional.of("uninstall"));
    }

    boolean ignoresTests() {
        return !HelmAction.on(spec.test().enable())
                || given().map(HelmAction.Remediation::ignoreTestFailures)
                        .orElse(HelmAction.on(spec.test().ignoreFailures()));
    }

    NextAction.Stop stop() {
        return new NextAction.Stop(
                "RetriesExceeded",
                "Failed to " + (install ? "install" : "upgrade") + " after " + failures + " attempt(s)");
    }

    /** When to go on after a failure of the action. */
    public Result.Retry afterFailure() {
        return onlyRetries() ? Result.Retry.AT_INTERVAL : leavesFailure() ? Result.Retry.NEVER : Result.Retry.NOW;
    }

    /** When to go on after a remediation. An upgrade that was met by an uninstall is followed by an install. */
    public Result.Retry afterRemediation() {
        return exhausted() && (install || !uninstalls()) ? Result.Retry.NEVER : Result.Retry.SOON;
    }
}
