package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sandbox.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code millrace ui} in headless Chromium. Its screenshots stay in {@code e2e/target}. */
@OnRig
@Alone
class PageTest {
    private static final String MESSAGE = "<img src=x onerror=alert(1)> Release 2";

    @Test
    void thePageFollowsAReleaseAndAFailureAndGoesBackInTime(Rig rig, Team team) throws Exception {

        team.git.write("app/web.yaml", Team.deployment("1")).write("jobs/a.yaml", configMap("a", "1"));
        String first = team.deploy("path: app, wait: true");
        team.unit("jobs", "path: jobs, dependsOn: [{name: app}]");
        team.awaitReady("jobs", first);
        Instant before = Instant.now();

        onPage(rig, "", (ui, browser) -> {
            int port = browser.run("return Number(location.port)").asInt();
            browser.enter("#filter", "/" + team.namespace + "/");
            eventually(() -> assertThat(browser.texts("tbody .badge")).containsExactly("ready", "ready"));
            assertThat(browser.texts(".graph .node b")).containsExactlyInAnyOrder("app", "jobs");
            assertThat(browser.texts(".graph path")).hasSize(1);

            team.awaitReady(
                    "jobs", team.git.write("app/web.yaml", Team.deployment("2")).commit(MESSAGE));
            team.git.write("app/bad.yaml", "a: [").commit("Break it");
            eventually(() -> assertThat(browser.texts(".problem"))
                    .singleElement()
                    .asString()
                    .contains("BuildFailed", "app/bad.yaml", "Break it", "Holds back jobs"));
            assertThat(browser.texts(".commit > b")).contains(MESSAGE);
            browser.screenshot(Launched.ROOT.resolve("e2e/target/page-overview.png"));

            browser.click(".commit[href*='" + team.git.run("rev-parse", "HEAD^") + "']");
            eventually(() -> assertThat(browser.texts("h1")).containsExactly(MESSAGE));
            assertThat(browser.texts("main img")).isEmpty();
            assertThat(browser.texts(".bar .apply")).isNotEmpty();
            assertThat(browser.texts("del, ins")).containsExactly("\"example.com/web:1\"", "\"example.com/web:2\"");
            browser.screenshot(Launched.ROOT.resolve("e2e/target/page-commit.png"));

            browser.click("tbody a.subject");
            eventually(
                    () -> assertThat(browser.texts("h1 .badge, .held .image")).containsExactly("failed", "web:2"));
            browser.screenshot(Launched.ROOT.resolve("e2e/target/page-unit.png"));
            browser.enter("#time", before.toString());
            eventually(
                    () -> assertThat(browser.texts("h1 .badge, .held .image")).containsExactly("ready", "web:1"));
            browser.click("#live");
            eventually(() -> assertThat(browser.texts("h1 .badge")).containsExactly("failed"));
            assertThat(browser.complaints()).isEmpty();

            assertThat(status(port, "GET /api/board", "localhost:9000")).contains("200");
            assertThat(status(port, "GET /api/board", "localhost.example.com")).contains("403");
            assertThat(status(port, "POST /api/board", "localhost")).contains("405");
            assertThat(status(port, "GET /../demo/cluster.yaml", "localhost")).contains("404");
            assertThat(status(port, "GET /api/board?at=soon", "localhost")).contains("400");
        });
    }

