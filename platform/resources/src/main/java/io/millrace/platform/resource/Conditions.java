package io.millrace.platform.resource;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.platform.text.Json;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** The types of Flux's conditions, and the reasons that more than one service uses. */
public final class Conditions {
    public static final String READY = "Ready";
    public static final String RECONCILING = "Reconciling";
    public static final String STALLED = "Stalled";
    public static final String HEALTHY = "Healthy";

    /** A gate keeps the unit's plan from running. Ready goes on speaking of what ran last. */
    public static final String HELD = "Held";

    /** Holds what a service must remember about a resource. Flux's CRDs would prune a status field of our own. */
    public static final String LEDGER = "millrace.io/Ledger";

    /** Holds the message of a held prune, whose lines after the first list the objects, whatever becomes of Ready. */
    public static final String PRUNE_HELD = "millrace.io/PruneHeld";

    public static final String SUCCEEDED = "Succeeded";
    public static final String PROGRESSING = "Progressing";
    public static final String PROGRESSING_WITH_RETRY = "ProgressingWithRetry";
    public static final String RECONCILIATION_SUCCEEDED = "ReconciliationSucceeded";
    public static final String HEALTH_CHECK_FAILED = "HealthCheckFailed";
    public static final String DEPENDENCY_CYCLE = "DependencyCycle";
    public static final String DEPENDENCY_NOT_READY = "DependencyNotReady";
    public static final String UNSUPPORTED = "Unsupported";
    public static final String SOURCE_NOT_FOUND = "SourceNotFound";

    static final String READY_COLUMN = ".status.conditions[?(@.type==\"Ready\")].status";

    /** The generator sorts columns by path, and the single quotes put this one last. */
    static final String STATUS_COLUMN = ".status.conditions[?(@.type=='Ready')].message";

    /** Without it, kstatus would take a resource that nobody has looked at for current. */
    static final String UNOBSERVED_STATUS = "{\"observedGeneration\":-1}";

    /** A turn asks for the same few ledgers again and again. */
    private static final AtomicReferenceArray<@Nullable Parsed> RECENT = new AtomicReferenceArray<>(256);

    private record Parsed(String text, Object value) {}

    private Conditions() {}

    /** What a resource's ledger condition holds; empty when there is none that can be read. */
    public static <L> Optional<L> ledger(Managed resource, Class<L> type) {
        return read(resource, LEDGER, type);
    }

    /** The JSON that one of Millrace's own conditions holds; empty when there is none that can be read. */
    public static <L> Optional<L> read(Managed resource, String condition, Class<L> type) {
        try {
            return resource.condition(condition).map(Condition::getMessage).map(text -> parse(text, type));
        } catch (JacksonException e) {
            return Optional.empty();
        }
    }

    private static <L> @Nullable L parse(String text, Class<L> type) {
        int slot = Math.floorMod(text.hashCode(), RECENT.length());
        Parsed known = RECENT.get(slot);
        if (known != null && known.text().equals(text) && type.isInstance(known.value())) {
            return type.cast(known.value());
        }
        L value = Json.parse(text, type);
        RECENT.set(slot, new Parsed(text, value));
        return value;
    }
}
