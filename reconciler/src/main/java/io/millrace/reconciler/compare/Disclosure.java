package io.millrace.reconciler.compare;

import io.millrace.platform.fields.Leaf;
import io.millrace.platform.fields.PrivateFields;
import io.millrace.platform.fields.SafeFields;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Which values one run may show. The answer is no, unless the field is safe or the value is known to be public. */
public final class Disclosure {
    /** Takes the place of a value that is not public, in a render that is to show what is. */
    public static final String STAND_IN = "withheld";

    /** Marks a leaf to which a key leads that is not public. */
    private static final String KEY = "#key";

    private static final String HIDDEN = "***";
    private static final int MIN_LENGTH = 4;
    private static final int MAX_FORMS = 6;
    private static final Pattern QUOTED = Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"|(?<!\\w)'([^']*+)'");

    /** A render, as JSON, and its private fields. It is read only when a change is recorded. */
    private record Form(List<String> objects, Set<String> marks) {}

    private final boolean open;
    private final List<Form> forms = new ArrayList<>();
    private final Set<String> withheld =
            new TreeSet<>(Comparator.comparingInt(String::length).reversed().thenComparing(Comparator.naturalOrder()));
    private @Nullable Set<String> shown;

    /** One that is {@code open} withholds nothing, for a person who holds the files and the rights. */
    Disclosure(boolean open) {
        this.open = open;
    }

    public boolean isOpen() {
        return open;
    }

    /** Sorts the leaves of a render, withholds the private ones, and returns their marks. */
    public Set<String> judge(
            List<? extends JsonNode> objects, BiPredicate<ObjectId, Leaf> isPublic, Predicate<String> isPublicKey) {
        Set<String> marks = new HashSet<>();
        for (JsonNode object : objects) {
            ObjectId id = ObjectId.of(object);
            for (Leaf leaf : Leaf.in(object)) {
                boolean keyed = !leaf.keys().stream().allMatch(isPublicKey);
                if (keyed) {
                    marks.add(PrivateFields.mark(id, leaf.path() + KEY));
                }
                boolean inherited = id.isUnit() || id.is("", "ConfigMap");
                if (keyed
                        || (!isSecretData(id, leaf)
                                && !leaf.text().isEmpty()
                                && !leaf.value().isBoolean()
                                && (inherited || !SafeFields.cannotBeSecret(id, leaf))
                                && !isPublic.test(id, leaf))) {
                    marks.add(PrivateFields.mark(id, leaf.path()));
                }
            }
        }
        withhold(objects, marks);
        return marks;
    }

    /** Withholds the private values of a render, and shows the others. */
    public void learn(List<? extends JsonNode> objects, Set<String> marks) {
        withhold(objects, marks);
        show(objects.stream().map(JsonNode::toString).toList(), marks);
    }

    /** Shows the values of a render that its marks do not cover. */
    public void show(List<String> objects, Set<String> marks) {
        forms.add(new Form(objects, marks));
        // The oldest is the likeliest to be live.
        if (forms.size() > MAX_FORMS) {
            forms.remove(1);
        }
        shown = null;
    }

    /** Keeps a value out of messages and paths. */
    public void withhold(String value) {
        if (!open) {
            Stream.concat(Stream.of(value), value.lines())
                    .map(String::strip)
                    .filter(part -> !part.isEmpty())
                    .forEach(part -> {
                        String quoted = Json.write(part);
                        withheld.add(part);
                        withheld.add(quoted.substring(1, quoted.length() - 1));
                    });
        }
    }

    /** An error may quote a live object, and so whatever was typed into it. */
    public void withholdUnknown(JsonNode live) {
        ObjectId id = ObjectId.of(live);
        Leaf.in(live).stream()
                .filter(leaf -> !leaf.owners().all().isEmpty() && !shows(id, leaf))
                .forEach(leaf -> withhold(leaf.text()));
    }

    boolean shows(ObjectId id, Leaf leaf) {
        return open
                || ((SafeFields.cannotBeSecret(id, leaf)
                                || shown().contains(leaf.text())
                                || (SafeFields.isName(id, leaf) && !withheld.contains(leaf.text())))
                        && leaf.keys().stream().noneMatch(this::isWithheld));
    }

    /** Whether a digest of the object could be used to guess a value. */
    boolean withholdsPartOf(JsonNode object) {
        ObjectId id = ObjectId.of(object);
        return !withheld.isEmpty()
                && Leaf.in(object).stream()
                        .anyMatch(
                                leaf -> (withheld.contains(leaf.text().strip()) && !SafeFields.cannotBeSecret(id, leaf))
                                        || leaf.keys().stream().anyMatch(withheld::contains));
    }

    Set<String> withheld() {
        return withheld;
    }

    void addAll(Disclosure other) {
        withheld.addAll(other.withheld);
        other.forms.forEach(form -> show(form.objects(), form.marks()));
    }

    /** Hides withheld values wherever they stand, and in quotes their parts and the short ones too. */
    String hide(String text, Predicate<String> isName) {
        String hidden = text;
        for (String value : withheld) {
            if (value.length() >= MIN_LENGTH
                    && hidden.contains(value)
                    && !isName.test(value)
                    && !shown().contains(value)) {
                hidden = value.length() >= 2 * MIN_LENGTH
                        ? hidden.replace(value, HIDDEN)
                        : hidden.replaceAll(
                                "(?<![\\p{L}\\p{N}])" + Pattern.quote(value) + "(?![\\p{L}\\p{N}])", HIDDEN);
            }
        }
        return QUOTED.matcher(hidden).replaceAll(found -> {
            String part = found.group().substring(1, found.group().length() - 1);
            boolean quotes = (withheld.contains(part)
                            || (part.length() >= MIN_LENGTH
                                    && withheld.stream().anyMatch(value -> value.contains(part))))
                    && !isName.test(part)
                    && !shown().contains(part);
            return Matcher.quoteReplacement(quotes ? found.group().replace(part, HIDDEN) : found.group());
        });
    }

    /** Never shown, and known to the mask. */
    private static boolean isSecretData(ObjectId id, Leaf leaf) {
        return Mask.isSecret(id) && !leaf.keys().get(0).equals("metadata");
    }

    private boolean isWithheld(String text) {
        return withheld.contains(text) && !shown().contains(text);
    }

    private void withhold(List<? extends JsonNode> objects, Set<String> marks) {
        for (JsonNode object : marks.isEmpty() ? List.<JsonNode>of() : objects) {
            ObjectId id = ObjectId.of(object);
            for (Leaf leaf : Leaf.in(object)) {
                if (PrivateFields.holds(marks, id, leaf.path())
                        && !SafeFields.cannotBeSecret(id, leaf)
                        && !(marks.contains(PrivateFields.ALL) && SafeFields.isName(id, leaf))) {
                    withhold(leaf.text());
                }
                if (marks.contains(PrivateFields.mark(id, leaf.path() + KEY))) {
                    leaf.keys().stream().skip(1).forEach(this::withhold);
                }
            }
        }
    }

    private Set<String> shown() {
        Set<String> texts = shown;
        if (texts == null) {
            texts = new HashSet<>();
            for (Form form : forms) {
                for (String json : form.objects()) {
                    collect(Json.parse(json), form.marks(), texts);
                }
            }
            shown = texts;
        }
        return texts;
    }

    private static void collect(JsonNode object, Set<String> marks, Set<String> texts) {
        ObjectId id = ObjectId.of(object);
        for (Leaf leaf : Leaf.in(object)) {
            if (!marks.contains(PrivateFields.mark(id, leaf.path() + KEY))) {
                texts.addAll(leaf.keys());
            }
            if (!isSecretData(id, leaf) && !PrivateFields.holds(marks, id, leaf.path())) {
                texts.add(leaf.text());
            }
        }
    }
}
