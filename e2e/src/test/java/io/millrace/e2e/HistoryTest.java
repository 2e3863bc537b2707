package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.CommitRef;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunBlocked;
import io.millrace.events.RunFinished;
import io.millrace.events.SourceChanged;
import io.millrace.events.SourceFailed;
import io.millrace.events.State;
import io.millrace.events.SubjectStatus;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Causes;
import io.millrace.schemas.StatusReader;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;

/** Who is behind a failure, on real processes: in the audit, in alerts, and on the status topic. */
@OnRig
class HistoryTest {
    private static final String WEB = Team.deployment("{{ .Values.tag }}");

    @Test
    void aCommitIsFollowedIntoAReleaseAndALaterOneIsNotBlamed(Rig rig, Team team) throws Exception {
        team.apply(
                "{apiVersion: notification.toolkit.fluxcd.io/v1beta3, kind: Alert, metadata: {name: all}, spec: {providerRef: {name: hook}, eventSources: [{kind: HelmRelease, name: '*'}]}}");
        team.chart("web", WEB).write("root/web.yaml", team.childRelease("web", "timeout: 6s, values: {tag: '1'}"));
        team.awaitRelease("web", team.deploy("path: root"));

        team.git.write("root/web.yaml", team.childRelease("web", "timeout: 6s, values: {tag: 2-broken}"));
        String broke = commitAs(team, "Breaker", "Release 2\n\nApproved-by: Grace");

        eventually(() -> assertThat(team.events(ReadinessChanged.class))
                .anyMatch(verdict -> verdict.getState() == Readiness.PROGRESSING
                        && verdict.getMessage().contains("cannot start: ImagePullBackOff")));
        eventually(() -> assertThat(team.inbox.received())
                .filteredOn(alert -> Json.text(alert, "/severity").equals("error"))
                .isNotEmpty()
                .allMatch(alert -> Json.text(alert, "/metadata/causeCommit").equals(broke)
                        && Json.text(alert, "/metadata/causeAuthor").equals("Breaker <breaker@example.com>")));
        team.git.write("README.md", "Later");
        String later = commitAs(team, "Bystander", "Explain it");
        eventually(() -> assertThat(team.text("HelmRelease", "web", "/status/lastAttemptedRevision"))
                .contains(later.substring(0, 12)));

        eventually(() -> assertThat(status(rig, team, "HelmRelease")).hasValueSatisfying(status -> {
            assertThat(status.getRevision()).contains(later.substring(0, 12));
            assertThat(status.getMessage()).contains("upgrade failed", " cannot start: ");
            assertThat(status).returns(State.FAILED, SubjectStatus::getState).returns(true, SubjectStatus::getFailing);
            assertThat(status.getCause().getCommits()).map(CommitRef::getId).containsExactly(broke);
        }));
        assertThat(millrace(rig, "audit", "why", "web", "-n", team.namespace))
                .containsSubsequence(
                        "is failed",
                        "Release 2",
                        "Breaker <breaker@example.com>",
                        "Approved-by: Grace",
                        team.key("Kustomization"),
                        "web:2-broken",
                        "git revert " + broke.substring(0, 12))
                .doesNotContain("Bystander");
        assertThat(millrace(rig, "audit", "trace", broke)).containsPattern("HelmRelease/\\S+ +failed");
        assertThat(millrace(rig, "audit", "blame", "Deployment/" + team.namespace + "/web"))
                .containsPattern("web:2-broken.*Release 2 \\(Breaker\\)");
        team.edit("HelmRelease", "web", "tester", "{spec: {suspend: true}}");
    }

    @Test
    @Slow
    void aCommitToAChartOrToItsVersionIsTheCause(Rig rig, Team team) throws Exception {
        team.chart("web", Team.configMap("a", "1")).write("root/web.yaml", team.childRelease("web", ""));
        team.awaitRelease("web", team.deploy("path: root"));
        team.edit("GitRepository", "app", "tester", "{spec: {suspend: true}}");
        eventually(() -> assertThat(team.events(SourceChanged.class))
                .containsExactly(new SourceChanged(UnitChange.SUSPENDED, 2L, "tester")));

        team.chart("web", "{{ fail \"no\" }}");
        String broke = commitAs(team, "Breaker", "Break the template");
        team.git.write("README.md", "Later");
        commitAs(team, "Bystander", "Explain it");
        team.edit("GitRepository", "app", "tester", "{spec: {suspend: false}}");

        eventually(() -> assertThat(team.events(RunFinished.class))
                .filteredOn(run -> run.getOutcome() == Outcome.FAILED)
                .isNotEmpty()
                .allMatch(run -> run.getCause().getCommits().stream()
                        .map(CommitRef::getId)
                        .toList()
                        .equals(List.of(broke))));
        assertThat(team.events(SourceChanged.class))
                .map(SourceChanged::getChange)
                .containsExactly(UnitChange.SUSPENDED, UnitChange.RESUMED);

        team.chart("web", Team.configMap("a", "1") + "\n{{ .Files.Get \"README.md\" }}");
        commitAs(team, "Mender", "Read the README");
        team.awaitRelease("web", team.git.run("rev-parse", "HEAD"));
        team.git.write("web/README.md", "a: [");
        commitAs(team, "Writer", "Explain the chart");
        eventually(() -> assertThat(authors(rig, team, "HelmRelease")).containsExactly("Writer"));

        team.git.write("root/web.yaml", team.childRelease("web", "").replace("chart: web,", "chart: missing,"));
        String typo = commitAs(team, "Typist", "Rename the chart");
        eventually(() -> assertThat(team.events(SourceFailed.class))
                .anyMatch(failed -> failed.getCause() != null
                        && failed.getCause().getCommits().get(0).getId().equals(typo)));
        eventually(() -> assertThat(millrace(rig, "audit", "why", "web", "-n", team.namespace))
                .contains("Waits for", "HelmChart/", "Typist"));
        team.edit("HelmRelease", "web", "tester", "{spec: {suspend: true}}");
    }

