package io.millrace.cli.audit;

import io.millrace.audit.EventFilter;
import io.millrace.audit.PlainJson;
import io.millrace.audit.history.Why;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace audit why}. */
@Command(
        name = "why",
        sortOptions = false,
        footer = {AuditCommand.TIMES, "%nExample:", "  millrace audit why Kustomization/shop/web"},
        description = "Print how a source or a unit is, which commit and who is behind that, and what to do next.")
final class WhyCommand implements Callable<Integer> {
    enum Format {
        TEXT,
        JSON
    }

    @Parameters(
            paramLabel = "SUBJECT",
            description = "Kind/namespace/name, Kind/name, namespace/name, or a name that only one unit has.")
    private String subject = "";

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAMESPACE",
            description = "The namespace to look for the name in.")
    private @Nullable String namespace;

    @Option(
            names = {"--at", "--until"},
            paramLabel = "TIME",
            parameterConsumer = TimeArguments.End.class,
            description = "Answer for this time (default: now).")
    private Instant time = Instant.MAX;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json",
            description = "With json, one object with every field (default: text).")
    private Format format = Format.TEXT;

    @Mixin
    private HistoryOptions history = new HistoryOptions();

    @Override
    public Integer call() throws IOException {
        boolean past = time.isBefore(Instant.MAX);
        if (past) {
            OutputOptions.note("at " + PlainJson.time(time));
        }
        EventFilter filter =
                new EventFilter(List.of(), Stream.ofNullable(namespace).toList(), Instant.MIN, time);
        Why why = history.ask(time, timelines -> Why.of(timelines, filter, subject.strip()));
        PrintWriter out = OutputOptions.standardOutput();
        if (format == Format.JSON) {
            ObjectNode json = (ObjectNode) PlainJson.tree(why);
            out.println(((ObjectNode) json.remove("diagnosis")).setAll(json));
        } else {
            new WhyText(why, past ? time : Instant.now()).lines().forEach(out::println);
        }
        out.flush();
        return 0;
    }
}
