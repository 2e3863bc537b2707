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
import org.junit.jupiter.api.Test;

/** {@code millrace ui} in headless Chromium. Its screenshots stay in {@code e2e/target}. */
@OnRig
@Alone
class PageTest {
    private static final String MESSAGE = "<img src=x onerror=alert(1)> Release 2";

    @Test
    void thePageFollowsAReleaseAndAFailureAndGoesBackInTime(Rig rig, Team team) throws Exception {
        Path folder = Files.createDirectories(rig.folder.resolve("browser"));
        team.git.write("app/web.yaml", Team.deployment("1")).write("jobs/a.yaml", configMap("a", "1"));
        String first = team.deploy("path: app, wait: true");
        team.unit("jobs", "path: jobs, dependsOn: [{name: app}]");
        team.awaitReady("jobs", first);
        Instant before = Instant.now();
        Ports ports = PortRanges.take();
        int port = ports.address(Ports.Use.UI).port();

        try (Launched ui = Launched.millrace(folder, rig.sandbox.environment(), "ui", "--ui-port=" + port);
                Browser browser = new Browser(folder, ports.base())) {
            eventually(() -> assertThat(ui.out()).as(ui.err()).contains(ports.url(Ports.Use.UI)));
            browser.open(ports.url(Ports.Use.UI));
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
            assertThat(status(port, "GET /api/board?at=yesterday", "localhost")).contains("400");
        }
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
