package io.millrace.reconciler.bundle;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.LabelMatch;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.bundle.decide.Ca;
import io.millrace.reconciler.bundle.decide.DefaultCas;
import io.millrace.reconciler.bundle.decide.Pem;
import io.millrace.reconciler.bundle.decide.Reasons;
import io.millrace.reconciler.bundle.decide.TargetData;
import io.millrace.reconciler.bundle.decide.Trust;
import io.millrace.reconciler.bundle.decide.TrustPolicy;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.plan.RunFailure;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Reads the certificates in a Bundle's sources. */
final class SourceReader {
    private final ObjectApi api;
    private final TrustPolicy policy;
    private final Bundle bundle;
    private final String namespace;
    private final boolean writesThere;
    private final ReadSet reads;
    private final List<Ca> found = new ArrayList<>();
    private final List<String> origins = new ArrayList<>();

    /** {@code writesThere} says whether the trust namespace gets a target. */
    SourceReader(ObjectApi api, TrustPolicy policy, Bundle bundle, boolean writesThere, ReadSet reads) {
        this.reads = reads;
        this.api = api;
        this.policy = policy;
        this.bundle = bundle;
        this.namespace = policy.namespace();
        this.writesThere = writesThere;
    }

    Trust.Offer read() throws RunFailure, ApiException, InterruptedException {
        Optional<DefaultCas> defaults = Optional.empty();
        List<Bundle.Input> sources = bundle.getSpec().sources();
        for (int i = 0; i < sources.size(); i++) {
            Bundle.Input source = sources.get(i);
            if (source.inLine() != null) {
                origins.add("spec.sources[" + i + "].inLine");
                add(source.inLine(), true, "spec.sources[" + i + "].inLine");
            }
            if (Boolean.TRUE.equals(source.useDefaultCAs())) {
                origins.add("the default CAs");
                defaults = Optional.of(policy.defaults()
                        .orElseThrow(() ->
                                Reasons.notFound("useDefaultCAs needs the reconciler's --default-package-location")));
            }
            for (Map.Entry<String, Bundle.Keys> entry : source.objects().entrySet()) {
                for (JsonNode object : fetch(entry.getKey(), entry.getValue())) {
                    reads.addReference(
                            ObjectId.of("v1", entry.getKey(), namespace, Json.text(object, "/metadata/name")),
                            Optional.of(object));
                    add(entry.getKey(), object, entry.getValue());
                }
            }
        }
        return new Trust.Offer(found, defaults, origins);
    }

    private List<JsonNode> fetch(String kind, Bundle.Keys keys) throws RunFailure, ApiException, InterruptedException {
        String selector = requireNonNullElse(keys.selector(), LabelMatch.ALL).query();
        String name = keys.name();
        String origin = name == null
                ? kind + "s in " + namespace + " that match '" + selector + "'"
                : kind + " " + namespace + "/" + name;
        origins.add(origin);
        try {
            return name == null
                    ? api.listAll(ObjectId.of("v1", kind, namespace, ""), selector)
                    : List.of(api.get(ObjectId.of("v1", kind, namespace, name))
                            .orElseThrow(() -> Reasons.notFound("failed to get " + origin + ": not found")));
        } catch (ApiException e) {
            throw Reasons.broken("failed to get " + origin + ": " + TargetApi.refusal(e));
        }
    }

    private void add(String kind, JsonNode object, Bundle.Keys keys) throws RunFailure {
        String name = Json.text(object, "/metadata/name");
        String origin = kind + " " + namespace + "/" + name;
        String named = keys.key();
        if (named == null && Json.text(object, "/type").equals("kubernetes.io/tls")) {
            throw Reasons.broken("includeAllKeys is not supported for TLS Secrets such as " + namespace + "/" + name);
        }
        boolean ours = TargetData.belongsTo(bundle, object);
        List<String> written =
                name.equals(bundle.key().name()) && (writesThere || ours) ? bundle.targetKeys(kind) : List.of();
        Set<String> output = ours ? TargetData.output(kind, object, written) : Set.of();
        for (String key : named == null ? TargetData.keys(object) : Set.of(named)) {
            // To read its own target would keep a CA for ever, and to write over a source would lose it.
            if (written.contains(key) && (!output.contains(key) || (named != null && keys.name() != null))) {
                throw Reasons.broken(origin + " at key \"" + key + "\": cannot define the same source as target");
            } else if (written.contains(key) || (named == null && output.contains(key))) {
                continue;
            }
            if (!TargetData.keys(object).contains(key)) {
                throw Reasons.notFound("no data found in " + origin + " at key \"" + key + "\"");
            }
            add(TargetData.text(kind, object, key), named != null, origin + " at key \"" + key + "\"");
        }
    }

    private void add(String text, boolean named, String origin) throws RunFailure {
        try {
            found.addAll(named ? Pem.parseNamed(text) : Pem.parse(text));
        } catch (Pem.Invalid e) {
            throw Reasons.broken("invalid PEM data in " + origin + ": " + e.getMessage());
        }
    }
}
