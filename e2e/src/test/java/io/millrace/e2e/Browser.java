package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Headless Chromium, driven over WebDriver. It can reach nothing but loopback. */
final class Browser implements AutoCloseable {
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Launched driver;
    private final String session;

    Browser(Path folder, int port) throws Exception {
        Path root = Debian.unpack("chromium-driver", "chromium", "chromium-common", "fonts-dejavu-core");
        String libraries = Stream.of("usr/lib", "lib")
                .flatMap(lib -> Stream.of("", "/pulseaudio")
                        .map(sub -> root.resolve(lib + "/"
                                        + System.getProperty("os.arch").replace("amd64", "x86_64") + "-linux-gnu" + sub)
                                .toString()))
                .collect(joining(":"));
        Path fonts = Files.writeString(
                folder.resolve("fonts.conf"),
                "<fontconfig><include ignore_missing='yes'>/etc/fonts/fonts.conf</include><dir>"
                        + root.resolve("usr/share/fonts") + "</dir><cachedir>" + folder + "</cachedir></fontconfig>");
        driver = new Launched(
                folder,
                Map.of("LD_LIBRARY_PATH", libraries, "FONTCONFIG_FILE", fonts.toString(), "HOME", folder.toString()),
                List.of(root.resolve("usr/bin/chromedriver").toString(), "--port=" + port));
        String url = "http://127.0.0.1:" + port;
        eventually(() -> assertThat(Rig.fetch(url + "/status")).startsWith("200"));
        // Debian's sandbox helper works only where root has installed it, and the only page is our own.
        List<String> flags = List.of(
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--window-size=1360,1000",
                "--user-data-dir=" + folder.resolve("profile"));
        Map<String, ?> options = Map.of(
                "goog:chromeOptions",
                Map.of("binary", root.resolve("usr/lib/chromium/chromium").toString(), "args", flags),
                "goog:loggingPrefs",
                Map.of("browser", "WARNING"));
        session = url + "/session/"
                + Json.text(
                        call("POST", url + "/session", Map.of("capabilities", Map.of("alwaysMatch", options))),
                        "/sessionId");
    }

    void open(String url) throws Exception {
        call("POST", session + "/url", Map.of("url", url));
    }

    /** The text of each element that a CSS selector finds. */
    List<String> texts(String selector) throws Exception {
        return run("return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)
                .valueStream()
                .map(JsonNode::asString)
                .toList();
    }

    /** What a script returns. */
    JsonNode run(String script, String... arguments) throws Exception {
        return call("POST", session + "/execute/sync", Map.of("script", script, "args", List.of(arguments)));
    }

    /** From now on, it has a phone's screen and prefers dark colours. */
    void becomePhone() throws Exception {
        call(
                "POST",
                session + "/goog/cdp/execute",
                Map.of(
                        "cmd",
                        "Emulation.setDeviceMetricsOverride",
                        "params",
                        Map.of("width", 390, "height", 1400, "deviceScaleFactor", 1.5, "mobile", true)));
        call(
                "POST",
                session + "/goog/cdp/execute",
                Map.of(
                        "cmd",
                        "Emulation.setEmulatedMedia",
                        "params",
                        Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", "dark")))));
    }

    void click(String selector) {
        eventually(() -> call("POST", element(selector) + "/click", Map.of()));
    }

    /** Types the text, and then Enter. */
    void enter(String selector, String text) throws Exception {
        call("POST", element(selector) + "/value", Map.of("text", text + "\uE007"));
    }

    /** What the console has had, which includes each request that failed or was blocked. */
    List<String> complaints() throws Exception {
        return call("POST", session + "/se/log", Map.of("type", "browser")).findValuesAsString("message");
    }

    void screenshot(Path file) throws Exception {
        Files.write(
                file,
                Base64.getDecoder()
                        .decode(call("GET", session + "/screenshot", null).asString()));
    }

    private String element(String selector) throws Exception {
        return session + "/element/"
                + call("POST", session + "/element", Map.of("using", "css selector", "value", selector))
                        .values()
                        .iterator()
                        .next()
                        .asString();
    }

    private JsonNode call(String method, String url, Map<String, ?> body) throws IOException, InterruptedException {
        HttpResponse<String> response = http.send(
                HttpRequest.newBuilder(URI.create(url))
                        .timeout(Duration.ofMinutes(2))
                        .method(
                                method,
                                body == null
                                        ? HttpRequest.BodyPublishers.noBody()
                                        : HttpRequest.BodyPublishers.ofString(Json.write(body)))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return Json.parse(response.body()).path("value");
    }

    @Override
    public void close() {
        driver.handle().descendants().toList().forEach(ProcessHandle::destroyForcibly);
        driver.close();
    }
}
