package io.millrace.notifier.deliver;

import io.millrace.notifier.decide.Delivery;
import io.millrace.schemas.SubjectKey;

/** Where the outbox puts what is to be sent. No call blocks. */
public interface DeliveryQueue {
    void add(Delivery delivery);

    /** Drops a delivery that has ended. */
    void remove(SubjectKey subject, String key);

    /** Repeats an open incident to a pager until it is stopped. {@code restored} says that it comes from the changelog. */
    void startRepeating(Delivery delivery, boolean restored);

    void stopRepeating(Delivery delivery);
}
