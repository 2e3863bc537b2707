package io.millrace.reconciler.apply;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.events.UnitWarned;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.compare.ObjectRecords;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.avro.specific.SpecificRecord;
import tools.jackson.databind.JsonNode;

/** What a driver has of the lifecycle while it writes: the run's claim, and its record in the log. */
public interface Journal {
    /** An event of the kind's own. {@code name} ends its id, and a {@code line} that is not empty counts as a change in the run's summary. */
    record Note(String name, SpecificRecord payload, String line) {
        public static Note warning(String reason, String message) {
            return new Note("warned." + reason, new UnitWarned(reason, message), "");
        }
    }

    /**
     * Asks the API server whether the run may go on: false if the spec has changed.
     *
     * @throws NotYetException if another instance has taken the unit over
     */
    boolean holds() throws ApiException, InterruptedException;

    /** As {@link #holds}, but it asks only if it has not just done so, or a watch has seen the unit change. An owner that was paused then starts no further write. */
    boolean renew() throws ApiException, InterruptedException;

    /** Whether the run should end here, since its spec or its other inputs are no longer the newest. Ask it between batches, on the run's own thread. */
    boolean isOvertaken() throws IOException, InterruptedException;

    /** Writes status before the run has ended. */
    void amend(UnaryOperator<StatusEdit> status) throws IOException, InterruptedException;

    String runId();

    ObjectRecords records();

    UnprovenForms unproven();

    /** Hands a change to the log, which gets it with the next batch, and at the latest with the end of the run. */
    void record(ObjectChanged change) throws IOException, InterruptedException;

    /** Returns once Kafka has them, and all that was recorded before. */
    void publish(List<ObjectChanged> changes) throws IOException, InterruptedException;

    void note(List<Note> notes) throws IOException, InterruptedException;

    /** Whether a write has been recorded. */
    boolean wrote();

    default void gone(Action action, ObjectId id, Optional<JsonNode> live, Optional<String> why)
            throws IOException, InterruptedException {
        publish(List.of(records().gone(action, id, live, why)));
    }

    /** Tells of something that does not fail the run. */
    default void warn(String reason, String message) throws IOException, InterruptedException {
        note(List.of(Note.warning(reason, message)));
    }
}
