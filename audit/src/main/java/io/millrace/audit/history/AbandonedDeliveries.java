package io.millrace.audit.history;

import io.millrace.audit.EventFilter;
import io.millrace.events.Delivered;
import io.millrace.events.DeliveryAbandoned;
import io.millrace.events.DeliveryRetried;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The deliveries that were given up, and have not been made or asked for since. */
public final class AbandonedDeliveries implements Consumer<Event> {
    /** {@code id} is that of the DeliveryAbandoned. */
    public record Row(
            Instant time,
            String subject,
            String alert,
            String provider,
            String reason,
            String lastAnswer,
            int attempts,
            String eventId,
            String id) {}

    private final EventFilter filter;
    private final Map<String, Row> rows = new LinkedHashMap<>();

    public AbandonedDeliveries(EventFilter filter) {
        this.filter = filter;
    }

    @Override
    public void accept(Event event) {
        if (event.payload() instanceof DeliveryAbandoned end) {
            rows.put(
                    end.getEventId() + " " + end.getAlert(),
                    new Row(
                            event.time(),
                            event.key().toString(),
                            end.getAlert(),
                            end.getProvider(),
                            end.getReason(),
                            end.getLastAnswer(),
                            end.getAttempts(),
                            end.getEventId(),
                            event.id()));
        } else if (event.payload() instanceof Delivered end) {
            rows.remove(end.getEventId() + " " + end.getAlert());
        } else if (event.payload() instanceof DeliveryRetried retry) {
            rows.remove(retry.getEventId() + " " + retry.getAlert());
        }
    }

    public List<Row> answer() {
        return rows.values().stream()
                .filter(row -> filter.covers(row.time()) && filter.covers(SubjectKey.parse(row.subject())))
                .toList();
    }
}
