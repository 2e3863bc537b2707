package io.millrace.healthchecker;

import static io.millrace.healthchecker.SampleUnits.unit;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.healthchecker.HealthInspector.ObjectHealth;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class TtlJobsTest {
    private static final ObjectId JOB = ObjectId.of("batch/v1", "Job", "shop", "once");

    @ParameterizedTest
    @CsvSource(textBlock = """
            # now,       last poll,   unit,      Event,                result
            IN_PROGRESS, ,            CHECKING,  Completed,            IN_PROGRESS
            NOT_FOUND,   ,            CHECKING,  Completed,            CURRENT
            NOT_FOUND,   IN_PROGRESS, CHECKING,  Completed,            CURRENT
            NOT_FOUND,   ,            CHECKING,  BackoffLimitExceeded, FAILED
            NOT_FOUND,   IN_PROGRESS, CHECKING,  DeadlineExceeded,     FAILED
            NOT_FOUND,   FAILED,      CHECKING,  Completed,            FAILED
            NOT_FOUND,   ,            UNHEALTHY, Completed,            FAILED
            TERMINATING, FAILED,      CHECKING,  Completed,            FAILED
            TERMINATING, IN_PROGRESS, CHECKING,  Completed,            TERMINATING
            """)
    void aJobThatIsGoneHadCompletedUnlessSomethingSaysThatItFailed(
            Health.Status now,
            Health.@Nullable Status last,
            UnitLedger.Phase phase,
            String reason,
            Health.Status expected)
            throws Exception {
        assertThat(judge(now, last, phase, event("a", 1, reason))).isEqualTo(expected);
    }

    @Test
    void theFailureOfAnEarlierJobOfTheSameNameDoesNotCount() throws Exception {
        assertThat(judge(
                        Health.Status.NOT_FOUND,
                        null,
                        UnitLedger.Phase.CHECKING,
                        event("new", 10, "Completed"),
                        event("old", 9, "BackoffLimitExceeded")))
                .isEqualTo(Health.Status.CURRENT);
    }

    private static Health.Status judge(
            Health.Status now, Health.@Nullable Status last, UnitLedger.Phase phase, JsonNode... events)
            throws InterruptedException {
        return TtlJobs.judge(
                        job(now),
                        last == null ? null : job(last),
                        UnitLedger.of(unit(1, phase)).run(),
                        id -> List.of(events))
                .health()
                .status();
    }

    private static ObjectHealth job(Health.Status status) {
        return new ObjectHealth(JOB, new Health(status, ""));
    }

    private static JsonNode event(String uid, int version, String reason) {
        return Json.tree(Map.of(
                "metadata",
                Map.of("resourceVersion", Integer.toString(version)),
                "involvedObject",
                Map.of("uid", uid),
                "reason",
                reason));
    }
}
