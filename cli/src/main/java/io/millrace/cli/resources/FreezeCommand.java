package io.millrace.cli.resources;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.GateSpec;
import io.millrace.platform.resource.LabelMatch;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Times;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace freeze}. */
@Command(
        name = "freeze",
        description = "Hold all changes for a while. Drift is still repaired, and rollbacks pass.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  millrace freeze -n shop --for 2h --reason 'Incident 42'",
            "  millrace freeze -A -l tier=prod --until 2028-01-03 --reason Holidays"
        })
public final class FreezeCommand implements Callable<Integer> {
    @Option(names = "--for", paramLabel = "DURATION", description = "How long it lasts, such as 90m or 48h.")
    private @Nullable Duration length;

    @Option(
            names = "--until",
            paramLabel = "TIME",
            description = "When it ends, such as 18:00 or 2028-01-03T08:00+01:00. With no zone, it is in UTC.")
    private @Nullable String until;

    @Option(names = "--reason", paramLabel = "TEXT", description = "Why. Each held unit shows it.")
    private String reason = "";

    @Mixin
    private FreezeScope scope = new FreezeScope();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Instant end = end(length, until, Instant.now());
        String why = Reasons.read(reason).orElseThrow(() -> new Refusal("a freeze needs a --reason"));
        LabelMatch selector = scope.selector().orElse(null);
        // It has no start, so it holds at once whatever this machine's clock says.
        GateSpec.Window window = new GateSpec.Window("Deny", null, null, null, null, end.toString(), null);
        try (Connection cluster = scope.connect()) {
            ObjectNode gate = scope.kind()
                    .draft(
                            scope.namespace(),
                            "freeze",
                            new GateSpec(
                                    selector,
                                    null,
                                    List.of(window),
                                    null,
                                    null,
                                    why,
                                    Caller.of(cluster).name(),
                                    null));
            gate.withObject("/metadata/labels").put(ChangeGate.FREEZE, "true");
            Console.say("✔ " + ObjectId.of(scope.kind().create(cluster, gate)) + " holds the changes of " + scope
                    + " until " + end);
        }
        return 0;
    }

    static Instant end(@Nullable Duration length, @Nullable String until, Instant now) {
        if ((length == null) == (until == null)) {
            throw new Refusal("give either --for or --until");
        }
        Instant end =
                (until == null ? now.plus(requireNonNull(length)) : coming(until, now)).truncatedTo(ChronoUnit.SECONDS);
        if (!end.isAfter(now)) {
            throw new Refusal("the freeze would end at " + end + ", which is not in the future");
        }
        return end;
    }

    /** A time of day alone means the next time that the clock shows it. */
    private static Instant coming(String text, Instant now) {
        boolean timeOfDay = text.strip().matches("(?i)[0-9]{1,2}(:| ?[ap]m).*");
        return Times.parse(text, timeOfDay ? now.plus(Duration.ofDays(1)) : now)
                .orElseThrow(() -> new Refusal(
                        "--until: '" + text + "' is not a time such as 18:00, 2028-01-03 or 2028-01-03T08:00+01:00"));
    }
}
