package io.millrace.platform.cluster;

import io.millrace.platform.text.Texts;
import java.util.concurrent.atomic.AtomicBoolean;

/** Once a cluster has not answered, one request at a time waits for it, so that it cannot hold every worker. */
final class CircuitBreaker {
    /** A request. */
    interface Call<T> {
        T make() throws ApiException, InterruptedException;
    }

    private final AtomicBoolean probing = new AtomicBoolean();
    private volatile String silence = "";

    <T> T guard(Call<T> call) throws ApiException, InterruptedException {
        String known = silence;
        if (!known.isEmpty() && !probing.compareAndSet(false, true)) {
            throw new ApiException(0, known);
        }
        try {
            T answer = call.make();
            silence = "";
            return answer;
        } catch (ApiException e) {
            silence = e.status() == 0 ? Texts.describe(e) : "";
            throw e;
        } finally {
            if (!known.isEmpty()) {
                probing.set(false);
            }
        }
    }
}
