package io.millrace.e2e;

import io.millrace.sandbox.Ports;

/** Hands out each range of ports once, so that tests which run side by side never choose the same one. */
final class PortRanges {
    private static int next = 26_000;

    private PortRanges() {}

    static synchronized Ports take() {
        Ports ports = Ports.freeFrom(next);
        next = ports.base() + Ports.COUNT;
        return ports;
    }
}
