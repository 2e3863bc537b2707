package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static io.millrace.e2e.Team.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Every unit has an interval of an hour. */
@OnRig
class HealthTest {
    static String job(String name, String tag, String more) {
        return "{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {%s backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: a, image: 'example.com/job:%s'}]}}}}"
                .formatted(name, more, tag);
    }

    @Test
    void aReadyWorkloadThatBreaksIsDegradedAndThenReady(Team team) throws Exception {
        team.apply(deployment("1"));
        team.git.write("README.md", "");
        String revision = team.deploy("healthChecks: [{kind: Deployment, name: web}]");
        team.apply(deployment("broken"));
        team.awaitFailure("Kustomization", "app", "HealthCheckFailed", "no longer healthy", "ImagePullBackOff");
        team.apply(deployment("2"));
        team.awaitReady("app", revision);
        eventually(() -> assertThat(team.events(ReadinessChanged.class))
                .map(ReadinessChanged::getState)
                .endsWith(Readiness.DEGRADED, Readiness.READY));
    }

    @Test
    void aStalledRolloutFailsBeforeTheTimeout(Team team) throws Exception {
        team.git
                .write("web.yaml", deployment("broken").replace("\nspec:\n", "\nspec:\n  progressDeadlineSeconds: 1\n"))
                .commit("First");
        team.source();
        team.unit("app", "wait: true");
        team.awaitFailure("Kustomization", "app", "HealthCheckFailed", "failed early", "Progress deadline exceeded");
        assertThat(team.text("Kustomization", "app", "/status/history/0/lastReconciledStatus"))
                .isEqualTo("HealthCheckFailed");
    }

    @Test
    @Alone
    void fiftyUnitsThatWaitOnBrokenImagesDoNotHoldUpAHealthyOne(Team team) throws Exception {
        team.git
                .write("broken/web.yaml", deployment("broken"))
                .write("good/web.yaml", deployment("1"))
                .commit("First");
        team.source();
        for (int i = 0; i < 50; i++) {
            team.unit("broken-" + i, "path: broken, wait: true, nameSuffix: '-" + i + "'");
        }
        eventually(() -> assertThat(team.events(ReadinessChanged.class).stream()
                        .map(ReadinessChanged::getRunId)
                        .distinct())
                .hasSize(50));
        team.deploy("path: good, wait: true");
        assertThat(team.ready("Kustomization", "broken-0")).startsWith("Unknown Progressing");
        // Otherwise they would be polled for an hour, at the cost of other tests.
        for (int i = 0; i < 50; i++) {
            team.edit("Kustomization", "broken-" + i, "tester", "{spec: {suspend: true}}");
        }
    }

    @Test
    void expressionsJudgeTheirKindAndABadOneStalls(Team team) throws Exception {
        String rule =
                "wait: true, healthCheckExprs: [{apiVersion: v1, kind: ConfigMap, failed: \"data.key == 'bad'\", current: \"%s\"}]";
        team.git.write("a.yaml", configMap("a", "bad")).commit("First");
        team.source();
        team.unit("app", rule.formatted("data.key == 'good'"));
        team.awaitFailure(
                "Kustomization", "app", "HealthCheckFailed", "ConfigMap/" + team.namespace + "/a status: 'Failed'");
        team.awaitReady("app", team.git.write("a.yaml", configMap("a", "good")).commit("Mend"));
        team.unit("app", rule.formatted("data.key =="));
        team.awaitFailure("Kustomization", "app", "InvalidCELExpression", "spec.healthCheckExprs");
    }

    @Test
    void aNamedCheckCountsEvenIfTheRunLeavesItsObjectAlone(Team team) throws Exception {
        team.apply(job("migrate", "broken", ""));
        team.git
                .write(
                        "job.yaml",
                        job("migrate", "1", "")
                                .replace(
                                        "{name: migrate}",
                                        "{name: migrate, labels: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}"))
                .commit("First");
        team.source();
        team.unit("app", "healthChecks: [{apiVersion: batch/v1, kind: Job, name: migrate}]");
        team.awaitFailure("Kustomization", "app", "HealthCheckFailed", "Job Failed");
    }

    @Test
    void aJobThatFailsAndThenDeletesItselfStaysFailed(Team team) throws Exception {
        team.git
                .write("job.yaml", job("once", "broken", "ttlSecondsAfterFinished: 2,"))
                .commit("First");
        team.source();
        team.unit("app", "wait: true");
        team.awaitFailure("Kustomization", "app", "HealthCheckFailed", "Job Failed");
        eventually(() -> assertThat(team.find("Job", "once")).isEmpty());
        await().during(Duration.ofSeconds(1))
                .until(() -> team.ready("Kustomization", "app").startsWith("False"));
    }

    @Test
    void aJobThatFailsAndIsGoneAtOnceHasFailed(Team team) throws Exception {
        team.git
                .write("job.yaml", job("once", "broken", "ttlSecondsAfterFinished: 0,"))
                .commit("First");
        team.source();
        team.unit("app", "wait: true");

        team.awaitFailure("Kustomization", "app", "HealthCheckFailed", "Job/" + team.namespace + "/once");
    }

    @Test
    void aJobThatDeletesItselfCountsAsDoneAndRunsAgainOnlyWhenAsked(Team team) throws Exception {
        team.git.write("job.yaml", job("once", "1", "ttlSecondsAfterFinished: 0,"));
        team.deploy("wait: true");
        eventually(() -> assertThat(team.find("Job", "once")).isEmpty());
        team.awaitReady("app", team.git.write("README.md", "").commit("Explain"));
        assertThat(team.changes()).containsExactly("CREATED once");
        team.reconcile("app");
        eventually(() -> assertThat(team.changes()).containsExactly("CREATED once", "CREATED once"));
        eventually(() -> assertThat(team.find("Job", "once")).isEmpty());
        team.git
                .delete("job.yaml")
                .write("stays.yaml", Team.configMap("stays", "1"))
                .commit("Remove");
        eventually(() -> assertThat(team.changes()).endsWith("DELETED once"));
    }
}
