package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.PublicTexts;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Provenance;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a chart gives from its public inputs alone. A template can encode, cut, look up or make up a secret, so only a
 * value that such a render gives too is public.
 */
final class PublicChart {
    private static final Pattern IMPURE =
            Pattern.compile("\\b(lookup|rand[A-Z]\\w*|gen[A-Z]\\w*|uuidv4|htpasswd|bcrypt|encryptAES|shuffle)\\b");
    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}]+");
    private static final Pattern LITERAL =
            Pattern.compile("(?m)^ *(?:- +)?(?:[\\w./-]+: +)?[\"']?([^{}\\n]*?)[\"']? *$");
    private static final Pattern FORBIDDEN =
            Pattern.compile("User \"[^\"]*\" cannot \\w+ resource \"[^\"]*\" in API group \"[^\"]*\"");
    private static final Pattern ABOUT_TEMPLATES =
            Pattern.compile("(?s)templates/|template:|values don't meet(?!.*\\nfailing loading)");

    /** The words of Helm's and Go's own complaints about a chart. */
    private static final Set<String> HELM_WORDS = Set.of("""
            a additional address allowed an anchor and any are argument array at be bool boolean calling can cannot
            character chart cluster colon context converting could data defined dereference did document don end
            error escape evaluate evaluating executing execution expected failed field find float64 following for
            forbidden found function got hexdecimal in include indentation index int int64 integer interface invalid
            is json key line map mapping match maximum meet minimum missing must namespace nil no not null number
            object of on one or parse pattern pointer properties property range referenced required s scanning schema
            scope specifications start stream string t template templates that the this to token tpl type unexpected
            unknown unmarshal validation value values want while with wrong yaml
            """.strip().split("\\s+", -1));

    private final HelmRelease unit;
    private final Values values;
    private final JsonNode scrubbed;
    private final Map<String, String> files;
    private final boolean allPublic;
    private final PublicTexts texts = new PublicTexts();
    private @Nullable Set<String> words;

    PublicChart(HelmRelease unit, Chart chart, Values values) throws RunFailure, IOException {
        this.unit = unit;
        this.values = values;
        this.scrubbed = values.scrubbed(Provenance::standIn);
        this.files = chart.texts();
        this.allPublic = scrubbed.equals(values.tree())
                && values.publicSpec().equals(Json.tree(unit.getSpec()))
                && !HelmAction.on(unit.getSpec().upgrade().preserveValues())
                && Stream.concat(files.values().stream(), Stream.of(scrubbed.toString()))
                        .noneMatch(text -> IMPURE.matcher(text).find());
        files.forEach((name, text) -> {
            if (name.endsWith("values.yaml")) {
                texts.addWritten(Json.tree(text), Set.of());
            } else {
                LITERAL.matcher(text).results().forEach(line -> texts.add(line.group(1)));
            }
        });
        texts.addLeaves(scrubbed);
        texts.addWritten(values.publicSpec().path("postRenderers"), Set.of());
        texts.addLeaves(values.publicSpec().path("commonMetadata"));
        Stream.of(unit.releaseName(), unit.targetNamespace(), chart.name(), chart.version())
                .forEach(texts::add);
    }

    /** Renders the packed chart with stand-ins, or failing that with its own defaults, and with no cluster to look into. */
    void render(HelmClient helm, Storage storage, boolean upgrade)
            throws RunFailure, IOException, InterruptedException {
        for (JsonNode attempt : allPublic
                ? List.<JsonNode>of()
                : List.of(scrubbed, values.scrubbed(value -> MissingNode.getInstance()))) {
            Optional<List<ObjectNode>> objects = helm.template(storage, unit.targetNamespace(), attempt, upgrade);
            if (objects.isPresent()) {
                objects.get().forEach(texts::addLeaves);
                words = null;
                return;
            }
        }
    }

    /** Withholds the private values of some objects, and returns their marks. {@code own} says that this chart and these values made them. */
    Set<String> judge(List<ObjectNode> objects, boolean own, Mask mask) {
        boolean known = own && allPublic;
        return mask.disclosure()
                .judge(
                        objects,
                        (id, leaf) -> (known
                                        || texts.contains(leaf.text())
                                        || leaf.key().equals(Manifests.TEMPLATE))
                                && !mask.touches(id, leaf.value().toString()),
                        key -> known
                                || !own
                                || texts.contains(key)
                                || key.matches(
                                        "(.*\\.)?(helm\\.sh|fluxcd\\.io|kubernetes\\.io)/[\\w-]+|metadata|labels|annotations|data")
                                || WORD.matcher(key).results().allMatch(word -> words().contains(word.group())));
    }

    /** A template can put any value into its error, so only the words that stand in the chart are kept. */
    String explain(String error) {
        if (allPublic || !ABOUT_TEMPLATES.matcher(error).find()) {
            return error;
        }
        Set<String> denial = FORBIDDEN
                .matcher(error)
                .results()
                .flatMap(found -> WORD.matcher(found.group()).results())
                .map(word -> word.group())
                .collect(Collectors.toSet());
        return WORD.matcher(error).replaceAll(word -> {
            boolean position = word.group().matches("[0-9]{1,4}")
                    && error.substring(Math.max(0, word.start() - 12), word.start())
                            .matches("(?s).*(\\.(yaml|yml|tpl|txt):([0-9]+:)?|line )");
            return position
                            || denial.contains(word.group())
                            || words().contains(word.group())
                            || HELM_WORDS.contains(word.group().toLowerCase(Locale.ROOT))
                    ? word.group()
                    : "***";
        });
    }

    private Set<String> words() {
        Set<String> known = words;
        if (known == null) {
            known = Stream.of(files.keySet().stream(), files.values().stream(), texts.stream())
                    .flatMap(each -> each)
                    .flatMap(text -> WORD.matcher(text).results())
                    .map(word -> word.group())
                    .collect(Collectors.toSet());
            words = known;
        }
        return known;
    }
}
