package io.millrace.reconciler.memory;

import io.millrace.reconciler.unit.RunMarkers;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** One instance's disk. */
public final class MemoryMarkers implements RunMarkers {
    private final Map<String, Marker> markers = new ConcurrentHashMap<>();

    /** What a crash at this moment would leave. */
    public MemoryMarkers copy() {
        MemoryMarkers copy = new MemoryMarkers();
        copy.markers.putAll(markers);
        return copy;
    }

    @Override
    public List<Marker> all() {
        return List.copyOf(markers.values());
    }

    @Override
    public void put(Marker marker) {
        markers.put(marker.uid(), marker);
    }

    @Override
    public void remove(String uid) {
        markers.remove(uid);
    }
}
