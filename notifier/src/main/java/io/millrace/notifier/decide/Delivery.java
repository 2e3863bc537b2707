package io.millrace.notifier.decide;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.Alert;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;

/**
 * One notice on its way for one Alert. It is a stored format: fields may be added, and none may change its meaning.
 * It holds no address, since that may be secret.
 *
 * @param position its place in the order of its partition's outbox
 * @param key what the outbox knows it by
 * @param storedEvent the event that is announced, as a stored event
 */
public record Delivery(
        long position,
        String key,
        String storedEvent,
        Notice notice,
        String namespace,
        String alert,
        String alertUid,
        String provider) {

    public static Delivery of(long position, Event event, Notice notice, Alert alert) {
        ObjectMeta metadata = alert.getMetadata();
        return new Delivery(
                position,
                key(event.key(), event.id(), metadata.getNamespace() + "/" + metadata.getName()),
                StoredEvent.write(event),
                notice,
                metadata.getNamespace(),
                metadata.getName(),
                metadata.getUid(),
                alert.getSpec().providerRef().name());
    }

    /** {@code alert} is {@code namespace/name}. */
    public static String key(SubjectKey subject, String eventId, String alert) {
        return subject + "|" + eventId + "|" + alert;
    }

    public String alertName() {
        return namespace + "/" + alert;
    }

    public String providerName() {
        return namespace + "/" + provider;
    }
}
