package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.resources.OwnKind;
import io.millrace.platform.resource.AdmissionPolicy;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Gates and rollback as people use them: through the commands, with their own rights. */
@OnRig
@Slow
class GateCommandsTest {
    private static final String OWN = "{apiVersion: millrace.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}";

    @Test
    void aFreezeHoldsChangesUntilItIsThawed(Rig rig, Team team) throws Exception {
        team.git.write("a.yaml", Team.configMap("a", "1"));
        team.deploy("");
        team.apply(OWN.formatted("Gate", "other", "selector: {matchLabels: {tier: prod}}, approval: {count: 1}"));
        assertThat(said(run(rig, team, "freeze", "--for=2h", "--reason=Incident 42")))
                .contains("holds the changes of all units");
        String second = team.git.write("a.yaml", Team.configMap("a", "2")).commit("Second");
        awaitHeld(team, "WindowClosed");
        team.unit("new", "");
        assertThat(refused(run(rig, team, "reconcile", "ks", "app", "new", "--timeout=1m"))
                        .lines()
                        .filter(line -> line.startsWith("✗")))
                .hasSize(2)
                .allMatch(line -> line.contains("freeze-") && !line.contains("timeout"));
        team.delete("Kustomization", "new");
        assertThat(run(rig, team, "get", "ks", "app", "--status-selector=held=true")
                        .output())
                .contains("True", "freeze-");
        assertThat(run(rig, team, "get", "gates").output())
                .contains("gate/freeze-", "Deny until", "Incident 42", "tier=prod", "1 approval");
        assertThat(refused(run(rig, team, "approve", "ks", "app"))).contains("waits for no approval", "--override");
        assertThat(alert(team, "WindowClosed")).contains("info", "admin", "Incident 42");
        assertThat(team.value("a")).isEqualTo("1");

        assertThat(said(run(rig, team, "thaw"))).contains("removed: Incident 42 by admin");
        team.awaitReady("app", second);
        assertThat(team.api.list(OwnKind.GATE.id(team.namespace, ""), ""))
                .map(gate -> ObjectId.of(gate).name())
                .containsExactly("other");
    }

    @Test
    void twoPeopleOfTheGroupApproveAndTheAuditNamesThem(Rig rig, Team team, Team outside) throws Exception {
        Person ada = new Person(rig, team, team, "ada");
        Person bob = new Person(rig, team, team, "bob");
        Person eve = new Person(rig, team, outside, "eve");
        team.git.write("a.yaml", Team.configMap("a", "1"));
        team.deploy("");
        team.apply(OWN.formatted("Gate", "prod", "approval: {count: 2, groups: ['" + Person.groupOf(team) + "']}"));
        String second = team.git.write("a.yaml", Team.configMap("a", "2")).commit("Second");
        awaitHeld(team, "ApprovalNeeded");

        assertThat(refused(ada.run("approve", "ks", "app", "--change=another"))).contains("not at another");
        assertThat(refused(eve.run("approve", "ks", "app"))).contains("would not count", Person.groupOf(team));
        assertThat(said(ada.run("approve", "ks", "app", "--reason=Looks right")))
                .contains("ConfigMap/" + team.namespace + "/a", "approved by " + ada.name);
        team.reconcile("app");
        assertThat(team.value("a")).isEqualTo("1");
        said(bob.run("approve", "ks", "app"));
        team.awaitReady("app", second);

        assertThat(team.api.list(OwnKind.APPROVAL.id(team.namespace, ""), ""))
                .map(approval -> Json.text(approval, "/metadata/ownerReferences/0/uid"))
                .containsOnly(team.uid("Kustomization", "app"));
        eventually(() -> assertThat(team.alerts("ChangeApproved"))
                .satisfiesExactlyInAnyOrder(
                        first -> assertThat(first).contains(ada.name, "Looks right"),
                        other -> assertThat(other).contains(bob.name)));
        eventually(() -> assertThat(team.changes()).contains("CONFIGURED a"));
        assertThat(run(rig, team, "audit", "why", "app").output())
                .contains("approved by " + ada.name + ": Looks right", "approved by " + bob.name)
                .doesNotContain(eve.name, "held");
        assertThat(run(rig, team, "audit", "blame", "ConfigMap/" + team.namespace + "/a", "-o", "csv")
                        .output())
                .contains("Second (Millrace); approved by");
    }

