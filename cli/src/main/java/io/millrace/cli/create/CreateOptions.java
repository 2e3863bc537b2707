package io.millrace.cli.create;

import io.millrace.cli.resources.ClusterOptions;
import io.millrace.cli.resources.Connection;
import io.millrace.cli.resources.Console;
import io.millrace.cli.resources.Kind;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlWriter;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The flags that every form of create has, and the writing of the resource. */
final class CreateOptions {
    @CommandLine.Parameters(paramLabel = "NAME", description = "The resource's name.")
    private String name = "";

    @Option(names = "--interval", paramLabel = "DURATION", description = "How often it is reconciled (default: 1m).")
    private Duration interval = Duration.ofMinutes(1);

    @Option(names = "--label", split = ",", paramLabel = "KEY=VALUE", description = "Labels for the resource.")
    private List<String> labels = new ArrayList<>();

    @Option(names = "--export", description = "Print it as YAML, and write nothing.")
    private boolean export;

    @Mixin
    private ClusterOptions options = new ClusterOptions();

    String namespace() {
        return options.namespace();
    }

    int create(Kind kind, SpecBuilder fields) throws IOException, InterruptedException {
        return create(kind, fields, Map.of());
    }

    /** Any {@code credentials} go into a Secret of the resource's name. */
    int create(Kind kind, SpecBuilder fields, Map<String, String> credentials)
            throws IOException, InterruptedException {
        ObjectId id = kind.id(
                namespace(),
                SpecBuilder.matching(
                        "the name",
                        name,
                        "[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?",
                        "at most 63 lower-case letters, digits, hyphens and dots"));
        ObjectNode resource =
                object(id).set("spec", fields.set("interval", interval).spec());
        for (String label : labels) {
            String[] parts = SpecBuilder.matching("--label", label, "([a-z0-9.-]+/)?[\\w.-]+=[\\w.-]*", "KEY=VALUE")
                    .split("=", 2);
            resource.withObject("/metadata/labels").put(parts[0], parts[parts.length - 1]);
        }
        Map<String, String> given = new TreeMap<>(credentials);
        given.values().removeIf(String::isEmpty);
        if (!given.isEmpty() && (export || fields.spec().has("secretRef"))) {
            throw new Refusal(
                    "credentials as flags cannot go with --export or --secret-ref; put them in a Secret, and name it with --secret-ref");
        }
        if (export) {
            Console.print("---\n" + YamlWriter.write(resource));
            return 0;
        }
        try (Connection cluster = options.connect()) {
            Console.say("✚ generating " + kind);
            if (!given.isEmpty()) {
                cluster.api()
                        .apply(
                                object(ObjectId.of("v1", "Secret", id.namespace(), name))
                                        .set("stringData", Json.tree(given)),
                                Connection.MANAGER);
                fields.set("secretRef.name", name);
            }
            Console.say("► applying " + kind);
            Optional<JsonNode> old = cluster.api().get(id);
            if (old.isPresent()) {
                clearWhatIsGone(old.get().path("spec"), fields.spec());
            }
            JsonNode written = old.isPresent()
                    ? cluster.api().merge(id, resource, Connection.MANAGER)
                    : cluster.api().create(resource, Connection.MANAGER);
            Console.say("✔ " + kind + (old.isPresent() ? " updated" : " created"));
            if (fields.spec().hasNonNull("validation") && !written.path("spec").has("validation")) {
                Console.say("⚠ this cluster's CRD has no spec.validation, so each stage is dry-run");
            }
            cluster.awaitReady(written);
            Console.say("✔ " + kind + " " + name + " is ready");
        }
        return 0;
    }

    /** The flags give the whole spec, and a merge patch removes only what it sets to null. */
    private static void clearWhatIsGone(JsonNode old, ObjectNode next) {
        old.properties().forEach(field -> {
            if (!next.has(field.getKey())) {
                next.putNull(field.getKey());
            } else if (next.get(field.getKey()) instanceof ObjectNode inner) {
                clearWhatIsGone(field.getValue(), inner);
            }
        });
    }

    private static ObjectNode object(ObjectId id) {
        ObjectNode object = Json.object().put("apiVersion", id.apiVersion()).put("kind", id.kind());
        object.putObject("metadata").put("name", id.name()).put("namespace", id.namespace());
        return object;
    }
}
