package io.millrace.reconciler.bundle.decide;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.LabelMatch;
import io.millrace.platform.text.Durations;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** What trust-manager's webhook or CRD refuses. Millrace has no webhook, so such a Bundle fails instead. */
public final class SpecRules {
    private static final String GRACE = "millrace.io/rotation-grace";
    private static final int MAX_NAME = 63;

    private SpecRules() {}

    /** Throws if the Bundle cannot run, whatever its sources hold. */
    public static void check(Bundle bundle, TrustPolicy policy) throws RunFailure {
        if (bundle.unsupported().isPresent()) {
            throw Reasons.stalled(Conditions.UNSUPPORTED, bundle.unsupported().get());
        }
        require(
                isLabelValue(bundle),
                "metadata.name",
                "it becomes a label, so the limit is " + MAX_NAME + " characters");
        List<Bundle.Input> sources = bundle.getSpec().sources();
        for (int i = 0; i < sources.size(); i++) {
            checkSource(sources.get(i), "spec.sources[" + i + "]");
        }
        require(
                sources.stream().anyMatch(source -> !Boolean.FALSE.equals(source.useDefaultCAs())),
                "spec.sources",
                "must define at least one source");
        require(
                bundle.getSpec().target() == null || !bundle.templates().isEmpty(),
                "spec.target",
                "must define configMap or secret");
        for (Map.Entry<String, Bundle.Template> target : bundle.templates().entrySet()) {
            String path = "spec.target." + Bundle.field(target.getKey());
            List<String> keys = bundle.targetKeys(target.getKey());
            require(
                    Set.copyOf(keys).size() == keys.size(),
                    "spec.target.additionalFormats",
                    "key must be unique across all target output keys");
            require(
                    keys.stream().allMatch(key -> key.matches("[\\w.-]{1,253}")),
                    path,
                    "a key takes letters, digits, dots, hyphens and underscores");
            require(
                    Stream.of(target.getValue().labels(), target.getValue().annotations())
                            .flatMap(map -> map.keySet().stream())
                            .noneMatch(
                                    key -> key.startsWith(Bundle.GROUP + "/") || key.startsWith("trust-manager.io/")),
                    path + ".metadata",
                    "trust.cert-manager.io/* and trust-manager.io/* are not allowed");
        }
        checkSelector(bundle.namespaceSelector(), "NamespaceSelectorError", "spec.target.namespaceSelector");
        if (!policy.targetKinds().containsAll(bundle.templates().keySet())) {
            throw Reasons.stalled(
                    "SecretTargetsDisabled",
                    "Bundle has Secret targets but the feature is disabled; set --secret-targets-enabled");
        }
    }

    /** Whether the Bundle's name can be a label's value. If not, it never had a target. */
    public static boolean isLabelValue(Bundle bundle) {
        return bundle.key().name().length() <= MAX_NAME;
    }

    /** How long a certificate stays after it has left the sources. */
    public static Duration grace(Bundle bundle) throws RunFailure {
        String text = Extensions.value(bundle, GRACE).orElse("0s");
        return Durations.parse(text)
                .orElseThrow(() -> Reasons.stalled(
                        Result.INVALID_ANNOTATION, GRACE + ": '" + text + "' is not a duration such as 24h"));
    }

    private static void checkSource(Bundle.Input source, String path) throws RunFailure {
        require(
                source.objects().size() + (source.inLine() == null ? 0 : 1) + (source.useDefaultCAs() == null ? 0 : 1)
                        == 1,
                path,
                "must define exactly one of configMap, secret, inLine and useDefaultCAs");
        require(!"".equals(source.inLine()), path + ".inLine", "must not be empty");
        for (Map.Entry<String, Bundle.Keys> entry : source.objects().entrySet()) {
            Bundle.Keys keys = entry.getValue();
            String place = path + "." + Bundle.field(entry.getKey());
            require(
                    (keys.name() == null) != (keys.selector() == null),
                    place,
                    "must define exactly one of name and selector");
            require(
                    (keys.key() == null) == Boolean.TRUE.equals(keys.includeAllKeys()),
                    place,
                    "must define exactly one of key and includeAllKeys");
            checkSelector(requireNonNullElse(keys.selector(), LabelMatch.ALL), "InvalidSpec", place + ".selector");
        }
    }

    private static void checkSelector(LabelMatch selector, String reason, String path) throws RunFailure {
        try {
            String unused = selector.query();
        } catch (IllegalArgumentException e) {
            throw Reasons.stalled(reason, path + ": " + e.getMessage());
        }
    }

    private static void require(boolean holds, String path, String complaint) throws RunFailure {
        if (!holds) {
            throw Reasons.stalled("InvalidSpec", path + ": " + complaint);
        }
    }
}
