package io.millrace.healthchecker;

import io.millrace.events.Holdback;
import io.millrace.healthchecker.decide.Look;
import io.millrace.healthchecker.rules.Health;
import io.millrace.healthchecker.rules.HealthRules;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
     * Looks at each target once.
     *
     * @throws ApiException if the API server does not answer, which says nothing about the workloads
     */
    Look at(List<ObjectId> targets) throws ApiException, InterruptedException {
        Map<ObjectId, String> intents = new HashMap<>();
        List<Holdback> holdbacks = new ArrayList<>();
        for (ObjectId target : targets) {
            ObjectId id = target;
            Health health;
            try {
                Optional<Boolean> namespaced = reader.namespaced(target);
                id = namespaced.orElse(true) ? target : target.inNamespace("");
                Optional<JsonNode> live = reader.get(id);
                live.ifPresent(object -> intents.put(target, intent(object)));
                health = live.map(this::judge)
                        .orElse(new Health(
                                Health.Status.NOT_FOUND,
                                namespaced.isPresent()
                                        ? "Resource not found"
                                        : "The cluster has no such kind in " + target.apiVersion()));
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
        return new Look(targets.size(), holdbacks, intents);
    }

    /** A unit is asked to change by a new revision too, which leaves its generation as it was. */
    private static String intent(JsonNode object) {
        return Json.text(object, "/metadata/generation") + Json.text(object, "/status/lastAttemptedRevision");
    }

    private Health judge(JsonNode object) {
        boolean skipped = Controls.ignored(object) && unit.inventory().contains(ObjectId.of(object));
        return skipped ? Health.current("Skipped") : HealthRules.of(object, clock.instant());
    }
}
