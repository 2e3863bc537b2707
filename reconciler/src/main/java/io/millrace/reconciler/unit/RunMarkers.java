package io.millrace.reconciler.unit;

import java.util.List;

/** Notes about units that outlast a crash of this instance, and cost no request. */
public interface RunMarkers {
    /**
     * What is to be believed of a unit if the process dies now.
     *
     * @param crashes how many of its runs in a row have ended with the process
     * @param sequence the number of its latest recorded run when the last of those began
     * @param inputs a digest of what that one was asked to do
     */
    record Marker(String uid, int crashes, long sequence, String inputs) {}

    List<Marker> all();

    void put(Marker marker);

    void remove(String uid);
}