    @Test
    @Slow
    void anApprovalAndEditsByHandWhileSuspendedLeaveATrace(Rig rig, Team team) throws Exception {
        team.git
                .write("a.yaml", Team.configMap("a", "1"))
                .write("b.yaml", Team.configMap("b", "1"))
                .write("c.yaml", Team.configMap("c", "1"));
        team.deploy("");
        team.unit("app", "millrace.io/prune-limit: '0'", "suspend: true");
        eventually(() -> assertThat(team.events(UnitChanged.class)).hasSize(2));
        team.edit("ConfigMap", "a", "editor-a", "{data: {key: by-hand}}");
        team.edit("ConfigMap", "b", "editor-b", "{data: {key: by-hand}}");
        String revision = team.git
                .write("b.yaml", Team.configMap("b", "2"))
                .delete("c.yaml")
                .commit("Change b");
        eventually(() -> assertThat(team.text("GitRepository", "app", "/status/artifact/revision"))
                .isEqualTo(revision));

        team.unit("app", "millrace.io/prune-limit: '0'", "");
        team.awaitFailure("Kustomization", "app", "PruneHeld", revision);
        team.edit(
                "Kustomization",
                "app",
                "approver",
                "{metadata: {annotations: {millrace.io/approve-prune: '" + revision + "'}}}");
        team.awaitReady("app", revision);

        eventually(() -> assertThat(millrace(rig, "audit", "log", "-n", team.namespace))
                .contains(
                        "over an edit by editor-a",
                        "over an edit by editor-b",
                        "was approved by approver",
                        "/c deleted"));
        assertThat(millrace(rig, "audit", "blame", "ConfigMap/" + team.namespace + "/b"))
                .contains("Change b (Millrace), over an edit by editor-b");
        Launched early = Launched.millrace(rig.folder, rig.sandbox.environment(), "audit", "at", "2020-01-06", "14:00");
        assertThat(early.output().lines()).hasSize(1);
        assertThat(early.err()).contains("the log begins at", "nothing is known of 2020-01-06T14:00:00.000Z");
    }

    @Test
    @Slow
    void aParentNamesAllItsFailedChildrenAndProseOrAForcePushChangesNothing(Rig rig, Team team) throws Exception {
        team.chart("one", Team.configMap("one", "1")).write("root/one.yaml", team.childRelease("one", ""));
        team.chart("two", Team.configMap("two", "1")).write("root/two.yaml", team.childRelease("two", ""));
        team.deploy("path: root, wait: true, timeout: 5s");
        team.edit("GitRepository", "app", "tester", "{spec: {suspend: true}}");
        eventually(() -> assertThat(team.events(SourceChanged.class)).hasSize(1));
        team.chart("one", "{{ fail \"no\" }}");
        commitAs(team, "Ada", "Break one");
        team.chart("two", "{{ fail \"no\" }}");
        commitAs(team, "Bob", "Break two");
        team.edit("GitRepository", "app", "tester", "{spec: {suspend: false}}");
        eventually(() -> assertThat(team.events(RunFinished.class))
                .filteredOn(run -> run.getOutcome() == Outcome.FAILED)
                .hasSizeGreaterThan(1));

        team.git.write("one/README.md", "Later");
        commitAs(team, "Bystander", "Explain it");
        team.git.write("README.md", "Later");
        String pushed = commitAs(team, "Bystander", "Explain more");
        eventually(() -> assertThat(team.text("HelmRelease", "one", "/status/lastAttemptedRevision"))
                .contains(pushed.substring(0, 12)));
        team.git.run("reset", "--soft", "HEAD^");
        String forced = commitAs(team, "Bystander", "Say it better");
        for (String release : List.of("one", "two")) {
            eventually(() -> assertThat(team.text("HelmRelease", release, "/status/lastAttemptedRevision"))
                    .contains(forced.substring(0, 12)));
        }

        eventually(() -> assertThat(authors(rig, team, "Kustomization")).containsExactlyInAnyOrder("Ada", "Bob"));
        eventually(() -> assertThat(millrace(rig, "audit", "why", team.key("Kustomization")))
                .contains("Ada", "Bob")
                .doesNotContain("Bystander"));
        team.edit("Kustomization", "app", "tester", "{spec: {suspend: true}}");
    }

