package io.millrace.audit.index;

import io.millrace.audit.history.SubjectFold;
import io.millrace.audit.history.Terms;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Adds events to one subject's chunks. It writes the last anew, and any that a late event belongs in. */
final class Appender {
    private final Database database;
    private final SubjectKey key;
    private final Map<String, Long> terms = new HashMap<>();
    private long subject = -1;
    private long number;
    private long latest = Long.MIN_VALUE;

    Appender(Database database, SubjectKey key) {
        this.database = database;
        this.key = key;
    }

    void append(List<Chunk.Item> news) throws SQLException, IOException {
        database.execute("INSERT OR IGNORE INTO subjects (name) VALUES (?)", key.toString());
        database.query(
                "SELECT id FROM subjects WHERE name = ?",
                row -> {
                    subject = row.getLong(1);
                    return false;
                },
                key.toString());
        List<Chunk> reopened =
                reopen(news.stream().mapToLong(Chunk.Item::position).min().orElseThrow());
        SubjectFold fold =
                reopened.isEmpty() ? new SubjectFold(key) : reopened.get(0).fold();
        List<Chunk.Item> items = Stream.concat(
                        reopened.stream().flatMap(chunk -> chunk.items().stream()), news.stream())
                .sorted(Chunk.Item.REPLAY_ORDER)
                .toList();
        for (int from = 0; from < items.size(); from += Chunk.SIZE) {
            write(
                    new Chunk(Snapshots.write(fold), items.subList(from, Math.min(items.size(), from + Chunk.SIZE))),
                    fold);
        }
        for (Map.Entry<String, Long> term : terms.entrySet()) {
            database.execute(
                    "INSERT INTO terms VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET time = excluded.time WHERE excluded.time < time",
                    term.getKey(),
                    subject,
                    term.getValue());
        }
    }

    /** Takes out the chunks from that position on, oldest first. */
    private List<Chunk> reopen(long position) throws SQLException, IOException {
        List<Chunk> chunks = new ArrayList<>();
        List<Long> rows = new ArrayList<>();
        database.query(
                "SELECT rowid, number, latest, position, data FROM chunks WHERE subject = ? ORDER BY latest DESC, number DESC",
                row -> {
                    if (!chunks.isEmpty() && row.getLong(4) < position) {
                        latest = row.getLong(3);
                        return false;
                    }
                    number = row.getLong(2);
                    chunks.add(0, Chunk.unpack(row.getBytes(5)));
                    return rows.add(row.getLong(1));
                },
                subject);
        for (long row : rows) {
            database.execute("DELETE FROM chunks WHERE rowid = ?", row);
        }
        return chunks;
    }

    private void write(Chunk chunk, SubjectFold fold) throws SQLException, IOException {
        long earliest = Long.MAX_VALUE;
        for (Chunk.Item item : chunk.items()) {
            Event event = item.event();
            long time = item.time();
            earliest = Math.min(earliest, time);
            latest = Math.max(latest, time);
            if (fold.accept(event)) {
                Terms.of(event, fold, term -> terms.merge(term, time, Math::min));
            }
        }
        database.execute(
                "INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?)",
                subject,
                number++,
                earliest,
                latest,
                chunk.items().get(chunk.items().size() - 1).position(),
                chunk.pack());
    }
}