    @Test
    void theApiServerRefusesWhatIsNotTrueOfTheCaller(Rig rig, Team team) throws Exception {
        Person ada = new Person(rig, team, team, "ada");
        String approval =
                OWN.formatted("Approval", "a", "unit: {kind: Kustomization, name: app}, change: c, approver: '%s', %s");
        eventually(() -> assertThatThrownBy(() -> ada.create(approval.formatted("bob", "")))
                .hasMessageContaining("spec.approver must be"));
        assertThatThrownBy(() -> ada.create(approval.formatted(ada.name, "groups: [sre]")))
                .hasMessageContaining("only groups that you are in");
        assertThatThrownBy(() -> ada.create(approval.formatted(ada.name, "override: true")))
                .hasMessageContaining("needs the verb override");
        assertThatThrownBy(() -> ada.create(
                        OWN.formatted("Pin", "p", "unit: {kind: Kustomization, name: app}, version: v, author: bob")))
                .hasMessageContaining("spec.author must be");
        ada.create(approval.formatted(ada.name, "groups: ['" + Person.groupOf(team) + "']"));
        assertThatThrownBy(() -> team.api.merge(
                        OwnKind.APPROVAL.id(team.namespace, "a"),
                        Json.tree(Map.of("spec", Map.of("change", "other"))),
                        "tester"))
                .hasMessageContaining("cannot be changed");
        assertThat(AdmissionPolicy.inForceSince(
                        team.api.get(AdmissionPolicy.POLICY).orElseThrow(),
                        team.api.get(AdmissionPolicy.BINDING).orElseThrow()))
                .isPresent();
    }

    @Test
    void anOverrideNeedsItsOwnRightAndAlerts(Rig rig, Team team) throws Exception {
        Person ada = new Person(rig, team, team, "ada");
        team.git.write("a.yaml", Team.configMap("a", "1"));
        team.deploy("");
        team.apply(OWN.formatted("Gate", "closed", "windows: [{kind: Deny, from: '2020-01-01T00:00:00Z'}]"));
        String fix = team.git.write("a.yaml", Team.configMap("a", "2")).commit("Fix");
        awaitHeld(team, "WindowClosed");

        assertThat(refused(ada.run("approve", "ks", "app", "--override"))).contains("needs a --reason");
        assertThat(refused(ada.run("approve", "ks", "app", "--override", "--reason=Outage")))
                .contains("needs the verb override");
        ada.bind("ClusterRoleBinding", "millrace-override");
        said(ada.run("approve", "ks", "app", "--override", "--reason=Outage"));
        team.awaitReady("app", fix);
        assertThat(alert(team, "GateOverridden")).contains("error", ada.name, "Outage");
        assertThat(run(rig, team, "audit", "decisions", "-o", "csv").output())
                .containsSubsequence("held", "overridden", ada.name + ",true,Outage");
    }

    @Test
    void eachRollbackGoesFurtherBackAndStaysUntilUnpin(Rig rig, Team team) throws Exception {
        Person ada = new Person(rig, team, team, "ada");
        team.git.write("a.yaml", Team.configMap("a", "1"));
        String first = team.deploy("");
        team.awaitReady(
                "app", team.git.write("a.yaml", Team.configMap("a", "2")).commit("Second"));
        String third = team.git.write("a.yaml", Team.configMap("a", "3")).commit("Third");
        team.awaitReady("app", third);

        assertThat(refused(ada.run("rollback", "ks", "app", "--to=nothing"))).contains("It can return to", first);
        said(ada.run("rollback", "ks", "app", "--reason=Checkout fails"));
        assertThat(team.value("a")).isEqualTo("2");
        assertThat(alert(team, "Pinned")).contains("info", ada.name, "Checkout fails");
        assertThat(said(ada.run(
                        "rollback",
                        "ks",
                        "app",
                        "--to=" + first.substring(first.indexOf(':') + 1).substring(0, 7))))
                .contains("rolled back to revision " + first);
        assertThat(team.value("a")).isEqualTo("1");
        assertThat(team.api.list(OwnKind.PIN.id(team.namespace, ""), "")).hasSize(1);
        assertThat(ada.run("get", "ks").output()).contains(ada.name);
        assertThat(run(rig, team, "audit", "why", "app").output())
                .contains("is ready, and rolled back", "millrace unpin kustomization app");

        said(ada.run("unpin", "ks", "app"));
        team.awaitReady("app", third);
        assertThat(team.value("a")).isEqualTo("3");

        for (JsonNode render : team.api.listAll(
                ObjectId.of("v1", "Secret", Installed.NAMESPACE, ""),
                "millrace.io/render-of=" + team.uid("Kustomization", "app"))) {
            team.api.deleteAsItIs(render);
        }
        assertThat(refused(ada.run("rollback", "ks", "app", "--timeout=1m")))
                .contains("was not rolled back", "not kept");
    }

