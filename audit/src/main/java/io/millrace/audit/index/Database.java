package io.millrace.audit.index;

import static java.util.stream.Collectors.joining;

import io.millrace.schemas.ReleasedSchemas;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.sqlite.SQLiteConfig;

/** The index's SQLite file. Several processes may read it while one writes. */
final class Database implements AutoCloseable {
    /** Raise it when the tables, a chunk or what a fold makes of its events changes. An index of another layout is built anew. */
    private static final int LAYOUT = 2;

    /** In a subject's chunks, {@code latest} is the latest time so far, so it rises with {@code number}. */
    private static final List<String> TABLES = List.of(
            "progress (id INTEGER PRIMARY KEY, data BLOB)",
            "subjects (id INTEGER PRIMARY KEY, name TEXT UNIQUE)",
            "chunks (subject INTEGER, number INTEGER, earliest INTEGER, latest INTEGER, position INTEGER, data BLOB)",
            "terms (term TEXT, subject INTEGER, time INTEGER, PRIMARY KEY (term, subject)) WITHOUT ROWID");

    /** Takes the rows of a query for as long as it returns true. */
    interface Rows {
        boolean take(ResultSet row) throws SQLException, IOException;
    }

    private final Connection connection;
    private final Map<String, PreparedStatement> statements = new HashMap<>();

    Database(Path file) throws SQLException {
        SQLiteConfig config = new SQLiteConfig();
        config.setJournalMode(SQLiteConfig.JournalMode.WAL);
        config.setSynchronous(SQLiteConfig.SynchronousMode.NORMAL);
        config.setBusyTimeout(30_000);
        config.setGetGeneratedKeys(false);
        connection = config.createConnection("jdbc:sqlite:file:"
                + file.toString().replace("%", "%25").replace("?", "%3f").replace("#", "%23"));
        connection.setAutoCommit(false);
    }

    /** Changes with the layout, and with the schemas that the events are stored in. */
    private static int version() {
        return Math.max(
                1,
                (LAYOUT
                                        + Stream.of(Topic.values())
                                                .map(topic -> ReleasedSchemas.fingerprint(topic.schema()))
                                                .collect(joining()))
                                .hashCode()
                        >>> 1);
    }

    boolean isCurrent() throws SQLException, IOException {
        List<Integer> found = new ArrayList<>();
        query("PRAGMA user_version", row -> found.add(row.getInt(1)));
        return found.equals(List.of(version()));
    }

    /** Leaves it empty, in the current layout. */
    void reset() throws SQLException {
        for (PreparedStatement statement : statements.values()) {
            statement.close();
        }
        statements.clear();
        connection.rollback();
        try (Statement statement = connection.createStatement()) {
            for (String table : TABLES) {
                statement.execute("DROP TABLE IF EXISTS " + table.substring(0, table.indexOf(' ')));
                statement.execute("CREATE TABLE " + table);
            }
            statement.execute("CREATE INDEX chunks_by_time ON chunks (subject, latest, number, earliest, position)");
            statement.execute("PRAGMA user_version = " + version());
        }
        commit();
    }

    void query(String sql, Rows rows, Object... values) throws SQLException, IOException {
        try (ResultSet found = bind(sql, values).executeQuery()) {
            boolean wanted = true;
            while (wanted && found.next()) {
                wanted = rows.take(found);
            }
        }
    }

    void execute(String sql, Object... values) throws SQLException {
        bind(sql, values).executeUpdate();
    }

    /** Ends the transaction. Until then, reads see one state of the file. */
    void commit() throws SQLException {
        connection.commit();
    }

    void rollback() throws SQLException {
        connection.rollback();
    }

    private PreparedStatement bind(String sql, Object... values) throws SQLException {
        PreparedStatement statement = statements.get(sql);
        if (statement == null) {
            statement = connection.prepareStatement(sql);
            statements.put(sql, statement);
        }
        for (int i = 0; i < values.length; i++) {
            statement.setObject(i + 1, values[i]);
        }
        return statement;
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
