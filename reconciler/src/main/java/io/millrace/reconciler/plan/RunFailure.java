package io.millrace.reconciler.plan;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.text.Texts;
import java.util.Comparator;
import java.util.List;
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

    public static RunFailure of(Result.Failed failed) {
        return new RunFailure(failed.reason(), failed.message(), failed.retry());
    }

    public static RunFailure build(String message) {
        return new RunFailure(Result.BUILD_FAILED, message, Result.Retry.AT_INTERVAL);
    }

    /** Throws the failures as one, if there are any. It is retried soon if any of them would be. */
    public static void throwAll(List<RunFailure> failures) throws RunFailure {
        if (!failures.isEmpty()) {
            throw new RunFailure(
                    failures.get(0).reason,
                    failures.stream().map(RunFailure::getMessage).collect(joining("\n")),
                    failures.stream()
                            .map(failure -> failure.retry)
                            .min(Comparator.naturalOrder())
                            .orElseThrow());
        }
    }

    public RunFailure reworded(UnaryOperator<String> wording) {
        return new RunFailure(reason, wording.apply(Texts.describe(this)), retry);
    }

    /** The failure as a result, with its message passed through {@code mask}. */
    public Result.Failed result(UnaryOperator<String> mask) {
        return new Result.Failed(reason, mask.apply(Texts.describe(this)), retry);
    }
}