    @Test
    void aReleaseReturnsToAChartsVersion(Rig rig, Team team) throws Exception {
        String first = team.chart("web", Team.configMap("a", "1")).commit("First");
        team.source();
        team.apply(team.childRelease("web", ""));
        team.awaitRelease("web", first);
        team.awaitRelease(
                "web",
                team.chart("web", Team.configMap("a", "2"))
                        .write("web/Chart.yaml", "{apiVersion: v2, name: web, version: 2.0.0}")
                        .commit("Second"));
        assertThat(said(run(rig, team, "rollback", "hr", "web", "--to=1.0.0")))
                .contains("rolled back to revision 1.0.0");
        assertThat(team.value("a")).isEqualTo("1");
    }

    @Test
    void aBundleIsApprovedInMillracesOwnNamespace(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        TestCa first = TestCa.named("first");
        TestCa second = TestCa.named("second");
        String target = bundle.namespace("a", true);
        bundle.put(TestBundle.inLine(first.pem()));
        bundle.awaitPem(target, first);
        bundle.edit(bundle.id(), "{metadata: {labels: {gate: " + bundle.name + "}}}");
        bundle.apply(OWN.formatted(
                "ClusterGate",
                bundle.name,
                "selector: {matchLabels: {gate: " + bundle.name + "}}, approval: {count: 1}"));
        bundle.put(TestBundle.inLine(first.pem() + second.pem()));
        eventually(() ->
                assertThat(bundle.get(bundle.id()).findValuesAsString("reason")).contains("ApprovalNeeded"));
        assertThat(said(run(rig, team, "approve", "bundle", bundle.name))).contains("approved by admin");
        bundle.awaitPem(target, first, second);
        assertThat(team.api.list(OwnKind.APPROVAL.id(Installed.NAMESPACE, ""), ""))
                .map(approval -> Json.text(approval, "/spec/unit/name"))
                .contains(bundle.name);
        bundle.delete(bundle.id());
        bundle.delete(OwnKind.CLUSTER_GATE.id("", bundle.name));
    }

    private static Launched run(Rig rig, Team team, String... words) throws IOException {
        return Launched.millrace(
                rig.folder,
                rig.sandbox.environment(),
                Stream.concat(Stream.of(words), Stream.of("-n", team.namespace)).toArray(String[]::new));
    }

    private static String said(Launched command) throws Exception {
        command.output();
        return command.err();
    }

    private static String refused(Launched command) throws Exception {
        assertThat(command.exitCode()).as(command.err()).isEqualTo(1);
        return command.err();
    }

    private static void awaitHeld(Team team, String reason) {
        eventually(() -> assertThat(team.get("Kustomization", "app")
                        .at("/status/conditions")
                        .valueStream())
                .anyMatch(condition -> Json.text(condition, "/type").equals(Conditions.HELD)
                        && Json.text(condition, "/reason").equals(reason)));
    }

    /** The severity and the message of the first alert with this reason. */
    private static String alert(Team team, String reason) {
        eventually(() -> assertThat(team.alerts(reason)).isNotEmpty());
        return team.inbox.received().stream()
                .filter(alert -> Json.text(alert, "/reason").equals(reason))
                .map(alert -> Json.text(alert, "/severity") + " " + Json.text(alert, "/message"))
                .findFirst()
                .orElseThrow();
    }
}