    @Test
    void eachKindOfTroubleHasItsCard(Rig rig, Team team) throws Exception {
        team.git
                .write("app/web.yaml", Team.deployment("1"))
                .write("held/a.yaml", configMap("held", "1"))
                .write("gone/a.yaml", configMap("gone", "1"))
                .write("b/a.yaml", configMap("b", "1"))
                .write("c/a.yaml", configMap("c", "1"));
        String first = team.deploy("path: app, wait: true");
        team.unit("b", "path: b, dependsOn: [{name: app}]");
        team.unit("c", "path: c, dependsOn: [{name: b}]");
        team.unit("held", "millrace.io/prune-limit: '0'", "path: held");
        team.unit("gone", "path: gone");
        team.unit("paused", "path: b, suspend: true");
        team.unit("orphan", "path: b, dependsOn: [{name: nowhere}]");
        for (String unit : List.of("c", "held", "gone")) {
            team.awaitReady(unit, first);
        }
        team.delete("ConfigMap", "gone");
        eventually(() -> assertThat(team.changes()).contains("DRIFT_CORRECTED gone"));
        team.delete("Kustomization", "gone");
        team.delete("Kustomization", "held");
        for (int i = 0; i < 210; i++) {
            team.git.write("app/" + i + ".yaml", configMap("map-" + i, "1"));
        }
        String broke = team.git
                .write(
                        "app/web.yaml",
                        Team.deployment("2-broken").replace("spec:\n", "spec:\n  progressDeadlineSeconds: 4\n"))
                .commit("Release 2");
        team.awaitFailure("Kustomization", "app", "HealthCheckFailed", "web");
        team.source(rig.gitUrl + "/missing");

        onPage(rig, "#filter=%2F" + team.namespace + "%2F", (ui, browser) -> {
            eventually(() -> assertThat(browser.texts(".problem"))
                    .satisfiesExactlyInAnyOrder(
                            source -> assertThat(source)
                                    .contains(
                                            "GitRepository",
                                            "Affects app, b, c",
                                            "millrace reconcile source git app -n " + team.namespace),
                            app -> assertThat(app)
                                    .contains(
                                            "ImagePullBackOff",
                                            "Release 2, by Millrace",
                                            "Holds back b, c.",
                                            "kubectl describe deployment/web",
                                            "git revert"),
                            held -> assertThat(held)
                                    .contains(
                                            "Deletion held",
                                            "the deletion of",
                                            "millrace approve-prune kustomization held")
                                    .doesNotContain("Release 2"),
                            orphan -> assertThat(orphan)
                                    .contains(
                                            "Waits for Kustomization/" + team.namespace + "/nowhere",
                                            "kubectl get kustomization")));
            browser.screenshot(Launched.ROOT.resolve("e2e/target/page-problems.png"));

            browser.enter("#filter", " nowhere");
            eventually(() -> assertThat(browser.texts(".problem .subject b"))
                    .contains("orphan")
                    .doesNotContain("held"));
            browser.run("location.hash = new URLSearchParams({filter: arguments[0]})", "/" + team.namespace + "/");
            eventually(() -> assertThat(browser.texts(".problem")).hasSize(4));

            team.edit("GitRepository", "app", "tester", "{spec: {suspend: true}}");
            browser.enter("#filter", " suspended");
            eventually(() -> assertThat(browser.texts("tbody .subject b, aside .row .badge"))
                    .containsExactly("paused", "failed", "suspended"));
            assertThat(browser.run("return location.hash").asString()).endsWith("suspended");

            browser.run(
                    "location.hash = new URLSearchParams({subject: arguments[0]})",
                    "Kustomization/" + team.namespace + "/gone");
            eventually(() -> assertThat(browser.texts("h1 .badge")).containsExactly("deleted"));
            assertThat(browser.texts(".said"))
                    .anyMatch(line -> line.endsWith("had been deleted, and was created again"));

            browser.run(
                    "location.hash = new URLSearchParams({subject: arguments[0], revision: arguments[1]})",
                    team.key("GitRepository"),
                    broke);
            eventually(
                    () -> assertThat(browser.texts(".empty")).anyMatch(line -> line.contains("the first 200 of 211")));
            assertThat(browser.texts(".bar .failed")).hasSize(1);
            assertThat(browser.texts(".bar .health")).isEmpty();
            browser.screenshot(Launched.ROOT.resolve("e2e/target/page-failed-commit.png"));

            browser.becomePhone();
            String fits =
                    "return document.documentElement.scrollWidth <= 390 && [...document.querySelectorAll('tbody .badge')].every(badge => badge.getBoundingClientRect().right <= 390)";
            assertThat(browser.run(fits).asBoolean()).isTrue();
            browser.screenshot(Launched.ROOT.resolve("e2e/target/page-phone-commit.png"));
            browser.run(
                    "location.hash = new URLSearchParams({filter: arguments[0]})", "/" + team.namespace + "/ blocked");
            eventually(() -> assertThat(browser.texts(".units tbody tr")).hasSize(4));
            assertThat(browser.run(fits).asBoolean()).isTrue();
            browser.screenshot(Launched.ROOT.resolve("e2e/target/page-phone.png"));

            for (int i = 0; i < 7; i++) {
                team.unit("orphan-" + i, "path: b, dependsOn: [{name: nowhere}]");
            }
            eventually(() -> assertThat(browser.texts("a.more")).hasSize(1));
            browser.click("a.more");
            eventually(() -> assertThat(browser.texts(".problem")).hasSizeGreaterThan(8));
            assertThat(browser.complaints()).isEmpty();
        });
        team.edit("Kustomization", "app", "tester", "{spec: {suspend: true}}");
    }

