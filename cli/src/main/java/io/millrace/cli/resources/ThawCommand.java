package io.millrace.cli.resources;

import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import tools.jackson.databind.JsonNode;

/** {@code millrace thaw}. */
@Command(
        name = "thaw",
        description = "Remove the freezes of a namespace or of the cluster. Other gates stay.",
        sortOptions = false,
        footer = {
            "%nWith a selector, it removes only the freezes that were made with the same one.",
            "Example: millrace thaw -n shop"
        })
public final class ThawCommand implements Callable<Integer> {
    @Mixin
    private FreezeScope scope = new FreezeScope();

    @Override
    public Integer call() throws IOException, InterruptedException {
        try (Connection cluster = scope.connect()) {
            List<JsonNode> own = scope.kind().list(cluster, scope.namespace(), ChangeGate.FREEZE).stream()
                    .filter(scope::takesIn)
                    .toList();
            for (JsonNode freeze : own) {
                cluster.api().deleteAsItIs(freeze);
                Console.say("✔ " + ObjectId.of(freeze) + " removed: " + GateText.origin(freeze));
            }
            for (JsonNode gate : new OwnListing(List.of(OwnKind.CLUSTER_GATE, OwnKind.GATE), List.of())
                    .find(cluster, scope.namespace(), ChangeGate.FREEZE)) {
                if (!GateText.hasEnded(gate.at("/spec/windows/0"), Instant.now())) {
                    Console.say("⚠ " + ObjectId.of(gate) + " still freezes " + GateText.units(gate) + ": "
                            + GateText.origin(gate));
                }
            }
            if (own.isEmpty()) {
                throw new Refusal("there is no freeze of " + scope);
            }
        }
        return 0;
    }
}
