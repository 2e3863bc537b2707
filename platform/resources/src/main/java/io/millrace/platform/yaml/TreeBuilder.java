package io.millrace.platform.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.text.ParseLimit;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongConsumer;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Builds JSON from one file's YAML nodes, expanding aliases and merge keys within a budget. */
final class TreeBuilder {
    static final String TOO_DEEP = "it nests deeper than the limit of " + YamlReader.MAX_DEPTH + " levels";

    private static final long MAX_EXPANSION_BYTES = 8 << 20;
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

    private final String file;
    private final LongConsumer onBuilt;
    private long budget;
    private int repeatedKeyLine;

    /** {@code onBuilt} is told the size of each node before it is made. */
    TreeBuilder(String file, int fileBytes, LongConsumer onBuilt) {
        this.onBuilt = onBuilt;
        this.file = file;
        this.budget = 2L * fileBytes + MAX_EXPANSION_BYTES;
    }

    YamlDocument document(Node node, boolean plainText) throws YamlException {
        repeatedKeyLine = 0;
        JsonNode content = build(node, 0);
        return new YamlDocument(
                content,
                YamlReader.lineOf(node.getStartMark()),
                repeatedKeyLine,
                plainText && repeatedKeyLine == 0 && !Ambiguity.in(node));
    }

    private JsonNode build(Node node, int depth) throws YamlException {
        budget -= 1 + (node instanceof ScalarNode scalar ? scalar.getValue().length() : 0);
        if (budget < 0) {
            throw refuse(node, "its aliases expand past the limit of " + (MAX_EXPANSION_BYTES >> 20) + " MiB", true);
        }
        if (depth > YamlReader.MAX_DEPTH) {
            throw refuse(node, TOO_DEEP, true);
        }
        onBuilt.accept(
                node instanceof ScalarNode scalar
                        ? ParseLimit.ofScalar(scalar.getValue(), depth)
                        : ParseLimit.ofCollection(depth));
        if (node instanceof MappingNode mapping) {
            return mapping(mapping, depth);
        }
        if (node instanceof SequenceNode sequence) {
            ArrayNode array = NODES.arrayNode();
            for (Node element : sequence.getValue()) {
                array.add(build(element, depth + 1));
            }
            return array;
        }
        String value = ((ScalarNode) node).getValue();
        if (node.getTag().equals(Tag.BINARY)) {
            try {
                return NODES.stringNode(new String(Base64.getMimeDecoder().decode(value), UTF_8));
            } catch (IllegalArgumentException e) {
                throw refuse(node, "a !!binary value must be in base64", false);
            }
        }
        boolean typed = List.of(YamlReader.PLAIN, Tag.INT, Tag.FLOAT, Tag.BOOL, Tag.NULL)
                .contains(node.getTag());
        return typed ? Scalars.resolve(value) : NODES.stringNode(value);
    }

    private ObjectNode mapping(MappingNode mapping, int depth) throws YamlException {
        ObjectNode object = NODES.objectNode();
        Set<String> written = new HashSet<>();
        for (NodeTuple entry : mapping.getValue()) {
            Node keyNode = entry.getKeyNode();
            JsonNode key = build(keyNode, depth + 1);
            JsonNode value = build(entry.getValueNode(), depth + 1);
            if (!key.isValueNode() || key.isNull()) {
                throw refuse(keyNode, "a key must be text or a number", false);
            }
            if (List.of(YamlReader.PLAIN, Tag.MERGE).contains(keyNode.getTag())
                    && key.asString().equals("<<")) {
                object.setAll(merged(keyNode, value));
                continue;
            }
            if (!written.add(key.asString()) && repeatedKeyLine == 0) {
                repeatedKeyLine = YamlReader.lineOf(keyNode.getStartMark());
            }
            object.set(key.asString(), value);
        }
        return object;
    }

    /** What a merge key stands for. Of several mappings, the earlier wins. */
    private ObjectNode merged(Node key, JsonNode value) throws YamlException {
        ObjectNode merged = NODES.objectNode();
        for (JsonNode part : value.isArray() ? value.values() : List.of(value)) {
            if (!part.isObject()) {
                throw refuse(key, "<< needs a mapping or a list of mappings", false);
            }
            part.properties().forEach(field -> merged.putIfAbsent(field.getKey(), field.getValue()));
        }
        return merged;
    }

    private YamlException refuse(Node node, String problem, boolean decisive) {
        return new YamlException(file, YamlReader.lineOf(node.getStartMark()), problem, decisive);
    }
}