    @Test
    void anUpdateKeepsTheSelectionTheFocusAndTheScrollAndAFrozenServerIsNotLive(Rig rig, Team team) throws Exception {
        team.git.write("app/a.yaml", configMap("a", "1")).write("z/a.yaml", configMap("z", "1"));
        String first = team.deploy("path: app");
        team.unit("z", "path: z");
        team.awaitReady("z", first);

        onPage(rig, "#filter=%2F" + team.namespace + "%2F", (ui, browser) -> {
            eventually(() ->
                    assertThat(browser.texts("tbody .badge, #live.ready")).containsExactly("Live", "ready", "ready"));
            browser.run(
                    "document.body.style.height = '5000px'; window.link = document.querySelectorAll('tbody a.subject')[1]; link.focus(); getSelection().selectAllChildren(link.firstChild); scrollTo(0, 40)");

            team.git.write("z/a.yaml", "a: [").commit("Break z");

            eventually(() -> assertThat(browser.texts("tbody .badge")).containsExactly("failed", "ready"));
            assertThat(browser.run(
                                    "return [link.isConnected, document.activeElement === link, String(getSelection()), scrollY > 0]")
                            .toString())
                    .isEqualTo("[true,true,\"z\",true]");

            signal(ui, "STOP");
            eventually(() -> assertThat(browser.texts("#live:not(.ready), #notices p"))
                    .containsExactly("Not live", "millrace ui does not answer. This view may be stale."));
            signal(ui, "CONT");
            eventually(
                    () -> assertThat(browser.texts("#live.ready, #notices p")).containsExactly("Live"));

            browser.enter("#time", "2020-01-06 14:00");
            eventually(() -> assertThat(browser.texts("#notices p"))
                    .singleElement()
                    .asString()
                    .contains("The log begins at", "nothing is known of 2020-01-06 14:00:00 UTC"));
        });
    }

    @Test
    void aHeldUnitHasACardAndThenNamesItsApprover(Rig rig, Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "1"));
        team.deploy("");
        team.apply(
                "{apiVersion: millrace.io/v1alpha1, kind: Gate, metadata: {name: prod}, spec: {approval: {count: 1}}}");
        onPage(rig, "#filter=%2F" + team.namespace + "%2F", (ui, browser) -> {
            team.git.write("a.yaml", configMap("a", "2")).commit("Second");
            eventually(() -> assertThat(browser.texts("tbody .badge")).containsExactly("ready", "held"));
            assertThat(browser.texts(".problem"))
                    .singleElement()
                    .asString()
                    .contains("ApprovalNeeded", "prod", "millrace approve kustomization app");
            browser.screenshot(Launched.ROOT.resolve("e2e/target/page-held.png"));
            browser.click("tbody a.subject");
            Launched.millrace(
                            rig.folder,
                            rig.sandbox.environment(),
                            "approve",
                            "ks",
                            "app",
                            "-n",
                            team.namespace,
                            "--reason",
                            MESSAGE)
                    .output();
            eventually(() -> assertThat(browser.texts("aside .decided"))
                    .singleElement()
                    .asString()
                    .startsWith("approved by admin: " + MESSAGE));
            eventually(() -> assertThat(browser.texts("h1 .badge")).containsExactly("ready"));
            browser.screenshot(Launched.ROOT.resolve("e2e/target/page-approved.png"));
            assertThat(browser.texts("main img")).isEmpty();
            assertThat(browser.complaints()).isEmpty();
        });
    }

    private interface Visit {
        void run(Launched ui, Browser browser) throws Exception;
    }

    private static void onPage(Rig rig, String place, Visit visit) throws Exception {
        Path folder = Files.createTempDirectory(rig.folder, "browser");
        Ports ports = PortRanges.take();
        try (Launched ui = Launched.millrace(
                        folder,
                        rig.sandbox.environment(),
                        "ui",
                        "--ui-port=" + ports.address(Ports.Use.UI).port());
                Browser browser = new Browser(folder, ports.base())) {
            eventually(() -> assertThat(ui.out()).as(ui.err()).contains(ports.url(Ports.Use.UI)));
            browser.open(ports.url(Ports.Use.UI) + "/" + place);
            visit.run(ui, browser);
        }
    }

    private static void signal(Launched process, String name) throws Exception {
        assertThat(new ProcessBuilder(
                                "sh",
                                "-c",
                                "kill -" + name + " " + process.handle().pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    private static String status(int port, String request, String host) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream()
                    .write((request + " HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8)
                    .lines()
                    .findFirst()
                    .orElse("");
        }
    }
}
