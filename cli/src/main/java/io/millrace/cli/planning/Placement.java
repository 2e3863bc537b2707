package io.millrace.cli.planning;

import io.millrace.platform.resource.ObjectId;

/**
 * Where an object is, at whatever version.
 *
 * @param cluster empty for the one that is planned; else the kubeconfig Secrets that lead to it
 */
record Placement(String cluster, ObjectId id) {
    Placement {
        id = id.atVersion("");
    }

    @Override
    public String toString() {
        return id + (cluster.isEmpty() ? "" : " (through " + cluster + ")");
    }
}
