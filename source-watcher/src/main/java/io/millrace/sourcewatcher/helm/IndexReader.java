package io.millrace.sourcewatcher.helm;

import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.http.Deadline;
import io.millrace.platform.text.ParseLimit;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.Limits;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.events.CollectionEndEvent;
import org.yaml.snakeyaml.events.CollectionStartEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads an index in YAML or JSON as a stream, so that its size does not decide how much memory is used. */
final class IndexReader {
    private static final int MAX_RELEASES = 500_000;
    private static final int MAX_VALUE_BYTES = 1 << 20;
    private static final int MAX_DEPTH = 200;

    private interface Member {
        void read(String key) throws IOException;
    }

    private interface Element {
        void read() throws IOException;
    }

    private final Parser parser;
    private final Map<String, List<ChartIndex.ChartVersion>> charts = new HashMap<>();
    private final ParseLimit limit = new ParseLimit();
    private int releases;
    private long sinceEvent;

    private IndexReader(InputStream in, Deadline deadline) {
        LoaderOptions options = new LoaderOptions();
        options.setCodePointLimit(Integer.MAX_VALUE);
        parser = new ParserImpl(
                new StreamReader(new UnicodeReader(new GuardedInputStream(in, bytes -> {
                    deadline.check();
                    sinceEvent += bytes;
                    if (sinceEvent > MAX_VALUE_BYTES) {
                        throw new IOException(Limits.exceeded("a value in the index", MAX_VALUE_BYTES));
                    }
                }))),
                options);
    }

    static ChartIndex read(Blob file, Deadline deadline) throws IOException {
        try (InputStream in = file.open()) {
            return new IndexReader(in, deadline).index();
        } catch (ParseLimit.Exceeded e) {
            throw new IOException("the index: " + e.getMessage());
        } catch (MarkedYAMLException e) {
            throw new IOException("line " + (e.getProblemMark().getLine() + 1) + " of the index is not valid YAML");
        }
    }

    private ChartIndex index() throws IOException {
        next();
        Set<String> keys = new HashSet<>();
        if (next().is(Event.ID.DocumentStart)) {
            members(key -> {
                if (key.equals("apiVersion")) {
                    keys.add(key);
                }
                if (key.equals("entries")) {
                    members(name -> elements(() -> release(name)));
                } else {
                    skip();
                }
            });
        }
        if (keys.isEmpty()) {
            throw new IOException("it has no apiVersion, so it is no index");
        }
        return new ChartIndex(charts);
    }

    private void release(String name) throws IOException {
        Map<String, String> fields = new HashMap<>();
        members(key -> {
            switch (key) {
                case "version", "created" -> fields.put(key, scalar());
                case "urls" -> elements(() -> fields.putIfAbsent(key, scalar()));
                default -> skip();
            }
        });
        if (++releases > MAX_RELEASES) {
            throw new IOException("the index has more than the limit of " + MAX_RELEASES + " chart versions");
        }
        limit.add(ParseLimit.COLLECTION_BYTES
                + name.length()
                + fields.values().stream().mapToLong(String::length).sum());
        charts.computeIfAbsent(name, key -> new ArrayList<>())
                .add(new ChartIndex.ChartVersion(
                        name,
                        fields.getOrDefault("version", ""),
                        fields.getOrDefault("urls", ""),
                        time(fields.getOrDefault("created", ""))));
    }

    /** Anything but a mapping counts as an empty one. */
    private void members(Member member) throws IOException {
        within(Event.ID.MappingStart, () -> member.read(scalar()));
    }

    private void elements(Element element) throws IOException {
        within(Event.ID.SequenceStart, element);
    }

    private void within(Event.ID start, Element element) throws IOException {
        if (!parser.checkEvent(start)) {
            skip();
            return;
        }
        next();
        while (!(parser.peekEvent() instanceof CollectionEndEvent)) {
            element.read();
        }
        next();
    }

    private String scalar() throws IOException {
        String value = parser.peekEvent() instanceof ScalarEvent scalar ? scalar.getValue() : "";
        skip();
        return value;
    }

    private void skip() throws IOException {
        int depth = 0;
        do {
            Event event = next();
            depth += event instanceof CollectionStartEvent ? 1 : event instanceof CollectionEndEvent ? -1 : 0;
            if (depth > MAX_DEPTH) {
                throw new IOException("the index nests deeper than the limit of " + MAX_DEPTH + " levels");
            }
        } while (depth > 0);
    }

    private Event next() {
        sinceEvent = 0;
        return parser.getEvent();
    }

    private static Instant time(String text) {
        try {
            return OffsetDateTime.parse(text).toInstant();
        } catch (DateTimeParseException e) {
            return Instant.EPOCH;
        }
    }
}
