package io.millrace.reconciler;

import io.millrace.platform.resource.PruneLimit;
import io.millrace.platform.service.Refusal;
import io.millrace.reconciler.plan.Policy;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Option;

/** The reconciler's flags that say what units may do. Where Flux has such a flag, the name is Flux's. */
final class ReconcilerOptions {
    @Option(
            names = "--no-remote-bases",
            arity = "0..1",
            fallbackValue = "true",
            description = "Refuse a kustomization that names a URL.")
    boolean noRemoteBases;

    @Option(
            names = "--no-strict-substitute",
            arity = "0..1",
            fallbackValue = "true",
            description = "Let a variable that is not set be empty, as in Flux before 2.9.")
    boolean noStrictSubstitute;

    @Option(
            names = "--no-cross-namespace-refs",
            arity = "0..1",
            fallbackValue = "true",
            description = "Refuse a unit that names a source in another namespace.")
    private boolean noCrossNamespaceRefs;

    @Option(
            names = "--prune-limit",
            paramLabel = "LIMIT",
            description =
                    "The most objects that a run deletes without approval, unless its unit says otherwise (default: off).")
    private String pruneLimit = "off";

    @Option(
            names = "--prune-wait",
            paramLabel = "DURATION",
            description = "How long a prune waits for other units before it alerts (default: 1m).")
    private Duration pruneWait = Duration.ofMinutes(1);

    @Option(
            names = "--custom-apply-stage-kinds",
            paramLabel = "GROUP/KIND,...",
            description = "Kinds that are applied in a stage before the last.")
    private String stageKinds = "";

    @Option(
            names = "--override-manager",
            paramLabel = "MANAGER,...",
            description = "Field managers whose fields are taken over, as kubectl's are.")
    private String overriddenManagers = "";

    Policy policy() {
        return new Policy(
                noCrossNamespaceRefs,
                PruneLimit.parse(pruneLimit).orElseThrow(() -> new Refusal("--prune-limit must be " + PruneLimit.FORM)),
                pruneWait,
                words(stageKinds),
                words(overriddenManagers));
    }

    private static List<String> words(String list) {
        return Stream.of(list.split(",", -1))
                .map(String::strip)
                .filter(word -> !word.isEmpty())
                .toList();
    }
}
