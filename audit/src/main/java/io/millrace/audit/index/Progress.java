package io.millrace.audit.index;

import io.millrace.audit.history.Coverage;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How far the index has read. It is stored in the same transaction as what was read. */
final class Progress {
    /**
     * The last record that was read of a partition.
     *
     * @param begin where the partition began then
     * @param position the latest time in the partition so far
     */
    record Mark(long begin, long offset, long checksum, long position) {}

    Map<String, Mark> marks = new HashMap<>();
    Coverage coverage = new Coverage();

    static Progress in(Database database) throws SQLException, IOException {
        List<Progress> found = new ArrayList<>();
        database.query("SELECT data FROM progress", row -> found.add(Snapshots.read(row.getBytes(1), Progress.class)));
        return found.isEmpty() ? new Progress() : found.get(0);
    }

    void store(Database database) throws SQLException {
        database.execute("INSERT OR REPLACE INTO progress VALUES (1, ?)", (Object) Snapshots.write(this));
    }
}
