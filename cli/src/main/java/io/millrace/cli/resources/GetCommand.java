package io.millrace.cli.resources;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace get}. */
@Command(
        name = "get",
        description = "Show the revision and the readiness of resources, or list gates, approvals and pins.",
        sortOptions = false,
        footer = {
            "%nExamples:",
            "  millrace get kustomizations -A",
            "  millrace get sources git podinfo -o yaml",
            "  millrace get all --watch"
        })
public final class GetCommand implements Callable<Integer> {
    enum Format {
        TABLE,
        JSON,
        YAML
    }

    @CommandLine.Parameters(
            arity = "1..3",
            paramLabel = "KIND [NAME]",
            hideParamSyntax = true,
            description = "all, sources all, gates, approvals, pins, " + Kind.WORDS + ".")
    private List<String> words = List.of();

    @Option(
            names = {"-A", "--all-namespaces"},
            description = "Look in every namespace.")
    private boolean everywhere;

    @Option(
            names = {"-l", "--label-selector"},
            paramLabel = "SELECTOR",
            description = "Only those with these labels.")
    private String labels = "";

    @Option(
            names = "--status-selector",
            paramLabel = "TYPE=STATUS",
            description = "Only those with this condition, such as ready=false, held=true or suspended=true.")
    private String status = "";

    @Option(
            names = {"-w", "--watch"},
            description = "Go on printing those that change.")
    private boolean watch;

    @Option(names = "--no-header", description = "Leave the table's first line out.")
    private boolean noHeader;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "table|json|yaml",
            description = "JSON and YAML give the whole resource, or with no name a List (default: table).")
    private Format format = Format.TABLE;

    @Mixin
    private ClusterOptions options = new ClusterOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        Listing named = Listing.of(words);
        String[] condition = status.strip().split("\\s*=\\s*", -1);
        if (!status.isEmpty() && (condition.length != 2 || !condition[1].matches("(?i)true|false|unknown"))) {
            throw new Refusal("--status-selector takes TYPE=STATUS, such as ready=false, and not '" + status + "'");
        }
        try (Connection cluster = options.connect()) {
            Map<ObjectId, List<String>> shown = new HashMap<>();
            for (boolean first = true; first || (watch && !System.out.checkError()); first = false) {
                List<JsonNode> found = named.find(cluster, everywhere ? "" : options.namespace(), labels);
                found.removeIf(resource -> !named.names().isEmpty()
                        && !named.names().contains(ObjectId.of(resource).name()));
                if (found.isEmpty()
                        && !watch
                        && (format == Format.TABLE || !named.names().isEmpty())) {
                    throw new Refusal("no " + (named.kind().isEmpty() ? "" : named.kind() + " ") + "objects "
                            + named.names().stream()
                                    .map(name -> "named '" + name + "' ")
                                    .collect(joining()) + "found in " + (everywhere ? "any" : options.namespace())
                            + " namespace");
                }
                found.removeIf(resource -> !status.isEmpty()
                        && !(condition[0].equalsIgnoreCase("suspended")
                                ? condition[1].equalsIgnoreCase(String.valueOf(
                                        ResourceStatus.of(resource).suspended()))
                                : ResourceStatus.of(resource).has(condition[0], condition[1])));
                found.removeIf(
                        resource -> named.row(resource).equals(shown.put(ObjectId.of(resource), named.row(resource))));
                if (first || !found.isEmpty()) {
                    print(found, named, first);
                }
                Thread.sleep(watch ? 500 : 0);
            }
        }
        return 0;
    }

    private void print(List<JsonNode> found, Listing named, boolean first) {
        if (format != Format.TABLE) {
            found.forEach(resource -> ((ObjectNode) resource.path("metadata")).remove("managedFields"));
            JsonNode whole = named.names().size() == 1 && found.size() == 1
                    ? found.get(0)
                    : Json.object().put("apiVersion", "v1").put("kind", "List").set("items", Json.tree(found));
            Console.print(format == Format.JSON ? whole.toPrettyString() + "\n" : "---\n" + YamlWriter.write(whole));
            return;
        }
        List<List<String>> rows = new ArrayList<>(first && !noHeader ? List.of(named.header()) : List.of());
        found.forEach(resource -> rows.add(named.row(resource)));
        int columns = named.header().size();
        int[] widths = IntStream.range(0, columns)
                .map(column -> column == columns - 1
                        ? 1
                        : rows.stream()
                                .mapToInt(row -> row.get(column).length())
                                .reduce(1, Math::max))
                .toArray();
        rows.forEach(row -> Console.print(IntStream.range(everywhere ? 0 : 1, columns)
                .mapToObj(column -> String.format("%-" + widths[column] + "s", row.get(column)))
                .collect(joining("\t", "", "\n"))));
    }
}
