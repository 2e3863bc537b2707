package io.millrace.cli.audit;

import io.millrace.audit.CausalOrder;
import io.millrace.audit.EventFilter;
import io.millrace.audit.PlainJson;
import io.millrace.audit.Summaries;
import io.millrace.audit.history.Blame;
import io.millrace.audit.history.Decided;
import io.millrace.audit.history.Diff;
import io.millrace.audit.history.DoraReport;
import io.millrace.audit.history.Trace;
import io.millrace.audit.history.UnitState;
import io.millrace.platform.service.Logging;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Times;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace audit}. */
@Command(
        name = "audit",
        description = "Answer questions about the past, from Kafka or an archive alone.",
        sortOptions = false,
        subcommands = {
            WhyCommand.class,
            AuditCommand.LogCommand.class,
            AuditCommand.AtCommand.class,
            AuditCommand.DiffCommand.class,
            AuditCommand.BlameCommand.class,
            AuditCommand.DecisionsCommand.class,
            AuditCommand.TraceCommand.class,
            AuditCommand.ReportCommand.class,
            ArchiveCommands.ExportCommand.class,
            ArchiveCommands.VerifyCommand.class,
            ArchiveCommands.KeygenCommand.class
        })
public final class AuditCommand {
    static final String TIMES = "%nA time is such as " + Times.EXAMPLES + ". One with no zone is in UTC.";

    private AuditCommand() {}

    /** What all the questions share. */
    @Command(sortOptions = false)
    abstract static class QueryCommand implements Callable<Integer> {
        @Mixin
        FilterOptions filter = new FilterOptions();

        @Mixin
        OutputOptions output = new OutputOptions();

        @Mixin
        HistoryOptions history = new HistoryOptions();

        abstract void run(EventFilter filter) throws IOException;

        @Override
        public Integer call() throws IOException {
            Logging.to(System.err, Logging.Format.TEXT, Logging.Level.WARN);
            run(filter.filter());
            return 0;
        }
    }

    @Command(
            name = "log",
            footer = {TIMES, "%nExample:", "  millrace audit log --since 2h -n shop"},
            description = "Print the history: each event once, and after its cause.")
    static final class LogCommand extends QueryCommand {
        @Override
        void run(EventFilter filter) throws IOException {
            Table table = output.format() == OutputOptions.Format.CSV
                    ? output.open("time", "type", "subject", "summary", "id", "causedBy")
                    : output.open("time", "type", "subject", "summary");
            history.read(
                    new CausalOrder(event -> {
                        if (filter.covers(event)) {
                            table.add(row(event));
                        }
                    }) {
                        @Override
                        public boolean goOn() {
                            return table.isOpen();
                        }
                    });
            table.close();
        }

        private JsonNode row(Event event) {
            return output.format() == OutputOptions.Format.JSON
                    ? PlainJson.of(event)
                    : Json.object()
                            .put("time", PlainJson.time(event.time()))
                            .put("type", event.type())
                            .put("subject", event.key().toString())
                            .put("summary", Summaries.of(event))
                            .put("id", event.id())
                            .put("causedBy", event.causedBy());
        }
    }

    @Command(
            name = "at",
            footer = {TIMES, "%nExample:", "  millrace audit at 2026-01-06 14:00 -n shop"},
            description = "Print each unit's revision, health, objects and images at a time.")
    static final class AtCommand extends QueryCommand {
        @Parameters(paramLabel = "TIME", arity = "1..*", description = "The moment to look at. It needs no quotes.")
        private List<String> words = new ArrayList<>();

        @Option(names = "--objects", description = "Print a row for each object.")
        private boolean objects;

        @Override
        void run(EventFilter filter) throws IOException {
            Instant time = filter.upTo(TimeArguments.one(words)).until();
            OutputOptions.note("at " + PlainJson.time(time));
            List<UnitState> units =
                    history.ask(time, timelines -> timelines.at(filter::covers, time)).unitsWithObjects().stream()
                            .filter(unit -> !unit.changed().isBefore(filter.since()))
                            .toList();
            if (objects) {
                output.print(
                        units.stream()
                                .flatMap(unit -> unit.objects().stream()
                                        .map(object -> Json.object()
                                                .put("subject", unit.subject())
                                                .setAll((ObjectNode) PlainJson.tree(object))))
                                .toList(),
                        "subject",
                        "object",
                        "digest",
                        "images");
            } else {
                output.print(
                        output.format() == OutputOptions.Format.TABLE
                                ? units.stream().map(AtCommand::counted).toList()
                                : units,
                        "subject",
                        "health",
                        "reason",
                        "since",
                        "suspended",
                        "revision",
                        "objects",
                        "images",
                        "hold");
            }
        }

