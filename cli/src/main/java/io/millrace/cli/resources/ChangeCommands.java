package io.millrace.cli.resources;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The commands that make one small change to a resource. */
public final class ChangeCommands {
    private ChangeCommands() {}

    /** {@code millrace suspend}. */
    @Command(
            name = "suspend",
            description = "Stop reconciling resources.",
            sortOptions = false,
            footer = "%nExample: millrace suspend kustomization app")
    public static final class Suspend implements Callable<Integer> {
        @Mixin
        private Selection selection = new Selection();

        @Override
        public Integer call() throws IOException, InterruptedException {
            return selection.forEach((cluster, resource) -> setSuspended(cluster, resource, true));
        }
    }

    /** {@code millrace resume}. */
    @Command(
            name = "resume",
            description = "Reconcile suspended resources again, and wait for the result.",
            sortOptions = false,
            footer = "%nExample: millrace resume helmrelease --all -n shop")
    public static final class Resume implements Callable<Integer> {
        @Mixin
        private Selection selection = new Selection();

        @Override
        public Integer call() throws IOException, InterruptedException {
            return selection.forEach((cluster, resource) -> cluster.awaitReady(setSuspended(cluster, resource, false)));
        }
    }

    /** {@code millrace delete}. */
    @Command(
            name = "delete",
            description = "Delete resources. A unit that prunes takes its objects with it.",
            sortOptions = false,
            footer = "%nExample: millrace delete source git podinfo --silent")
    public static final class Delete implements Callable<Integer> {
        @Mixin
        private Selection selection = new Selection();

        @Option(
                names = {"-s", "--silent"},
                description = "Do not ask first.")
        private boolean silent;

        @Override
        public Integer call() throws IOException, InterruptedException {
            if (selection.isEverywhere()) {
                throw new Refusal("delete takes one namespace at a time");
            }
            java.io.BufferedReader answers =
                    new java.io.BufferedReader(new java.io.InputStreamReader(System.in, UTF_8));
            return selection.forEach((cluster, resource) -> {
                ObjectId id = ObjectId.of(resource);
                if (!silent) {
                    Console.say("Are you sure you want to delete " + Console.place(id) + "? [y/N]");
                    if (!requireNonNullElse(answers.readLine(), "").strip().matches("(?i)y|yes")) {
                        throw new Refusal("aborting");
                    }
                }
                Console.say("► deleting " + Console.place(id));
                cluster.api().deleteAsItIs(resource);
                Console.say("✔ " + id.kind() + " deleted");
            });
        }
    }

    /** {@code millrace approve-prune}. */
    @Command(
            name = "approve-prune",
            description = "Let a prune that is held go ahead.",
            sortOptions = false,
            footer = "%nExample: millrace approve-prune kustomization app")
    public static final class ApprovePrune implements Callable<Integer> {
        @Mixin
        private Selection selection = new Selection();

        @Option(
                names = "--revision",
                paramLabel = "REVISION",
                description = "Approve only if this is the revision that is held.")
        private @Nullable String expected;

        @Override
        public Integer call() throws IOException, InterruptedException {
            return selection.forEach((cluster, resource) -> {
                ObjectId id = ObjectId.of(resource);
                List<String> lines = resource.at("/status/conditions")
                        .valueStream()
                        .filter(condition -> Json.text(condition, "/type").equals(Conditions.PRUNE_HELD))
                        .flatMap(held -> Json.text(held, "/message").lines())
                        .toList();
                String marker = Extensions.APPROVE_PRUNE + "=";
                if (lines.isEmpty() || !lines.get(0).contains(marker)) {
                    throw new Refusal(id + " has no prune that is held");
                }
                String revision = lines.get(0).substring(lines.get(0).indexOf(marker) + marker.length());
                if (expected != null && !expected.equals(revision)) {
                    throw new Refusal(id + " is held at " + revision + ", not at " + expected);
                }
                lines.stream().skip(1).forEach(object -> Console.say("► " + object + " will be deleted"));
                // At this version, so that the list which is approved is the one that was shown.
                cluster.patch(
                        id,
                        Json.write(Map.of(
                                "metadata",
                                Map.of(
                                        "resourceVersion",
                                        Json.text(resource, "/metadata/resourceVersion"),
                                        "annotations",
                                        Map.of(Extensions.APPROVE_PRUNE, revision)))));
                Console.say("✔ prune approved for revision " + revision);
            });
        }
    }

    private static JsonNode setSuspended(Connection cluster, JsonNode resource, boolean suspended)
            throws IOException, InterruptedException {
        ObjectId id = ObjectId.of(resource);
        if (id.kind().matches("Bundle|ExternalArtifact")) {
            throw new Refusal(id + " is of a kind that cannot be suspended");
        }
        Console.say((suspended ? "► suspending " : "► resuming ") + Console.place(id));
        JsonNode written = cluster.patch(
                id,
                id.kind().equals("ArtifactGenerator")
                        ? Json.write(Map.of(
                                "metadata",
                                Map.of(
                                        "annotations",
                                        Map.of(ArtifactGenerator.RECONCILE, suspended ? "disabled" : "enabled"))))
                        : "{\"spec\": {\"suspend\": " + (suspended ? "true" : "null") + "}}");
        Console.say("✔ " + id.kind() + (suspended ? " suspended" : " resumed"));
        return written;
    }
}
