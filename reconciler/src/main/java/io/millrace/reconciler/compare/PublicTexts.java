package io.millrace.reconciler.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Texts that stand unencrypted in a source. */
public final class PublicTexts {
    private static final int MAX_DEPTH = 3;

    private final Set<String> texts = new HashSet<>();

    /** Past it, a text counts only as a whole, so that fewer values are shown. */
    private final ParseLimit limit = new ParseLimit();

    public boolean contains(String text) {
        return texts.contains(text);
    }

    public Stream<String> stream() {
        return texts.stream();
    }

    public void add(String text) {
        texts.add(text);
    }

    /** Adds the keys and the scalars. */
    public void addLeaves(JsonNode node) {
        texts.addAll(node.propertyNames());
        texts.add(Json.text(node, ""));
        node.forEach(this::addLeaves);
    }

    /** Adds a file or a patch, and the values that it holds as YAML or as {@code NAME=value}, but for those in {@code except}. */
    public void addWritten(JsonNode node, Set<String> except) {
        addWritten(node, except, 0);
    }

    private void addWritten(JsonNode node, Set<String> except, int depth) {
        node.forEach(child -> addWritten(child, except, depth));
        String text = Json.text(node, "");
        if (except.contains(text) || !texts.add(text)) {
            return;
        }
        text.lines()
                .filter(line -> line.contains("="))
                .forEach(line -> texts.add(line.substring(line.indexOf('=') + 1).replaceAll("^[\"']|[\"']$", "")));
        try {
            for (YamlDocument document : depth < MAX_DEPTH && text.contains(":")
                    ? YamlReader.read(text.getBytes(UTF_8), "", limit)
                    : List.<YamlDocument>of()) {
                addWritten(document.content(), except, depth + 1);
            }
        } catch (YamlException e) {
            // It is no YAML, and counts only as a whole.
        }
    }
}