    @Test
    @Slow
    void aSwitchOfBranchAndADependencyCycleNameTheirEditors(Rig rig, Team team) throws Exception {
        team.git.write("app/a.yaml", Team.configMap("a", "1")).write("b/a.yaml", Team.configMap("b", "1"));
        team.deploy("path: app");
        team.git.run("checkout", "-b", "bad");
        team.git.write("app/a.yaml", "a: [");
        commitAs(team, "Breaker", "Try something");
        team.edit("GitRepository", "app", "brancher", "{spec: {ref: {branch: bad}}}");
        eventually(() -> assertThat(millrace(rig, "audit", "why", team.key("Kustomization")))
                .contains("BuildFailed", "Breaker", "by brancher"));

        team.unit("b", "path: b, dependsOn: [{name: app}]");
        eventually(() -> assertThat(team.events(RunBlocked.class))
                .map(RunBlocked::getReason)
                .contains("DependencyNotReady"));
        team.edit("Kustomization", "app", "closer", "{spec: {dependsOn: [{name: b}]}}");
        team.git.write("README.md", "Later").commit("Explain it");
        eventually(() -> {
            try (StatusReader reader = new StatusReader(rig.sandbox.logSettings())) {
                assertThat(Causes.describe(reader.readAll()
                                .get("Kustomization/" + team.namespace + "/b")
                                .getCause()))
                        .endsWith("by closer");
            }
        });
        assertThat(millrace(rig, "audit", "why", team.namespace + "/b")).contains("by closer");
    }

    @Test
    void statusFollowsAFailedBuildAndADeletion(Rig rig, Team team) throws Exception {
        team.git.write("a.yaml", Team.configMap("a", "1"));
        team.deploy("");
        try (Launched watch = Launched.millrace(
                rig.folder, rig.sandbox.environment(), "status", "--watch", "-o", "json", "-n", team.namespace)) {
            Callable<List<String>> rows = () -> watch.out()
                    .lines()
                    .map(Json::parse)
                    .map(row -> Json.text(row, "/key").replaceFirst("/.*", " ") + Json.text(row, "/state") + " "
                            + Json.text(row, "/cause/commits/0/subject"))
                    .toList();
            eventually(() -> assertThat(rows.call()).contains("GitRepository READY Deploy", "Kustomization READY "));

            team.git.write("a.yaml", "a: [").commit("Break it");
            eventually(() -> assertThat(rows.call()).contains("Kustomization FAILED Break it"));
            team.delete("Kustomization", "app");
            eventually(() -> assertThat(rows.call()).last().isEqualTo("Kustomization DELETED "));
        }
        assertThat(status(rig, team, "Kustomization")).isEmpty();
        try (Admin admin = rig.admin()) {
            ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, "millrace.status");
            assertThat(admin.describeConfigs(List.of(topic))
                            .all()
                            .get()
                            .get(topic)
                            .get("cleanup.policy")
                            .value())
                    .isEqualTo("compact");
        }
    }

    private static String commitAs(Team team, String author, String message) throws Exception {
        team.git.run("add", "--all");
        team.git.run(
                "-c",
                "user.name=" + author,
                "-c",
                "user.email=" + author.toLowerCase(Locale.ROOT) + "@example.com",
                "commit",
                "--message=" + message);
        return team.git.run("rev-parse", "HEAD");
    }

    private static Optional<SubjectStatus> status(Rig rig, Team team, String kind) throws IOException {
        try (StatusReader reader = new StatusReader(rig.sandbox.logSettings())) {
            return reader.readAll().entrySet().stream()
                    .filter(entry -> entry.getKey().startsWith(kind + "/" + team.namespace + "/"))
                    .map(Map.Entry::getValue)
                    .findFirst();
        }
    }

    private static List<String> authors(Rig rig, Team team, String kind) throws IOException {
        return status(rig, team, kind).map(SubjectStatus::getCause).stream()
                .flatMap(cause -> cause.getCommits().stream())
                .map(CommitRef::getAuthor)
                .toList();
    }

    private static String millrace(Rig rig, String... arguments) throws Exception {
        return Launched.millrace(rig.folder, rig.sandbox.environment(), arguments)
                .output();
    }
}
