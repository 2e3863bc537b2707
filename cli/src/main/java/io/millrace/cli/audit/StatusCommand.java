package io.millrace.cli.audit;

import io.millrace.audit.PlainJson;
import io.millrace.events.SubjectStatus;
import io.millrace.platform.service.LogOptions;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.Causes;
import io.millrace.schemas.LogSettings;
import io.millrace.schemas.StatusReader;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RetriableException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace status}. */
@Command(
        name = "status",
        sortOptions = false,
        description = "Print how each source and unit is now, from the status topic alone.",
        footer = {"%nExample:", "  millrace status --watch -o json"})
public final class StatusCommand implements Callable<Integer> {
    private static final Duration CHECK_EVERY = Duration.ofSeconds(5);
    private static final Duration COMPARE_EVERY = Duration.ofMinutes(1);

    private final ShownStatuses shown = new ShownStatuses();

    @Option(
            names = {"-w", "--watch"},
            description = "Go on printing each change. A subject that was deleted has the state DELETED.")
    private boolean watch;

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAMESPACE",
            description = "Only sources and units in this namespace. May be repeated.")
    private List<String> namespaces = new ArrayList<>();

    @Mixin
    private OutputOptions output = new OutputOptions();

    @Mixin
    private LogOptions log = new LogOptions();

    @Override
    public Integer call() throws IOException {
        LogSettings settings = log.settings(System.getenv(), false);
        try (StatusReader reader = new StatusReader(settings)) {
            Map<String, SubjectStatus> present = reader.readAll();
            Table table = output.open("key", "state", "suspended", "since", "reason", "revision", "cause", "message");
            present.forEach((key, status) -> print(table, key, Optional.of(status)));
            table.close();
            if (watch) {
                follow(reader, table, settings);
            }
        } catch (KafkaException e) {
            throw new IOException("cannot read the status topic of " + settings, e);
        }
        return 0;
    }

    /** Silence must not pass for good health, so an outage is told of. */
    private void follow(StatusReader reader, Table table, LogSettings settings) {
        boolean down = false;
        Instant comparison = Instant.now().plus(COMPARE_EVERY);
        for (Instant check = Instant.now().plus(CHECK_EVERY); table.isOpen(); ) {
            reader.readNew().forEach((key, status) -> print(table, key, status));
            if (Instant.now().isAfter(check)) {
                if (answers(reader) == down) {
                    down = !down;
                    OutputOptions.note(
                            down
                                    ? "Kafka at " + settings.bootstrapServers() + " does not answer; waiting for it"
                                    : "Kafka answers again");
                }
                check = Instant.now().plus(CHECK_EVERY);
            }
            if (!down && Instant.now().isAfter(comparison)) {
                compare(reader, table);
                comparison = Instant.now().plus(COMPARE_EVERY);
            }
        }
    }

    private void compare(StatusReader reader, Table table) {
        try {
            shown.changesTo(reader.readAll()).forEach((key, status) -> print(table, key, status));
        } catch (IOException | RetriableException e) {
            OutputOptions.note("cannot read the status topic: " + Texts.describe(e));
        }
    }

    private static boolean answers(StatusReader reader) {
        try {
            reader.requireKafka();
            return true;
        } catch (RetriableException e) {
            return false;
        }
    }

    private void print(Table table, String key, Optional<SubjectStatus> status) {
        if (!shown.add(key, status)
                || (!namespaces.isEmpty()
                        && namespaces.stream().noneMatch(namespace -> key.contains("/" + namespace + "/")))) {
            return;
        }
        ObjectNode row = Json.object().put("key", key).put("state", "DELETED").put("failing", false);
        status.ifPresent(present -> {
            row.setAll((ObjectNode) PlainJson.tree(present));
            if (output.format() != OutputOptions.Format.JSON) {
                row.put("cause", present.getCause() == null ? "" : Causes.describe(present.getCause()));
            }
        });
        table.add(row);
    }
}
