package io.millrace.reconciler.apply;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;

/** Words an error of the API server as a run's failure. */
public final class ApiFailure {
    private ApiFailure() {}

    public static RunFailure of(String reason, ObjectId id, String verb, ApiException error) {
        String message = Texts.describe(error);
        // Even a value too short for the mask must not come back in an error about its own Secret.
        String said = Mask.isSecret(id)
                ? message.replaceAll("(got |Invalid value: )(\"(?:[^\"\\\\]++|\\\\.)*+\"|&.*|[^:,]*)", "$1***")
                : message.replaceFirst(
                        "(?s)Invalid value: [\\w.&]*\\{.{200,}}: field is immutable", "field is immutable");
        return new RunFailure(
                reason,
                id + " " + verb + " failed: " + said,
                error.passing() || error.lacksKind() || error.lacksNamespace()
                        ? Result.Retry.SOON
                        : Result.Retry.AT_INTERVAL);
    }
}
