package io.millrace.reconciler.compare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Keeps out of what one run records both the secrets that it has met, and what its {@link Disclosure} does not show. */
public final class Mask {
    private static final String HIDDEN = "***";

    /** Shorter values, such as {@code 1} or {@code yes}, stand in almost any text by chance. */
    private static final int MIN_LENGTH = 4;

    /** The two ways in which Go prints bytes. */
    private static final Pattern GO_BYTES = Pattern.compile("\\[]u?(byte|int8)\\{[^}]*}|\\[[0-9]+( [0-9]+){3,}+]");

    private static final List<String> NOT_CONTENT =
            List.of("apiVersion", "kind", "metadata", "type", "op", "path", "from", "$patch");

    private final Set<String> values =
            new TreeSet<>(Comparator.comparingInt(String::length).reversed().thenComparing(Comparator.naturalOrder()));

    private final Set<String> names = new HashSet<>();
    private final Map<String, Set<String>> within = new HashMap<>();

    private final Disclosure disclosure;

    public Mask() {
        this(false);
    }

    private Mask(boolean open) {
        this.disclosure = new Disclosure(open);
    }

    /** Hides known secrets alone, for output that goes to whoever holds the files and not into the log. */
    public static Mask ofKnownSecrets() {
        return new Mask(true);
    }

    public Disclosure disclosure() {
        return disclosure;
    }

    public static boolean isSecret(ObjectId id) {
        return id.is("", "Secret");
    }

    /** Learns the values of a Secret, of a generator of one, or of those in a list. Other documents are passed over. Several threads may call this, and only this, at once. */
    public synchronized void addSecretsIn(JsonNode document) {
        if (Json.text(document, "/kind").equals("Secret")) {
            addValues(document.path("stringData"));
            addValues(document.path("data"));
            document.path("data").forEach(value -> addDecoded(Json.text(value, "")));
        }
        if (Json.text(document, "/kind").equals("SecretGenerator")) {
            document.path("literals").forEach(literal -> addAssignments(Json.text(literal, "")));
        }
        document.path("items").forEach(this::addSecretsIn);
    }

    /** Learns a patch of a Secret. It may be malformed, so all counts that is not known to be harmless. */
    public void addPatch(JsonNode patch) {
        if (patch.isArray()) {
            patch.forEach(this::addPatch);
        } else if (!patch.isObject()) {
            addValues(patch);
        } else if (!Json.text(patch, "/path").startsWith("/metadata")) {
            patch.propertyStream()
                    .filter(field -> !NOT_CONTENT.contains(field.getKey()))
                    .forEach(field -> addValues(field.getValue()));
        }
    }

    private void addValues(JsonNode node) {
        add(Json.text(node, ""));
        node.forEach(this::addValues);
    }

    /** Learns text that may hold {@code NAME=value} lines. */
    public void addAssignments(String text) {
        add(text);
        text.lines().forEach(line -> add(line.substring(line.indexOf('=') + 1).replaceAll("^[\"']|[\"']$", "")));
    }

    /** Learns a value in the forms in which a program may repeat it: whole, line by line, quoted and in base64. */
    public void add(String value) {
        if (value.strip().length() < MIN_LENGTH) {
            disclosure.withhold(value);
            return;
        }
        values.add(Base64.getEncoder().encodeToString(value.getBytes(UTF_8)));
        Stream.concat(Stream.of(value), value.lines())
                .map(String::strip)
                .filter(part -> part.length() >= MIN_LENGTH)
                .forEach(part -> {
                    String quoted = Json.write(part);
                    values.add(part);
                    values.add(quoted.substring(1, quoted.length() - 1));
                });
    }

    /** Events name every object, so hiding a value that is part of a name would only point to it. */
    public void spare(ObjectId id) {
        names.add(id.namespace());
        names.add(id.name());
    }

    /** Learns a value that one object is known to hold. In that object's fields it counts however short it is. */
    public void addWithin(ObjectId id, String value) {
        add(value);
        if (!value.isBlank() && !isSecret(id)) {
            String quoted = Json.write(value.strip());
            within.computeIfAbsent(id.kind() + "/" + id.name(), unused -> new HashSet<>())
                    .add(quoted.substring(1, quoted.length() - 1));
        }
    }

    public Mask addAll(Mask other) {
        values.addAll(other.values);
        names.addAll(other.names);
        disclosure.addAll(other.disclosure);
        other.within.forEach((object, held) ->
                within.computeIfAbsent(object, unused -> new HashSet<>()).addAll(held));
        return this;
    }

    /** The secrets that it knows, for {@link #recall}. */
    public JsonNode save() {
        return Json.tree(Map.of("values", values, "names", names, "within", within, "withheld", disclosure.withheld()));
    }

    public void recall(JsonNode saved) {
        saved.path("values").forEach(value -> values.add(value.asString()));
        saved.path("names").forEach(name -> names.add(name.asString()));
        saved.path("withheld").forEach(value -> disclosure.withheld().add(value.asString()));
        saved.path("within")
                .forEachEntry((object, held) ->
                        held.forEach(value -> within.computeIfAbsent(object, unused -> new HashSet<>())
                                .add(value.asString())));
    }

    public boolean knowsSecrets() {
        return !values.isEmpty() || !within.isEmpty();
    }

    /** Whether a part of an object, as JSON, holds a secret. */
    public boolean touches(ObjectId id, String json) {
        return within.getOrDefault(id.kind() + "/" + id.name(), Set.of()).stream()
                        .anyMatch(json::contains)
                || values.stream().anyMatch(value -> isSecretIn(json, value));
    }

    public String hide(String text) {
        return GO_BYTES.matcher(disclosure.hide(
                        hideKnown(text), value -> names.stream().anyMatch(name -> name.contains(value))))
                .replaceAll(HIDDEN);
    }

    /** For a field that is safe, unless it repeats a secret. */
    String hideKnown(String text) {
        String hidden = text;
        for (String value : values) {
            hidden = isSecretIn(hidden, value) ? hidden.replace(value, HIDDEN) : hidden;
        }
        return hidden;
    }

    private boolean isSecretIn(String text, String value) {
        return text.contains(value) && names.stream().noneMatch(name -> name.contains(value));
    }

    private void addDecoded(String base64) {
        try {
            add(new String(Base64.getMimeDecoder().decode(base64), UTF_8));
        } catch (IllegalArgumentException e) {
            // It is not base64, and is already known as it was written.
        }
    }
}
