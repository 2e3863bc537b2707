package io.millrace.platform.fields;

import static java.util.stream.Collectors.joining;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Json;
import io.millrace.schemas.SubjectKey;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** A controller may quote its object in a message, and a message is as public as the log. */
public final class QuotedValues {
    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}]{4,}");

    /** A part of a URL or of a sentence, which may be made of words too short to be hidden alone. */
    private static final Pattern TOKEN = Pattern.compile("[^\\s/?&=@:\"]{4,}");

    /** A URL up to its host, and then the rest without the punctuation of the sentence. HOST is a help text's placeholder. */
    private static final Pattern PATH = Pattern.compile("(://(?!HOST/)[^/?\\s\"]+)[/?][^\\s\"]*[^\\s\"':,.)]");

    private final Unit unit;
    private final Set<String> marks;

    public QuotedValues(Unit unit) {
        this.unit = unit;
        PrivateFields known = PrivateFields.of(unit);
        boolean readsSecrets = unit.references().stream()
                .anyMatch(reference -> reference.kind().equals("Secret"));
        this.marks = known.forms().isEmpty() && !readsSecrets ? Set.of() : known.marks();
    }

    /** The messages of workloads quote nothing, and a unit masks its own. */
    public Health hide(Health health, JsonNode live) {
        ObjectId id = ObjectId.of(live);
        if (health.status() == Health.Status.CURRENT
                || id.isUnit()
                || List.of("apps", "batch").contains(id.group())) {
            return health;
        }
        boolean ours = OwnerLabels.areOn(live, unit.ownerLabels());
        return new Health(
                health.status(),
                hide(
                        health.message(),
                        live,
                        leaf -> !ours
                                || PrivateFields.holds(marks, id, leaf.path())
                                || !(leaf.owners().all().isEmpty()
                                        || leaf.owners().all().contains(unit.fieldManager()))));
    }

    /** Hides what the unit that renders a resource has put into it from private inputs, and the path of a URL that was typed by hand. */
    public static String hideInherited(String message, HasMetadata resource, ObjectReader home)
            throws InterruptedException {
        String hidden = message;
        JsonNode object = Json.tree(resource);
        for (SubjectKey owner : Owners.in(resource.getMetadata().getLabels())) {
            Set<String> marks = Owners.read(owner, home)
                    .map(PrivateFields::of)
                    .filter(known -> !known.forms().isEmpty() && !(resource instanceof HelmChart))
                    .map(PrivateFields::marks)
                    .orElse(Set.of());
            hidden = hide(hidden, object, leaf -> PrivateFields.holds(marks, ObjectId.of(object), leaf.path()));
        }
        return isTypedByHand(object) ? hidePath(hidden, Json.text(object, "/spec/url")) : hidden;
    }

    private static boolean isTypedByHand(JsonNode object) {
        return object.at("/metadata/managedFields")
                .valueStream()
                .filter(entry -> entry.path("fieldsV1").has("f:spec"))
                .anyMatch(entry -> !Json.text(entry, "/manager").matches("(kustomize|helm)-controller"));
    }

    /** Some hosts take a token in a URL's path or query. The host stays, since a failure is mostly about it. */
    static String hidePath(String message, String url) {
        String path = url.replaceFirst("^\\w+://[^/?]*/?", "");
        String hidden = path.isEmpty() ? message : PATH.matcher(message).replaceAll("$1/***");
        // A server may quote the path alone.
        for (String part :
                TOKEN.matcher(path).results().map(found -> found.group()).toList()) {
            hidden = hidden.replaceAll("(?<=[/?&=:@])(?<!//)" + Pattern.quote(part) + "(?![\\w-])", "***");
        }
        return hidden;
    }

    /** Hides each word of a message that is also in a private value of the object, unless it is part of its name. */
    static String hide(String message, JsonNode object, Predicate<Leaf> isPrivate) {
        ObjectId id = ObjectId.of(object);
        String values = Leaf.in(object).stream()
                .filter(leaf -> isPrivate.test(leaf) && !SafeFields.cannotBeSecret(id, leaf))
                .map(Leaf::text)
                .collect(joining(" "));
        String hidden = message;
        for (String token : TOKEN.matcher(values)
                .results()
                .map(found -> found.group())
                .filter(found ->
                        !WORD.matcher(found).matches() && !id.toString().contains(found))
                .toList()) {
            hidden = hidden.replace(token, "***");
        }
        return WORD.matcher(hidden)
                .replaceAll(word ->
                        values.contains(word.group()) && !id.toString().contains(word.group()) ? "***" : word.group());
    }
}
