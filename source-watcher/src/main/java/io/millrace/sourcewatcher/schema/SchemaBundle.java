package io.millrace.sourcewatcher.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import okhttp3.HttpUrl;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One JSON Schema with all that it refers to by URL inside it, each document under its own {@code $id}. */
final class SchemaBundle {
    /** Helm reads no file of over 5 MiB in a chart. */
    static final int MAX_BYTES = 4 << 20;

    private static final int MAX_DOCUMENTS = 200;

    /** Keywords whose members are schemas under names of the author's choice. */
    private static final Set<String> MAPS =
            Set.of("properties", "patternProperties", "definitions", "$defs", "dependencies", "dependentSchemas");

    /** Keywords that hold values, and no schema. */
    private static final Set<String> DATA = Set.of("const", "enum", "default", "examples", "dependentRequired");

    private static final Pattern ASSERTION = Pattern.compile(
            "\\$(id|ref|schema|anchor|(dynamic|recursive)(Anchor|Ref))|id|type|enum|const|format|pattern|required|multipleOf|uniqueItems|dependentRequired|(exclusiveM|m)(in|ax)(imum|Length|Items|Properties|Contains)|(all|any|one)Of|not|if|then|else|contains|propertyNames|items|prefixItems|(additional|unevaluated)(Items|Properties)");

    /** Gets the document at an address. */
    interface Documents {
        JsonNode at(HttpUrl url) throws IOException;
    }

    private final Set<HttpUrl> present = new HashSet<>();
    private final Deque<HttpUrl> wanted = new ArrayDeque<>();

    private SchemaBundle() {}

    /** Empty if the schema refers to no URL. */
    static Optional<String> of(ObjectNode root, Documents documents) throws IOException {
        SchemaBundle bundle = new SchemaBundle();
        String dialect = Json.text(root, "/$schema");
        bundle.visit(root, null, false);
        int count = 0;
        long bytes = root.toString().length();
        for (HttpUrl url = bundle.wanted.poll(); url != null; url = bundle.wanted.poll()) {
            if (bundle.present.add(url)) {
                ObjectNode document = bundle.embeddable(documents.at(url), url, dialect);
                bytes += document.toString().getBytes(UTF_8).length;
                if (++count > MAX_DOCUMENTS || bytes > MAX_BYTES) {
                    throw new IOException("it refers to more than the limit of " + MAX_DOCUMENTS + " documents or "
                            + (MAX_BYTES >> 20) + " MiB");
                }
                root.withObjectProperty("definitions").set("millrace.io-" + count, document);
            }
        }
        return count == 0 ? Optional.empty() : Optional.of(root.toString());
    }

    private ObjectNode embeddable(JsonNode fetched, HttpUrl url, String dialect) throws IOException {
        if (!(fetched instanceof ObjectNode document)) {
            throw new IOException(url + " is not a JSON Schema");
        }
        // Its references count from the address that it gives itself, which may not be the one that it was fetched
        // from.
        HttpUrl declared = addressOf(document, url);
        document.remove(List.of("$id", "id"));
        Set<HttpUrl> before = Set.copyOf(wanted);
        visit(document, declared, true);
        if (declared != null && !declared.equals(url)) {
            redirect(document, declared, url);
            wanted.removeIf(other -> other.equals(declared) && !before.contains(other));
        }
        // Older drafts overlook all that stands beside a reference, its id included.
        JsonNode reference = document.remove("$ref");
        if (reference != null) {
            document.withArrayProperty("allOf").addObject().set("$ref", reference);
        }
        return document.put(
                document.path("$schema").asString(dialect).contains("draft-04") ? "id" : "$id", url.toString());
    }

    private static void redirect(JsonNode node, HttpUrl from, HttpUrl to) {
        String reference = Json.text(node, "/$ref");
        if (node instanceof ObjectNode schema && (reference + "#").startsWith(from + "#")) {
            schema.put("$ref", to + reference.substring(from.toString().length()));
        }
        node.forEach(child -> redirect(child, from, to));
    }

    /**
     * Makes each reference absolute, and notes it. A {@code foreign} document keeps only what validates: the chart is stored
     * where its tenant can read it, and the address may be one that only this service can reach.
     */
    private void visit(JsonNode node, @Nullable HttpUrl outer, boolean foreign) {
        if (!(node instanceof ObjectNode schema)) {
            node.forEach(child -> visit(child, outer, foreign));
            return;
        }
        HttpUrl base = addressOf(schema, outer);
        if (base != null && !base.equals(outer)) {
            present.add(base);
        }
        String reference = schema.path("$ref").isString() ? Json.text(schema, "/$ref") : "#";
        String[] parts = reference.split("#", 2);
        HttpUrl target = parts[0].isEmpty() ? null : resolve(base, parts[0]);
        if (target != null && !target.host().equals("json-schema.org")) {
            schema.put("$ref", target + (parts.length > 1 ? "#" + parts[1] : ""));
            wanted.add(target);
        }
        for (Map.Entry<String, JsonNode> member : List.copyOf(schema.properties())) {
            String name = member.getKey();
            if (foreign
                    && !ASSERTION.matcher(name).matches()
                    && (!member.getValue().isObject() || DATA.contains(name))) {
                schema.remove(name);
            } else if (MAPS.contains(name)) {
                member.getValue().forEach(child -> visit(child, base, foreign));
            } else if (!DATA.contains(name)) {
                visit(member.getValue(), base, foreign);
            }
        }
    }

    private static @Nullable HttpUrl addressOf(ObjectNode schema, @Nullable HttpUrl outer) {
        String id = Json.text(schema, schema.has("$id") ? "/$id" : "/id").replaceFirst("(?s)#.*", "");
        HttpUrl own = id.isEmpty() ? null : resolve(outer, id);
        return own == null ? outer : own;
    }

    private static @Nullable HttpUrl resolve(@Nullable HttpUrl base, String link) {
        return base == null ? HttpUrl.parse(link) : base.resolve(link);
    }
}
