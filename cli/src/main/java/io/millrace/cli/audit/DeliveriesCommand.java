package io.millrace.cli.audit;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.millrace.audit.CausalOrder;
import io.millrace.audit.Replay;
import io.millrace.audit.history.AbandonedDeliveries;
import io.millrace.events.DeliveryRetried;
import io.millrace.platform.log.EventLog;
import io.millrace.platform.log.Publisher;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.log.Topics;
import io.millrace.platform.service.LogOptions;
import io.millrace.platform.service.Logging;
import io.millrace.platform.text.Digests;
import io.millrace.schemas.Event;
import io.millrace.schemas.LogSettings;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace deliveries}. */
@Command(
        name = "deliveries",
        description = "List abandoned notifications, and send them again.",
        subcommands = {DeliveriesCommand.ListCommand.class, DeliveriesCommand.RetryCommand.class})
public final class DeliveriesCommand {
    private DeliveriesCommand() {}

    @Command(
            name = "list",
            footer = {"%nExample:", "  millrace deliveries list --since 3d"},
            sortOptions = false,
            description = "Print the deliveries that were abandoned, and not retried since.")
    static class ListCommand implements Callable<Integer> {
        @Option(names = "--alert", paramLabel = "NAMESPACE/NAME", description = "Only those of this Alert.")
        private @Nullable String alert;

        @Option(
                names = "--reason",
                paramLabel = "REASON",
                description =
                        "Only those abandoned for this reason, such as Refused. Withdrawn ones count only when named here.")
        private @Nullable String reason;

        @Parameters(paramLabel = "EVENT-ID", description = "Only those of these events.")
        private List<String> events = new ArrayList<>();

        @Mixin
        private FilterOptions filter = new FilterOptions();

        @Mixin
        private OutputOptions output = new OutputOptions();

        @Mixin
        LogOptions log = new LogOptions();

        @Override
        public Integer call() throws IOException, InterruptedException {
            Logging.to(System.err, Logging.Format.TEXT, Logging.Level.WARN);
            AbandonedDeliveries abandoned = new AbandonedDeliveries(filter.filter());
            read(abandoned).omissions().forEach(OutputOptions::note);
            List<AbandonedDeliveries.Row> rows =
                    abandoned.answer().stream().filter(this::isWanted).toList();
            List<AbandonedDeliveries.Row> handled = rows.isEmpty() ? rows : handle(rows);
            if (rows.isEmpty()) {
                OutputOptions.note("no abandoned delivery matches");
            }
            output.print(handled, "time", "subject", "alert", "reason", "eventId", "lastAnswer");
            return handled.size() == rows.size() ? 0 : 1;
        }

        /** Returns the rows to print. */
        List<AbandonedDeliveries.Row> handle(List<AbandonedDeliveries.Row> rows)
                throws IOException, InterruptedException {
            return rows;
        }

        CausalOrder read(Consumer<Event> listener) throws IOException {
            CausalOrder ordered = new CausalOrder(listener);
            try (Replay replay = new Replay(log.settings(System.getenv(), false), () -> {})) {
                replay.read(ordered);
            }
            return ordered;
        }

        private boolean isWanted(AbandonedDeliveries.Row row) {
            return (alert == null || row.alert().equals(alert) || row.alert().endsWith("/" + alert))
                    && (events.isEmpty() || events.contains(row.eventId()))
                    && (reason == null
                            ? !row.reason().equals("Withdrawn")
                            : row.reason().equalsIgnoreCase(reason));
        }
    }

    @Command(
            name = "retry",
            footer = {"%nExample:", "  millrace deliveries retry --since 3d --alert shop/on-call"},
            description = "Have the notifier send again the deliveries that list prints with the same flags.")
    static final class RetryCommand extends ListCommand {
        @Override
        List<AbandonedDeliveries.Row> handle(List<AbandonedDeliveries.Row> rows)
                throws IOException, InterruptedException {
            LogSettings settings = log.settings(System.getenv(), true);
            Set<String> wanted =
                    rows.stream().map(AbandonedDeliveries.Row::eventId).collect(Collectors.toSet());
            Map<String, Event> originals = new HashMap<>();
            read(event -> {
                if (wanted.contains(event.id())) {
                    originals.put(event.id(), event);
                }
            });
            List<AbandonedDeliveries.Row> found = rows.stream()
                    .filter(row -> originals.containsKey(row.eventId()))
                    .toList();
            try (EventLog link = new EventLog(
                            settings,
                            new Topics.Shape(Optional.empty(), Optional.empty()),
                            new SimpleMeterRegistry(),
                            why -> {});
                    Publisher publisher = new Publisher(link, Topic.DELIVERIES, "")) {
                publisher.publish(found.stream()
                        .map(row -> request(row, requireNonNull(originals.get(row.eventId()))))
                        .toList());
            }
            OutputOptions.note("asked the notifier to send " + found.size() + " again"
                    + (found.size() < rows.size()
                            ? "; the events of " + (rows.size() - found.size()) + " are no longer in the log"
                            : ""));
            return found;
        }

        /** Two people who retry one abandonment make the same request, so it is sent once. */
        private static Event request(AbandonedDeliveries.Row row, Event original) {
            String id = original.id() + ".retry." + Digests.of(row.id()).replaceFirst("^sha256:(.{16}).*", "$1");
            return Event.of(
                    id,
                    Instant.now(),
                    original.cluster(),
                    original.subject(),
                    row.id(),
                    new DeliveryRetried(original.id(), row.alert(), StoredEvent.write(original)));
        }
    }
}
