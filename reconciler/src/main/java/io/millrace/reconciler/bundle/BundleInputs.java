package io.millrace.reconciler.bundle;

import io.millrace.platform.resource.Bundle;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.bundle.decide.Ca;
import io.millrace.reconciler.bundle.decide.DefaultCas;
import io.millrace.reconciler.bundle.decide.Pem;
import io.millrace.reconciler.bundle.decide.Trust;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A Bundle's spec, and the certificates that its sources held. */
record BundleInputs(Bundle.Spec spec, Trust.Offer offer) {
    /** Certificates are public, and so is this digest of them. */
    String fingerprint() {
        return Digests.of(Json.write(spec) + offer.all().map(Ca::id).sorted().toList());
    }

    ObjectNode save() {
        ObjectNode saved = Json.object().put("own", Pem.write(offer.own()));
        offer.defaults()
                .ifPresent(defaults ->
                        saved.put("version", defaults.version()).put("defaults", Pem.write(defaults.certificates())));
        return saved.setAll(Map.of("spec", Json.tree(spec), "origins", Json.tree(offer.origins())));
    }

    static Trust.Offer offerIn(JsonNode saved) {
        return new Trust.Offer(
                Pem.salvage(Json.text(saved, "/own")),
                Optional.of(saved)
                        .filter(found -> found.has("version"))
                        .map(found -> new DefaultCas(
                                Json.text(found, "/version"), Pem.salvage(Json.text(found, "/defaults")))),
                saved.path("origins").valueStream().map(JsonNode::asString).toList());
    }

    /** The Bundle under the saved spec. */
    static Bundle unitOf(Bundle bundle, JsonNode saved) {
        ObjectNode whole = (ObjectNode) Json.tree(bundle);
        return Json.parse(whole.set("spec", saved.path("spec")).toString(), Bundle.class);
    }
}
