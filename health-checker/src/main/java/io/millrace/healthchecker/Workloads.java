package io.millrace.healthchecker;

import io.millrace.events.ObjectChanged;
import io.millrace.healthchecker.decide.HealthSnapshot;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.Unit;
import io.millrace.schemas.SubjectKey;
import java.util.function.Predicate;

/** The poller's view of the objects that units have applied. */
interface Workloads {
    /**
     * Reads the unit's targets, and with {@code explain} the pods of those that are not ready. {@code finishedInLog} says
     * that the log has given all of the latest run's writes to {@link #written}.
     *
     * @throws ApiException if the home cluster does not answer
     */
    HealthSnapshot observe(Unit unit, boolean explain, boolean finishedInLog) throws ApiException, InterruptedException;

    /** Whether one of the unit's objects may have changed since it was observed. */
    boolean hinted(SubjectKey unit);

    /** A run has written an object. The run's end will wake the unit. */
    void written(SubjectKey unit, ObjectChanged change);

    void forget(Predicate<SubjectKey> units);
}
