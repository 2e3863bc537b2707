package io.millrace.cli.install;

import io.millrace.cli.local.LocalBuilder;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Renders Flux Operator's ResourceSets. Their templates are Go's with other delimiters, so helm can run them. */
public final class ResourceSets {
    private static final Pattern PART = Pattern.compile("(?s)<<(.*?)>>|\\{\\{");
    private static final Pattern INPUTS = Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|(?<![\\w.$])inputs\\b");

    private static final Pattern KEY = Pattern.compile("(?<![\\w.$])inputs\\.(\\w+)");

    private ResourceSets() {}

    /** Why its objects cannot all be known from its own spec; empty if they can. */
    public static Optional<String> gap(JsonNode set) {
        if (!set.at("/spec/inputsFrom").isEmpty()) {
            return Optional.of("some of its inputs come from a ResourceSetInputProvider");
        }
        JsonNode inputs = set.at("/spec/inputs");
        return PART.matcher(set.path("spec").toString())
                .results()
                .flatMap(part -> KEY.matcher(part.group()).results())
                .map(key -> key.group(1))
                .filter(key -> !key.matches("id|provider")
                        && (inputs.isEmpty() || inputs.valueStream().anyMatch(input -> !input.has(key))))
                .findFirst()
                .map(key -> "an input lacks '" + key + "', at which Flux Operator fails if a template reaches it");
    }

    /** The objects for its own inputs. */
    public static List<ObjectNode> render(JsonNode set, LocalBuilder builder) throws IOException, InterruptedException {
        JsonNode spec = set.path("spec");
        if (Json.text(spec, "/inputStrategy/name").equals("Permute")) {
            throw new Refusal("its inputs are permuted");
        }
        List<JsonNode> inputs =
                spec.path("inputs").isEmpty() && spec.path("inputsFrom").isEmpty()
                        ? List.of(Json.object())
                        : spec.path("inputs").valueStream().toList();
        List<String> texts = Stream.concat(Stream.of(spec), spec.path("steps").valueStream())
                .flatMap(part -> Stream.concat(
                        part.path("resources").valueStream().map(YamlWriter::write),
                        Stream.of(Json.text(part, "/resourcesTemplate"))))
                .map(ResourceSets::forHelm)
                .toList();
        ObjectNode values = Json.object();
        List<String> templates = new ArrayList<>();
        for (int at = 0; at < inputs.size(); at++) {
            ObjectNode input = values.withArrayProperty("inputs").addObject().put("id", Integer.toString(at));
            ObjectId id = ObjectId.of(set);
            input.putObject("provider")
                    .put("apiVersion", id.apiVersion())
                    .put("kind", id.kind())
                    .put("name", id.name())
                    .put("namespace", id.namespace());
            Json.merge(input, inputs.get(at));
            String start = "{{ $inputs := index .Values.inputs " + at + " }}";
            texts.forEach(text -> templates.add(start + text));
        }
        return LocalBuilder.objects(builder.template(templates, values), "its output").stream()
                .filter(object -> !Json.text(object, "/metadata/annotations/fluxcd.controlplane.io~1reconcile")
                        .equals("disabled"))
                .toList();
    }

    private static String forHelm(String template) {
        return PART.matcher(template)
                .replaceAll(part -> Matcher.quoteReplacement(
                        part.group(1) == null
                                ? "{{ \"{{\" }}"
                                : "{{"
                                        + INPUTS.matcher(part.group(1))
                                                .replaceAll(word -> Matcher.quoteReplacement(
                                                        word.group().equals("inputs") ? "$inputs" : word.group()))
                                        + "}}"));
    }
}
