package io.millrace.reconciler.bundle;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.bundle.decide.Reasons;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Requests for the many targets of a Bundle. {@code lanes} makes several at once. */
record TargetApi(ObjectApi api, Lanes lanes) {
    /** What is done for one target. */
    interface Task<T, R> {
        R apply(T item) throws IOException, InterruptedException;
    }

    /** The results, in the order of the items. */
    <T, R> List<R> each(List<T> items, Task<T, R> task) throws IOException, InterruptedException {
        try {
            return lanes.all(items, task::apply);
        } catch (RunFailure e) {
            throw new IllegalStateException("no task throws it", e);
        }
    }

    /** The metadata of a kind's objects in the whole cluster. */
    List<JsonNode> list(String kind, String selector) throws RunFailure, ApiException, InterruptedException {
        try {
            return api.listMetadata(ObjectId.of("v1", kind, "", ""), selector);
        } catch (ApiException e) {
            throw Reasons.unlisted(kind, refusal(e));
        }
    }

    /** The words of a refusal. No answer at all says nothing of the Bundle, and is thrown on. */
    static String refusal(ApiException error) throws ApiException {
        if (error.status() == 0 || error.status() == 429) {
            throw error;
        }
        return Texts.describe(error);
    }
}
