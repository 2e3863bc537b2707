package io.millrace.notifier.deliver;

import io.millrace.notifier.decide.Delivery;
import io.millrace.notifier.decide.ProviderType;
import io.millrace.notifier.http.DeliveryResult;
import io.millrace.schemas.Event;
import java.util.Optional;

/** Makes attempts at deliveries. */
public interface Sender {
    DeliveryResult send(Delivery delivery, Event event) throws InterruptedException;

    /** The Provider that the delivery's Alert names now, as {@code namespace/name}. */
    String providerOf(Delivery delivery);

    /** That Provider's type; empty while it is missing or not implemented. */
    Optional<ProviderType> typeOf(Delivery delivery);
}
