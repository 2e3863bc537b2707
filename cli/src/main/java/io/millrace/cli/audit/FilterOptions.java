package io.millrace.cli.audit;

import io.millrace.audit.EventFilter;
import io.millrace.audit.PlainJson;
import io.millrace.platform.service.Refusal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The flags that narrow a query. */
final class FilterOptions {
    @Option(
            names = {"-s", "--subject"},
            paramLabel = "KIND/NAMESPACE/NAME",
            description = "Only this source or unit, or those of this name. * stands for any text. May be repeated.")
    private List<String> subjects = new ArrayList<>();

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAMESPACE",
            description = "Only sources and units in this namespace. May be repeated.")
    private List<String> namespaces = new ArrayList<>();

    @Option(
            names = "--since",
            paramLabel = "TIME",
            parameterConsumer = TimeArguments.Start.class,
            description = "Only from this time on, such as 2026-01-06, yesterday or 2h.")
    private Instant since = Instant.MIN;

    @Option(
            names = "--until",
            paramLabel = "TIME",
            parameterConsumer = TimeArguments.End.class,
            description = "Only up to this time.")
    private Instant until = Instant.MAX;

    EventFilter filter() {
        if (since.isAfter(until)) {
            throw new Refusal("--since " + since + " is after --until " + until);
        }
        subjects.stream()
                .filter(subject -> !subject.matches("[^/]+|[^/]+/[^/]*/[^/]+|[^/]+/\\*"))
                .forEach(subject -> {
                    throw new Refusal("--subject takes Kind/namespace/name or a name, not " + subject);
                });
        if (since.isAfter(Instant.MIN)) {
            OutputOptions.note("since " + PlainJson.time(since));
        }
        if (until.isBefore(Instant.MAX)) {
            OutputOptions.note("until " + PlainJson.time(until));
        }
        return new EventFilter(subjects, namespaces, since, until);
    }
}
