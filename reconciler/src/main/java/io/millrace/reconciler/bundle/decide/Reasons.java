package io.millrace.reconciler.bundle.decide;

import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;

/** A Bundle's failures, in trust-manager's words where it has them. */
public final class Reasons {
    private Reasons() {}

    public static RunFailure notFound(String why) {
        return new RunFailure("SourceNotFound", "Bundle source was not found: " + why, Result.Retry.AT_INTERVAL);
    }

    public static RunFailure broken(String why) {
        return new RunFailure("SourceBuildError", "Failed to build bundle sources: " + why, Result.Retry.SOON);
    }

    public static RunFailure unlisted(String kind, String why) {
        return new RunFailure(kind + "ListError", "Failed to list " + kind + "s: " + why, Result.Retry.SOON);
    }

    public static RunFailure refused(ObjectId target, String why) {
        return new RunFailure(
                "Sync" + target.kind() + "TargetFailed",
                "Failed to sync bundle " + target.kind() + " to namespace \"" + target.namespace() + "\": " + why,
                Result.Retry.SOON);
    }

    static RunFailure stalled(String reason, String message) {
        return new RunFailure(reason, message, Result.Retry.NEVER);
    }
}
