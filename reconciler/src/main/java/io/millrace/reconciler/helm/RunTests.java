package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmStatus;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** Runs a release's tests. */
record RunTests(
        HelmRelease unit,
        Release latest,
        List<ObjectNode> objects,
        ReleaseObjects release,
        Storage storage,
        HelmClient helm,
        ReleaseStatus status)
        implements ReleaseAction {
    @Override
    public Plan plan() {
        return Plan.of(List.of());
    }

    @Override
    public Optional<String> start() {
        status.released();
        return ReleaseAction.running("test", unit.timeoutOf(unit.getSpec().test()));
    }

    @Override
    public Result perform(Journal journal) throws RunFailure, IOException, InterruptedException {
        HelmAction.Test settings = unit.getSpec().test();
        int count = latest.tests(settings.filters()).size();
        // They run even if the spec has changed, since not to start would count as a failed test.
        Optional<String> error = count == 0
                ? Optional.empty()
                : helm.run(
                        storage,
                        new HelmClient.Command(
                                Arguments.test(unit, latest).of(latest.name()),
                                HelmClient.Limits.NONE,
                                count,
                                unit.timeoutOf(settings),
                                false),
                        journal);
        Map<String, HelmStatus.TestHook> tests = storage.get(latest.version()).tests(settings.filters());
        // A test that could not even be started has failed too.
        if (error.isPresent() && tests.values().stream().noneMatch(test -> "Failed".equals(test.phase()))) {
            tests.replaceAll((name, test) -> "Succeeded".equals(test.phase())
                    ? test
                    : new HelmStatus.TestHook(test.lastStarted(), test.lastCompleted(), "Failed"));
        }
        Optional<Result.Failed> failure = status.tested(tests, error);
        if (failure.isPresent()) {
            return failure.get();
        }
        if (error.isPresent()) {
            journal.warn(
                    Result.TEST_FAILED,
                    Texts.message(
                            "Helm test failed for " + latest.title() + ", and the spec ignores that: " + error.get()));
        }
        release.guard(objects, status);
        return new Result.Done(unit.inventory(), List.of(), false);
    }
}
