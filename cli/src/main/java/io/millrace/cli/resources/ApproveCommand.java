package io.millrace.cli.resources;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import tools.jackson.databind.JsonNode;

/** {@code millrace approve}. */
@Command(
        name = "approve",
        description = "Show the writes that a unit's takeover is held for, and let them go ahead.",
        sortOptions = false,
        footer = "%nExample: millrace approve helmrelease podinfo -n apps")
public final class ApproveCommand implements Callable<Integer> {
    private static final String MARKER = Extensions.APPROVE + "=";

    @Mixin
    private Selection selection = new Selection();

    @Override
    public Integer call() throws IOException, InterruptedException {
        return selection.forEach(this::approve);
    }

    private void approve(Connection cluster, JsonNode resource) throws IOException, InterruptedException {
        ObjectId id = ObjectId.of(resource);
        List<String> lines =
                ResourceStatus.of(resource).held().orElse("").lines().toList();
        if (lines.isEmpty() || !lines.get(0).contains(MARKER)) {
            if (selection.isAll()) {
                return;
            }
            throw new Refusal(id + " is not held"
                    + (ResourceStatus.of(resource).has(Conditions.PRUNE_HELD, "True")
                            ? ", but its prune is; see millrace approve-prune"
                            : ""));
        }
        lines.stream().skip(1).forEach(line -> Console.say("► " + line));
        // It names that very plan, so it approves no other.
        String plan = lines.get(0).substring(lines.get(0).indexOf(MARKER) + MARKER.length());
        cluster.patch(id, Json.write(Map.of("metadata", Map.of("annotations", Map.of(Extensions.APPROVE, plan)))));
        Console.say("✔ " + id + " approved");
    }
}