        private static JsonNode counted(UnitState unit) {
            return ((ObjectNode) PlainJson.tree(unit.withoutObjects()))
                    .put("objects", unit.objects().size())
                    .put("hold", unit.hold() == null ? null : unit.hold().reason());
        }
    }

    @Command(
            name = "diff",
            footer = {TIMES, "%nExample:", "  millrace audit diff 2h now"},
            description = "Print what differs between two times.")
    static final class DiffCommand extends QueryCommand {
        @Parameters(
                paramLabel = "TIME",
                arity = "2..*",
                description = "The earlier time, and the later one. They need no quotes.")
        private List<String> words = new ArrayList<>();

        @Override
        void run(EventFilter filter) throws IOException {
            List<Instant> times = TimeArguments.two(words);
            Instant from = times.get(0);
            Instant to = times.get(1);
            if (from.isAfter(to)) {
                throw new Refusal(from + " is after " + to + "; give the earlier time first");
            }
            OutputOptions.note("from " + PlainJson.time(from) + " to " + PlainJson.time(to));
            output.print(
                    history.ask(from, timelines -> Diff.of(timelines, filter, from, to)),
                    "subject",
                    "object",
                    "change",
                    "field",
                    "before",
                    "after");
        }
    }

    @Command(
            name = "blame",
            footer = {TIMES, "%nExample:", "  millrace audit blame Deployment/shop/web"},
            description = "Print which commit, or which field manager, changed which field of an object, and when.")
    static final class BlameCommand extends QueryCommand {
        @Parameters(paramLabel = "KIND/NAMESPACE/NAME", description = "The object. One with no namespace is KIND/NAME.")
        private String object = "";

        @Override
        void run(EventFilter filter) throws IOException {
            output.print(
                    history.ask(Instant.MAX, timelines -> Blame.of(timelines, filter, object)),
                    "time",
                    "action",
                    "field",
                    "before",
                    "after",
                    "by");
        }
    }

    @Command(
            name = "decisions",
            footer = {TIMES, "%nExample:", "  millrace audit decisions -s Kustomization/shop/web --since 7d"},
            description = "Print each hold, approval, override and rollback, with the person and the reason.")
    static final class DecisionsCommand extends QueryCommand {
        @Override
        void run(EventFilter filter) throws IOException {
            output.print(
                    history.ask(Instant.MAX, timelines -> Decided.in(timelines, filter)),
                    "time",
                    "subject",
                    "decision",
                    "reason",
                    "revision",
                    "gates",
                    "person",
                    "verified",
                    "comment");
        }
    }

    @Command(
            name = "trace",
            footer = {TIMES, "%nExample:", "  millrace audit trace 4f2a9c1"},
            description = "Print where a commit went, and how long each stage took.")
    static final class TraceCommand extends QueryCommand {
        @Parameters(paramLabel = "COMMIT", description = "Four or more digits of its hash, or a whole revision.")
        private String commit = "";

        @Override
        void run(EventFilter filter) throws IOException {
            Trace trace = history.ask(Instant.MAX, timelines -> new Trace(timelines, filter, List.of(commit.strip())));
            trace.firstFetches().forEach(OutputOptions::note);
            output.print(
                    trace.rows(),
                    "subject",
                    "state",
                    "revision",
                    "changes",
                    "fetchMillis",
                    "waitMillis",
                    "applyMillis",
                    "healthMillis",
                    "totalMillis",
                    "notifyMillis",
                    "message");
        }
    }

    @Command(
            name = "report",
            footer = {TIMES, "%nExample:", "  millrace audit report --since 30d -o csv"},
            description = "Print deployment frequency, commit-to-ready time, change failure rate and time to restore.")
    static final class ReportCommand extends QueryCommand {
        @Override
        void run(EventFilter filter) throws IOException {
            output.print(
                    history.ask(Instant.MAX, timelines -> DoraReport.of(timelines, filter)),
                    "subject",
                    "deployments",
                    "perDay",
                    "commitToReadyMillis",
                    "commitToReadyP95Millis",
                    "changes",
                    "failurePercent",
                    "incidents",
                    "unresolved",
                    "restoreMillis");
        }
    }
}
