package io.millrace.cli.resources;

import io.millrace.platform.resource.ApplyOrder;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Inventory;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace tree}. */
@Command(
        name = "tree",
        description = "Show the objects of a unit, and those of the units among them.",
        sortOptions = false,
        footer = "%nExample: millrace tree kustomization flux-system --compact")
public final class TreeCommand implements Callable<Integer> {
    enum Format {
        TEXT,
        JSON,
        YAML
    }

    @Mixin
    private Selection selection = new Selection();

    @Option(names = "--compact", description = "Show only Flux's own kinds.")
    private boolean compact;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "text|json|yaml",
            description = "The form of the tree (default: text).")
    private Format format = Format.TEXT;

    private record Node(ObjectId id, List<Node> children) {}

    @Override
    public Integer call() throws IOException, InterruptedException {
        return selection.forEach((cluster, resource) -> {
            ObjectId id = ObjectId.of(resource);
            Node root = grow(cluster, resource, new HashSet<>(Set.of(id.inventoryId())));
            Console.print(
                    switch (format) {
                        case TEXT -> id + "\n" + branches(root, "");
                        case JSON -> json(root).toPrettyString() + "\n";
                        case YAML -> YamlWriter.write(json(root));
                    });
        });
    }

    private Node grow(Connection cluster, JsonNode unit, Set<String> seen) throws IOException, InterruptedException {
        List<Node> children = new ArrayList<>();
        List<ObjectId> inventory = ObjectId.of(unit).kind().equals("HelmRelease")
                ? Json.parse(unit.toString(), HelmRelease.class).inventory()
                : Json.parse(
                                unit.path("status").has("inventory")
                                        ? unit.at("/status/inventory").toString()
                                        : "{}",
                                Inventory.class)
                        .objects();
        for (ObjectId id : inventory.stream().sorted(ApplyOrder.IDS).toList()) {
            boolean fluxKind = id.group().endsWith(".fluxcd.io");
            // The units of another cluster are not these of the same name.
            Optional<JsonNode> child = fluxKind
                            && id.kind().matches("Kustomization|HelmRelease")
                            && !unit.path("spec").has("kubeConfig")
                            && seen.add(id.inventoryId())
                    ? cluster.api().getAtAnyVersion(id)
                    : Optional.empty();
            if ((fluxKind || !compact)
                    && !id.inventoryId().equals(ObjectId.of(unit).inventoryId())) {
                children.add(child.isPresent() ? grow(cluster, child.get(), seen) : new Node(id, List.of()));
            }
        }
        return new Node(ObjectId.of(unit), children);
    }

    private static String branches(Node node, String indent) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < node.children().size(); i++) {
            boolean last = i == node.children().size() - 1;
            Node child = node.children().get(i);
            text.append(indent)
                    .append(last ? "└── " : "├── ")
                    .append(Texts.oneLine(child.id().toString()))
                    .append('\n')
                    .append(branches(child, indent + (last ? "    " : "│   ")));
        }
        return text.toString();
    }

    private static ObjectNode json(Node node) {
        ObjectNode json = Json.object();
        json.putObject("resource")
                .put("Namespace", node.id().namespace())
                .put("Name", node.id().name())
                .putObject("GroupKind")
                .put("Group", node.id().group())
                .put("Kind", node.id().kind());
        return node.children().isEmpty()
                ? json
                : json.set(
                        "resources",
                        Json.tree(
                                node.children().stream().map(TreeCommand::json).toList()));
    }
}
