package io.millrace.cli.resources;

import io.millrace.platform.resource.LabelMatch;
import io.millrace.platform.resource.LabelQuery;
import io.millrace.platform.service.Refusal;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The units that a freeze is about. */
final class FreezeScope {
    @Option(
            names = {"-A", "--all-namespaces"},
            description = "The whole cluster, Bundles included, and not one namespace.")
    private boolean everywhere;

    @Option(
            names = {"-l", "--label-selector"},
            paramLabel = "SELECTOR",
            description = "Only the units with these labels.")
    private String labels = "";

    @Mixin
    private ClusterOptions options = new ClusterOptions();

    Connection connect() throws IOException {
        if (everywhere && !options.namespaceOr("").isEmpty()) {
            throw new Refusal("give either -n or -A");
        }
        return options.connect();
    }

    OwnKind kind() {
        return everywhere ? OwnKind.CLUSTER_GATE : OwnKind.GATE;
    }

    String namespace() {
        return everywhere ? "" : options.namespace();
    }

    Optional<LabelMatch> selector() {
        try {
            return Optional.of(LabelQuery.match(labels))
                    .filter(match -> !match.query().isEmpty());
        } catch (IllegalArgumentException e) {
            throw new Refusal("--label-selector: " + e.getMessage());
        }
    }

    /** With no selector it takes in every gate, and with one those that have the same. */
    boolean takesIn(JsonNode gate) {
        return selector()
                .map(own -> own.query().equals(GateText.selector(gate.at("/spec/selector"))))
                .orElse(true);
    }

    @Override
    public String toString() {
        return (labels.isBlank() ? "all units" : "the units with " + labels.strip()) + " in "
                + (everywhere ? "the cluster" : namespace() + " namespace");
    }
}
