package io.millrace.reconciler.helm.decide;

import io.millrace.platform.resource.HelmStatus.Snapshot;
import io.millrace.platform.resource.HelmStatus.TestHook;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The revisions that a HelmRelease's status lists. The latest is first. */
final class ReleaseHistory {
    private static final int MAX_KEPT = 5;

    private final List<Snapshot> entries;

    ReleaseHistory(List<Snapshot> stored) {
        entries = new ArrayList<>(stored);
    }

    List<Snapshot> entries() {
        return entries;
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    Snapshot latest() {
        return entries.get(0);
    }

    /** The entry for this revision, if that is the latest. */
    Optional<Snapshot> latest(Release release) {
        return entries.stream()
                .findFirst()
                .filter(last -> last.version() == release.version()
                        && last.name().equals(release.name())
                        && last.chartVersion().equals(release.chartVersion()));
    }

    /** The revision that a remediation goes back to. */
    Optional<Snapshot> lastGood(boolean ignoresTests) {
        return entries.stream()
                .skip(1)
                .filter(entry ->
                        entry.status().matches("deployed|superseded") && (ignoresTests || !entry.failedATest()))
                .findFirst();
    }

    /** Gives the entry at this place another status, if there is one. */
    void mark(int place, String status) {
        if (place < entries.size()) {
            entries.set(
                    place, entries.get(place).with(status, entries.get(place).testHooks()));
        }
    }

    void tested(Map<String, TestHook> tests) {
        entries.set(0, latest().with(latest().status(), tests));
    }

    void add(Snapshot snapshot, boolean ignoresTests) {
        entries.removeIf(entry -> entry.version() >= snapshot.version());
        if (snapshot.status().equals("deployed")) {
            entries.replaceAll(
                    entry -> entry.status().equals("deployed") ? entry.with("superseded", entry.testHooks()) : entry);
        }
        entries.add(0, snapshot);
        int good = lastGood(ignoresTests).map(Snapshot::version).orElse(0);
        int oldest = entries.get(Math.min(entries.size(), MAX_KEPT) - 1).version();
        entries.removeIf(entry -> entry.version() != good && entry.version() < Math.max(good, oldest));
    }
}
