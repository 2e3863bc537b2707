package io.millrace.platform.work;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Decides whose turn is next, so that no cluster can hold up the work for another. It is not thread-safe.
 *
 * <p>Any cluster may use all the workers. But a turn on a remote cluster counts as one of them only for its first
 * second, and a quarter as many are always there for the home cluster. What bounds the remote turns after that second
 * is a budget of their own, of which each further cluster can take less.
 */
final class Shares<T> {
    static final String HOME = "";
    static final Duration PATIENCE = Duration.ofSeconds(1);

    /** The remote turns at once, for each worker. */
    private static final int REMOTE_BUDGET = 4;

    /** Work that has been let in. */
    static final class Turn<T> {
        final T work;
        final String cluster;
        private final long startNanos;

        private Turn(T work, String cluster, long startNanos) {
            this.work = work;
            this.cluster = cluster;
            this.startNanos = startNanos;
        }
    }

    private final int workers;
    private final Set<Turn<T>> running = new HashSet<>();
    private final Map<T, String> clusters = new HashMap<>();

    /** The cluster that was served last is at the end. */
    private final Map<String, Set<T>> waiting = new LinkedHashMap<>();

    Shares(int workers) {
        this.workers = workers;
    }

    /** Work that already waits for this cluster keeps its place. */
    void add(T work, String cluster) {
        if (!cluster.equals(clusters.get(work))) {
            remove(work);
            clusters.put(work, cluster);
            waiting.computeIfAbsent(cluster, unused -> new LinkedHashSet<>()).add(work);
        }
    }

    void remove(T work) {
        String cluster = clusters.remove(work);
        if (cluster != null) {
            waiting.computeIfPresent(cluster, (unused, line) -> line.remove(work) && line.isEmpty() ? null : line);
        }
    }

    boolean isWaiting(T work) {
        return clusters.containsKey(work);
    }

    int waiting() {
        return clusters.size();
    }

    /** Starts the oldest work of the cluster that has the fewest turns running, among those that may have another. */
    Optional<Turn<T>> admit(long nowNanos) {
        if (waiting.isEmpty()) {
            return Optional.empty();
        }
        Map<String, Integer> held = new HashMap<>();
        int busy = 0;
        for (Turn<T> turn : running) {
            held.merge(turn.cluster, 1, Integer::sum);
            busy += turn.cluster.equals(HOME) || nowNanos - turn.startNanos < PATIENCE.toNanos() ? 1 : 0;
        }
        int budgetLeft = REMOTE_BUDGET * workers - running.size() + held.getOrDefault(HOME, 0);
        String chosen = null;
        int fewest = Integer.MAX_VALUE;
        for (String cluster : waiting.keySet()) {
            int own = held.getOrDefault(cluster, 0);
            boolean allowed = cluster.equals(HOME)
                    ? busy < workers || own < Math.max(1, workers / 4)
                    : busy < workers && own * (REMOTE_BUDGET - 1) < budgetLeft;
            if (allowed && own < fewest) {
                chosen = cluster;
                fewest = own;
            }
        }
        return chosen == null ? Optional.empty() : Optional.of(start(chosen, nowNanos));
    }

    private Turn<T> start(String cluster, long nowNanos) {
        Set<T> line = requireNonNull(waiting.remove(cluster));
        waiting.put(cluster, line);
        Turn<T> turn = new Turn<>(line.iterator().next(), cluster, nowNanos);
        remove(turn.work);
        running.add(turn);
        return turn;
    }

    /** The turn has ended, or goes on in a pool with limits of its own. */
    void leave(Turn<T> turn) {
        running.remove(turn);
    }

    /** The turn is back from such a pool. It does not wait, since its work is half done. */
    void rejoin(Turn<T> turn) {
        running.add(turn);
    }
}
