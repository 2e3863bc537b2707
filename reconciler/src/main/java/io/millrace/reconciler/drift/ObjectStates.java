package io.millrace.reconciler.drift;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectVersion;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.plan.Signals;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** What this instance knows of one unit's objects. Losing it costs a full comparison. */
public final class ObjectStates {
    /** What is known of one object. */
    private static final class Entry {
        /** The digest of the form that was last applied, or found to be live; empty when none is known. */
        String rendered = "";
        /** The object's UID if it was equal to that form; else empty. */
        String equalUid = "";

        @Nullable
        ObjectVersion read;

        @Nullable
        ObjectVersion seen;

        boolean doubted;
        String told = "";

        @Nullable
        DriftBackoff backoff;

        boolean suspect() {
            return doubted || (seen != null && (read == null || seen.isNewsAfter(read)));
        }
    }

    private final Map<String, Entry> entries = new HashMap<>();
    private final Set<Entry> touched = new HashSet<>();
    private final Map<Entry, Instant> paused = new HashMap<>();
    private boolean referenceChanged;
    private int watchedChanges;
    private boolean unanswered;
    private int overtakenRuns;
    private volatile BooleanSupplier awaited = () -> false;
    private Optional<Instant> alarm = Optional.empty();
    private String waitingOn = "";
    private Instant waitingSince = Instant.EPOCH;

    synchronized void objectChanged(ObjectId id, Optional<ObjectVersion> sighting) {
        Entry entry = entry(id);
        entry.doubted |= sighting.isEmpty();
        entry.seen = sighting.orElse(entry.seen);
        touched.add(entry);
    }

    synchronized void referenceChanged(boolean watched) {
        referenceChanged = true;
        watchedChanges += watched ? 1 : 0;
    }

    /** A prune is asked about again once {@code over} holds, and at the latest at {@code until}. */
    public synchronized void await(BooleanSupplier over, Optional<Instant> until) {
        awaited = over;
        alarm = until;
    }

    /** The version of an object as it was last read or written. */
    public synchronized BigInteger versionOf(ObjectId id) {
        return requireNonNullElse(entry(id).read, ObjectVersion.ABSENT).version();
    }

    public Signals signals(Instant now) {
        return signals(awaited.getAsBoolean(), now);
    }

    private synchronized Signals signals(boolean over, Instant now) {
        boolean overdue = alarm.filter(time -> !now.isBefore(time)).isPresent();
        if (overdue) {
            await(() -> true, Optional.empty());
        }
        paused.forEach((entry, until) -> {
            if (!now.isBefore(until)) {
                entry.doubted = true;
                touched.add(entry);
            }
        });
        paused.values().removeIf(until -> !now.isBefore(until));
        touched.removeIf(entry -> !entry.suspect());
        return new Signals(!touched.isEmpty(), referenceChanged, watchedChanges > 0, over || overdue);
    }

    /** When a correction that was put off is due, or a prune that waits. */
    public synchronized Optional<Instant> nextDue() {
        return Stream.concat(paused.values().stream(), alarm.stream()).min(Comparator.naturalOrder());
    }

    /** A run begins, and answers all that has been signalled. */
    public synchronized void begin() {
        touched.clear();
        referenceChanged = false;
        watchedChanges = 0;
    }

    /** The object's UID, if it was equal to this form and has not changed since. Otherwise it must be read now. */
    public synchronized Optional<String> stillEqual(ObjectId id, String rendered) {
        Entry entry = entry(id);
        Optional<String> uid = Optional.of(entry.equalUid)
                .filter(known -> !known.isEmpty() && entry.rendered.equals(rendered) && !entry.suspect());
        if (uid.isEmpty()) {
            entry.equalUid = "";
        }
        entry.doubted = false;
        return uid;
    }

    /** Whether this form is the one that was last applied; empty when that is not known. */
    public synchronized Optional<Boolean> wasApplied(ObjectId id, String rendered) {
        return Optional.of(entry(id).rendered).filter(known -> !known.isEmpty()).map(rendered::equals);
    }

