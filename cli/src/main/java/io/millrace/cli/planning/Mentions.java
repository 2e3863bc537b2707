package io.millrace.cli.planning;

import com.google.common.base.Suppliers;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What the text of a unit's inputs says of the objects that it may render. A unit whose inputs stay the same is rendered
 * only if it may hold something that the plan needs, so in doubt the answer is yes.
 */
final class Mentions {
    /** For inputs that are not all known. */
    static final Mentions ANYTHING = new Mentions(id -> true, true);

    /** For inputs that are not known, and are not this checkout's files. */
    static final Mentions ELSEWHERE = new Mentions(id -> true, true);

    private static final Pattern AFFIX = Pattern.compile("(?i)name(?:pre|suf)fix\"?\\s*:\\s*[\"']?([\\w.-]*)");
    private static final Pattern RENAMES = Pattern.compile(
            "(?i)replacements|allow(Name|Kind)Change|/metadata/name|(name|namespace|kind)\"?: [^\\n,]{0,200}\\$\\{");
    private static final Pattern FLUX_KIND =
            Pattern.compile("(toolkit|extensions)\\.fluxcd\\.io/v[0-9]|fluxcd\\.controlplane\\.io/v[0-9]");

    private final Predicate<ObjectId> holds;
    private final boolean leadsOn;

    private Mentions(Predicate<ObjectId> holds, boolean leadsOn) {
        this.holds = holds;
        this.leadsOn = leadsOn;
    }

    /** {@code text} is that of a Kustomization's files and of its spec. */
    static Mentions ofBuild(String text) {
        Supplier<Boolean> renames =
                Suppliers.memoize(() -> RENAMES.matcher(text).find());
        Supplier<List<String>> affixes = Suppliers.memoize(
                () -> AFFIX.matcher(text).results().map(found -> found.group(1)).toList());
        // A generator spells its kind in lower case, and adds a hash to the name.
        return new Mentions(
                id -> text.contains(id.kind().substring(Math.min(1, id.kind().length())))
                        && (renames.get()
                                || (text.contains(id.namespace())
                                        && (text.contains(id.name().replaceFirst("-[a-z0-9]{10}$", ""))
                                                || affixes.get().stream().anyMatch(id.name()::contains)))),
                leadsOn(text));
    }

    /** A chart names its objects after the release or itself, or by its values. */
    static Mentions ofRelease(HelmRelease unit, String chart, String values) {
        String all = unit.targetNamespace() + "\n" + values;
        Predicate<String> has = word -> all.contains(word) || chart.contains(word);
        return new Mentions(
                id -> has.test(id.kind())
                        && has.test(id.namespace())
                        && (has.test(id.name())
                                || id.name().contains(unit.releaseName())
                                || Stream.of(id.name().split("[-.]", -1)).allMatch(has)),
                leadsOn(chart) || leadsOn(values));
    }

    private static boolean leadsOn(String text) {
        return text.contains("fluxcd") && FLUX_KIND.matcher(text).find();
    }

    /** Whether it may render units, sources or generators. */
    boolean leadsOn() {
        return leadsOn;
    }

    /** Whether any file of the checkout may matter to a unit that has no render, or to the units in it. */
    boolean mayReadAnyFile() {
        return leadsOn && !equals(ELSEWHERE);
    }

    boolean mayHold(ObjectId id) {
        return holds.test(id);
    }
}
