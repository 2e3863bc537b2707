package io.millrace.sourcewatcher;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Bounds the workers that wait for one server, so that one that hangs leaves workers for the others. */
final class HostLimiter {
    private final int limit;
    private final Map<String, Integer> waiting = new HashMap<>();

    HostLimiter(int workers) {
        limit = Math.max(1, workers / 4);
    }

    /** Takes a place at the server of a URL, if one is free. Running the result gives it back. */
    synchronized Optional<Runnable> enter(String url) {
        String server = url.replaceFirst("^\\w+://([^/]*).*", "$1").replaceFirst(".*@", "");
        if (waiting.getOrDefault(server, 0) >= limit) {
            return Optional.empty();
        }
        waiting.merge(server, 1, Integer::sum);
        return Optional.of(() -> leave(server));
    }

    private synchronized void leave(String server) {
        waiting.computeIfPresent(server, (key, count) -> count == 1 ? null : count - 1);
    }
}
