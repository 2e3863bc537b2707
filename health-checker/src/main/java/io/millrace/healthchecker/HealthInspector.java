package io.millrace.healthchecker;

import io.millrace.events.Holdback;
import io.millrace.platform.cel.Expression;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.cluster.ObjectVersion;
import io.millrace.platform.cluster.StuckPod;
import io.millrace.platform.fields.QuotedValues;
import io.millrace.platform.fields.Unproven;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.rules.CustomRules;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.math.BigInteger;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Judges a unit's workloads one by one, under the unit's identity. */
final class HealthInspector {
    private static final int MESSAGE_BYTES = 512;

    /**
     * What was found of one object.
     *
     * @param intent changes whenever the object is asked to become something else; empty if it was not read
     * @param version at which it was read, or zero
     */
    record ObjectHealth(ObjectId id, Health health, Optional<String> intent, boolean stuck, BigInteger version) {
        ObjectHealth(ObjectId id, Health health) {
            this(id, health, Optional.empty(), false, BigInteger.ZERO);
        }

        static ObjectHealth unknown(ObjectId id, String why) {
            return new ObjectHealth(id, new Health(Health.Status.UNKNOWN, why));
        }

        boolean current() {
            return health.status() == Health.Status.CURRENT;
        }

        Holdback holdback() {
            return new Holdback(id.toRef(), health.status().word(), Texts.cap(health.message(), MESSAGE_BYTES));
        }
    }

    private final ObjectReader reader;
    private final Unit unit;
    private final CustomRules rules;
    private final Unproven unproven;
    private final QuotedValues echoes;
    private final InstantSource clock;

    HealthInspector(ObjectReader reader, Unit unit, InstantSource clock) throws Expression.Failure {
        this.reader = reader;
        this.unit = unit;
        this.rules = new CustomRules(unit.healthExpressions());
        this.echoes = new QuotedValues(unit);
        this.unproven = Unproven.of(unit);
        this.clock = clock;
    }

    /**
     * Reads one object, and with {@code explain} the pods of one that is not ready.
     *
     * @throws ApiException if the API server does not answer, which says nothing about the workloads
     */
    ObjectHealth at(ObjectId target, boolean explain) throws ApiException, InterruptedException {
        ObjectId id = target;
        try {
            Optional<Boolean> namespaced = reader.namespaced(target);
            id = reader.resolve(namespaced.orElse(true) ? target : target.inNamespace(""), unit.ownerLabels());
            JsonNode live = reader.get(id).orElse(null);
            if (live == null) {
                return new ObjectHealth(
                        id,
                        new Health(
                                Health.Status.NOT_FOUND,
                                namespaced.isPresent()
                                        ? "Resource not found"
                                        : "The cluster has no such kind in " + target.apiVersion()));
            }
            Health health = Controls.ignored(live)
                            && !unproven.covers(id)
                            && !unit.healthTargets(List.of()).contains(target)
                    ? Health.current("Skipped")
                    : unproven.judge(live, unit, rules.judge(live, clock.instant()), reader);
            health = echoes.hide(health, live);
            if (id.is("batch", "Job")
                    && live.path("metadata") instanceof ObjectNode metadata
                    && metadata.remove("deletionTimestamp") != null) {
                // Its TTL may be removing it, and how it ended is what counts.
                Health ended = rules.judge(live, clock.instant());
                health = ended.status() == Health.Status.FAILED ? ended : health;
            }
            Optional<StuckPod> pod = explain && health.status() != Health.Status.CURRENT
                    ? StuckPod.of(reader, id, live)
                    : Optional.empty();
            // A unit is asked to change by a new revision too, which leaves its generation as it was.
            return new ObjectHealth(
                    id,
                    new Health(
                            health.status(), pod.isPresent() ? pod.get().explain(health.message()) : health.message()),
                    Optional.of(
                            Json.text(live, "/metadata/generation") + Json.text(live, "/status/lastAttemptedRevision")),
                    pod.filter(StuckPod::isBroken).isPresent(),
                    ObjectVersion.of(live).version());
        } catch (ApiException e) {
            // A 5xx may be one kind's alone, as when its conversion webhook is down, and must run into the timeout.
            if (e.status() == 0 || e.status() == 429) {
                throw e;
            }
            return ObjectHealth.unknown(id, Texts.describe(e));
        }
    }
}
