package io.millrace.reconciler.decide;

import io.millrace.platform.text.Texts;
import java.util.function.UnaryOperator;

/** Carries a failure from deep in a build or an apply up to the run, which makes it its result. */
public final class RunFailure extends Exception {
    private static final long serialVersionUID = 1L;

    private final String reason;
    private final Result.Retry retry;

    public RunFailure(String reason, String message, Result.Retry retry) {
        super(message);
        this.reason = reason;
        this.retry = retry;
    }

    public static RunFailure build(String message) {
        return new RunFailure(Result.BUILD_FAILED, message, Result.Retry.AT_INTERVAL);
    }

    /** The failure as a result, with its message passed through {@code mask}. */
    public Result.Failed result(UnaryOperator<String> mask) {
        return new Result.Failed(reason, mask.apply(Texts.describe(this)), retry);
    }
}
