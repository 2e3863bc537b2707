package io.millrace.healthchecker;

import io.millrace.events.Holdback;
import io.millrace.healthchecker.rules.Health;
import io.millrace.healthchecker.rules.HealthRules;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Texts;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** One look at a unit's workloads, under the unit's identity. */
final class Inspection {
    private static final int MESSAGE_BYTES = 512;

    private final ObjectReader reader;
    private final Unit unit;
    private final Clock clock;

    Inspection(ObjectReader reader, Unit unit, Clock clock) {
        this.reader = reader;
        this.unit = unit;
        this.clock = clock;
    }

    /**
     * The objects that are not current.
     *
     * @throws ApiException if the API server does not answer, which says nothing about the workloads
     */
    List<Holdback> holdbacks(List<ObjectId> targets) throws ApiException, InterruptedException {
        List<Holdback> holdbacks = new ArrayList<>();
        for (ObjectId target : targets) {
            ObjectId id = target;
            Health health;
            try {
                id = reader.namespaced(target).orElse(true) ? target : target.inNamespace("");
                health = reader.get(id)
                        .map(this::judge)
                        .orElse(new Health(Health.Status.NOT_FOUND, "Resource not found"));
            } catch (ApiException e) {
                // A 5xx may be one kind's alone, as when its conversion webhook is down, and must run into the timeout.
                if (e.status() == 0 || e.status() == 429) {
                    throw e;
                }
                health = new Health(Health.Status.UNKNOWN, Texts.describe(e));
            }
            if (health.status() != Health.Status.CURRENT) {
                holdbacks.add(
                        new Holdback(id.toRef(), health.status().word(), Texts.cap(health.message(), MESSAGE_BYTES)));
            }
        }
        return holdbacks;
    }

    private Health judge(JsonNode object) {
        boolean skipped = Controls.ignored(object) && unit.inventory().contains(ObjectId.of(object));
        return skipped ? Health.current("Skipped") : HealthRules.of(object, clock.instant());
    }
}
