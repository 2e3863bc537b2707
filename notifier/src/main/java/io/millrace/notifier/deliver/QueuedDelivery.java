package io.millrace.notifier.deliver;

import io.millrace.events.Delivered;
import io.millrace.events.DeliveryAbandoned;
import io.millrace.notifier.decide.Delivery;
import io.millrace.notifier.http.DeliveryResult;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.Event;
import java.time.Instant;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** A delivery in a Provider's queue. Only that queue's worker changes it. */
final class QueuedDelivery {
    final Delivery delivery;
    final Event event;

    /** Whether it is an open incident, which is sent again and again and never ends. */
    final boolean repeating;

    Instant notBefore;
    int attempts;

    /** Its end, until Kafka has that too. Keeping it spares the Provider a repeat while Kafka is down. */
    @Nullable
    Event end;

    QueuedDelivery(Delivery delivery, Event event, boolean repeating, Instant notBefore) {
        this.delivery = delivery;
        this.event = event;
        this.repeating = repeating;
        this.notBefore = notBefore;
    }

    /** When it was first due. */
    Instant since() {
        return delivery.retry() == null ? event.time() : delivery.retry().time();
    }

    /** The event that records this answer as the last. */
    Event endedBy(DeliveryResult answer, String provider, String cluster, Instant now) {
        String cause = delivery.retry() == null ? event.id() : delivery.retry().id();
        String text = Texts.message(answer.text());
        SpecificRecord payload = answer instanceof DeliveryResult.Permanent last
                ? new DeliveryAbandoned(event.id(), delivery.alertName(), provider, attempts, text, last.reason())
                : new Delivered(event.id(), delivery.alertName(), provider, attempts, text);
        return Event.of(
                cause + "." + delivery.alertUid()
                        + (answer instanceof DeliveryResult.Permanent ? ".abandoned" : ".delivered"),
                now,
                cluster,
                event.subject(),
                cause,
                payload);
    }
}