    public synchronized void read(ObjectId id, Optional<JsonNode> live) {
        Entry entry = entry(id);
        entry.read = live.map(ObjectVersion::of).orElse(ObjectVersion.ABSENT);

        entry.equalUid = "";
    }

    /** The object has left the unit, and the log knows. If it is rendered again, it is new. */
    public synchronized void left(ObjectId id) {
        Entry entry = entry(id);
        entry.rendered = "";
        entry.equalUid = "";
    }

    /** The object has drifted from this form. */
    public synchronized void drifted(ObjectId id, String rendered) {
        entry(id).rendered = rendered;
    }

    public synchronized void equal(ObjectId id, String rendered, JsonNode live, Instant now) {
        Entry entry = entry(id);
        entry.read = ObjectVersion.of(live);
        entry.rendered = rendered;
        entry.equalUid = Json.text(live, "/metadata/uid");
        paused.remove(entry);
        if (entry.backoff == null || entry.backoff.isOver(now)) {
            entry.backoff = null;
            entry.told = "";
        }
    }

    public synchronized void corrected(ObjectId id, Set<FieldDrift> culprits, Instant now) {
        Entry entry = entry(id);
        if (entry.backoff == null || entry.backoff.isOver(now)) {
            entry.backoff = new DriftBackoff();
            entry.told = "";
        }
        entry.backoff.corrected(culprits, now);
    }

    /** Whether this drift keeps coming back, so that its correction is put off. */
    public synchronized boolean pause(ObjectId id, Set<FieldDrift> culprits, Instant now) {
        Entry entry = entry(id);
        Optional<Instant> until =
                Optional.ofNullable(entry.backoff).flatMap(backoff -> backoff.pausedUntil(culprits, now));
        until.ifPresent(time -> paused.put(entry, time));
        return until.isPresent();
    }

    public synchronized void runEnded(boolean overtaken) {
        overtakenRuns = overtaken ? overtakenRuns + 1 : 0;
    }

    /** How many runs in a row have made way for newer inputs. */
    public synchronized int overtakenRuns() {
        return overtakenRuns;
    }

    /** How often a watched ConfigMap or Secret that the unit reads has changed since the run began. */
    public synchronized int newInputs() {
        return watchedChanges;
    }

    /** Whether the watch has seen no change of the object since it was last read. */
    public synchronized boolean isAsRead(ObjectId id) {
        return !entry(id).suspect();
    }

    /** A write has ended in an error. */
    public synchronized void refused(ApiException error) {
        unanswered |= error.leavesDoubt();
    }

    /** The log that holds a baseline as the run ends: none, if a write may have landed or may yet land with no record. */
    public synchronized String baseline(String logId) {
        String known = unanswered ? "" : logId;
        unanswered = false;
        return known;
    }

    public synchronized boolean hasTold(ObjectId id, String incident) {
        return entry(id).told.equals(incident);
    }

    public synchronized void told(ObjectId id, String incident) {
        entry(id).told = incident;
    }

    /** When a prune first waited on this occasion, if it has. */
    public synchronized Optional<Instant> waitingSince(String occasion) {
        return Optional.of(waitingSince).filter(unused -> waitingOn.equals(occasion));
    }

    public synchronized void waiting(String occasion, Instant since) {
        waitingOn = occasion;
        waitingSince = since;
    }

    synchronized void retain(Collection<ObjectId> objects) {
        entries.keySet().retainAll(objects.stream().map(ObjectId::inventoryId).collect(Collectors.toSet()));
        Set<Entry> kept = new HashSet<>(entries.values());
        touched.retainAll(kept);
        paused.keySet().retainAll(kept);
    }

    private Entry entry(ObjectId id) {
        return entries.computeIfAbsent(id.inventoryId(), unused -> new Entry());
    }
}
