package io.millrace.reconciler.bundle.decide;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.text.Json;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.core.JacksonException;

/**
 * The certificates that the log was last told a Bundle holds, kept in its status. It is a stored format: fields may be
 * added, and none may change its meaning. Times are seconds since 1970.
 *
 * @param certificates by id, when each left the sources; 0 for one that is in them
 * @param warnedUpTo those that expire by this time have had their warning
 * @param checkedAt those that had expired by this time have been told of as expired
 */
public record TrustLedger(Map<String, Long> certificates, long warnedUpTo, long checkedAt) {
    public static final String CONDITION = "millrace.io/Certificates";
    /** As many as fit into the 32 KiB that trust-manager's CRD allows a condition's message. */
    public static final int MAX_CERTIFICATES = 700;

    public static final TrustLedger NONE = new TrustLedger(Map.of(), 0, 0);

    public TrustLedger {
        certificates = new TreeMap<>(requireNonNull(certificates));
    }

    public static TrustLedger of(Bundle bundle) {
        try {
            return bundle.condition(CONDITION)
                    .map(Condition::getMessage)
                    .map(text -> Json.parse(text, TrustLedger.class))
                    .orElse(NONE);
        } catch (JacksonException e) {
            return NONE;
        }
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return edit.put(CONDITION, "True", "Recorded", Json.write(this));
    }
}
