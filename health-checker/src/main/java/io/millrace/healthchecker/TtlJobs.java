package io.millrace.healthchecker;

import static java.util.Objects.requireNonNullElse;

import io.millrace.healthchecker.HealthInspector.ObjectHealth;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectVersion;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Json;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Judges the Jobs that delete themselves when they have ended. */
final class TtlJobs {
    private static final Pattern FAILURE =
            Pattern.compile("BackoffLimitExceeded|DeadlineExceeded|PodFailurePolicy|.*FailedIndexes.*");

    /** Lists the Kubernetes Events about a Job, which outlive it. */
    interface JobEvents {
        List<JsonNode> about(ObjectId job) throws ApiException, InterruptedException;
    }

    private TtlJobs() {}

    /** One that is gone had completed, unless it was seen or is reported to have failed, or the unit failed before this instance had it. */
    static ObjectHealth judge(ObjectHealth found, @Nullable ObjectHealth last, Attempt run, JobEvents api)
            throws InterruptedException {
        Health.Status status = found.health().status();
        if (status != Health.Status.NOT_FOUND && status != Health.Status.TERMINATING) {
            return found;
        }
        if (last == null
                ? run.phase() == UnitLedger.Phase.UNHEALTHY
                : last.health().status() == Health.Status.FAILED) {
            return requireNonNullElse(
                    last, gone(found, new Health(Health.Status.FAILED, "Job is gone, and may have failed")));
        }
        return status == Health.Status.TERMINATING
                ? found
                : gone(
                        found,
                        failure(found.id(), api)
                                .map(reason ->
                                        new Health(Health.Status.FAILED, "Job is gone, and had failed: " + reason))
                                .orElse(Health.current("Job has ended and is gone")));
    }

    /** What Kubernetes has said of the latest Job of this name. */
    private static Optional<String> failure(ObjectId job, JobEvents api) throws InterruptedException {
        try {
            List<JsonNode> events = api.about(job);
            Optional<JsonNode> latest = events.stream()
                    .max(Comparator.comparing(event -> ObjectVersion.of(event).version()))
                    .map(event -> event.at("/involvedObject/uid"));
            return events.stream()
                    .filter(event -> latest.equals(Optional.of(event.at("/involvedObject/uid"))))
                    .map(event -> Json.text(event, "/reason"))
                    .filter(FAILURE.asMatchPredicate())
                    .findFirst();
        } catch (ApiException e) {
            return Optional.empty();
        }
    }

    private static ObjectHealth gone(ObjectHealth found, Health health) {
        return new ObjectHealth(found.id(), health);
    }
}
