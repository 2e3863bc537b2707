package io.millrace.notifier.deliver;

import io.millrace.notifier.decide.Delivery;
import io.millrace.notifier.decide.Routing;
import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Alert;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.LocalRef;
import io.millrace.platform.resource.Provider;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes one attempt at a delivery, with its Alert, Provider and Secret as the cluster has them now. */
public final class Courier {
    private static final String WITHDRAWN = "Withdrawn";
    private static final List<String> UNSUPPORTED_KEYS = List.of("proxy");

    private final ResourceCache<Alert> alerts;
    private final ResourceCache<Provider> providers;
    private final Cluster cluster;
    private final GenericWebhook webhook;

    public Courier(
            ResourceCache<Alert> alerts, ResourceCache<Provider> providers, Cluster cluster, GenericWebhook webhook) {
        this.alerts = alerts;
        this.providers = providers;
        this.cluster = cluster;
        this.webhook = webhook;
    }

    Answer send(Delivery delivery, Event event) throws InterruptedException {
        Alert alert = alerts.get(delivery.namespace(), delivery.alert())
                .filter(found -> !found.suspended())
                .orElse(null);
        if (alert == null) {
            return new Answer.Final(WITHDRAWN, "Alert " + delivery.alertName() + " was deleted or suspended");
        }
        String name = "Provider " + delivery.providerName();
        Provider provider =
                providers.get(delivery.namespace(), delivery.provider()).orElse(null);
        if (provider == null) {
            return new Answer.Later(name + " was not found");
        }
        if (provider.suspended()) {
            return new Answer.Final(WITHDRAWN, name + " was suspended");
        }
        Optional<String> problem = Routing.problem(alert)
                .map(why -> "Alert " + delivery.alertName() + ": " + why)
                .or(() -> provider.unsupported().map(why -> name + ": " + why));
        if (problem.isPresent()) {
            return new Answer.Final(Conditions.UNSUPPORTED, problem.get());
        }
        Map<String, String> secret = Map.of();
        LocalRef secretRef = provider.getSpec().secretRef();
        if (secretRef != null) {
            try {
                secret = cluster.secret(delivery.namespace(), secretRef.name())
                        .orElseThrow(() -> new IOException("not found"));
            } catch (IOException e) {
                return new Answer.Later(
                        name + ": failed to read secret '" + secretRef.name() + "': " + Texts.describe(e));
            }
        }
        Optional<String> key =
                UNSUPPORTED_KEYS.stream().filter(secret::containsKey).findFirst();
        if (key.isPresent()) {
            return new Answer.Final(
                    Conditions.UNSUPPORTED,
                    name + ": Millrace does not implement the key " + key.get() + " of its Secret");
        }
        return webhook.post(provider, secret, event, delivery.notice());
    }
}
