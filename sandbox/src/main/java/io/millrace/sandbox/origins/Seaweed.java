package io.millrace.sandbox.origins;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.sandbox.Ports;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.programs.ProgramCache;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** SeaweedFS with its S3 gateway, which takes one pair of keys, and with its telemetry off. */
public final class Seaweed implements AutoCloseable {
    public static final String ACCESS_KEY = "millrace-access";
    public static final String SECRET_KEY = "millrace-secret";

    private static final List<String> PORT_FLAGS = List.of(
            "s3.port",
            "filer.port",
            "master.port",
            "volume.port",
            "s3.port.grpc",
            "filer.port.grpc",
            "master.port.grpc",
            "volume.port.grpc");

    private final int port = Ports.freeFrom(27_000).base();
    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();
    private final Child child;

    public Seaweed(ProgramCache programs, Path folder) throws IOException, InterruptedException {
        Files.writeString(Files.createDirectories(folder).resolve("s3.json"), """
        {"identities": [{"name": "reader", "actions": ["Read", "List"], "credentials": [{"accessKey": "%s", "secretKey": "%s"}]}]}
        """.formatted(ACCESS_KEY, SECRET_KEY));
        List<String> command = new ArrayList<>(List.of(
                programs.install(Program.SEAWEEDFS).toString(),
                "server",
                "-dir=" + folder,
                "-ip=" + Ports.HOST,
                "-ip.bind=" + Ports.HOST,
                "-master.telemetry=false",
                "-master.peers=none",
                "-master.volumeSizeLimitMB=64",
                "-volume.max=100",
                "-volume.minFreeSpace=0",
                // A write that waits for a new volume sometimes backs off for many seconds.
                "-filer.saveToFilerLimit=65536",
                "-s3",
                "-s3.config=s3.json",
                "-s3.port.iceberg=0"));
        PORT_FLAGS.forEach(flag -> command.add("-" + flag + "=" + (port + PORT_FLAGS.indexOf(flag))));
        child = ServerProcess.start(command, folder, port);
    }

    public String endpoint() {
        return Ports.HOST + ":" + port;
    }

    /** {@code path} is a bucket and a key. The bucket is made if need be. */
    public void put(String path, String content) throws IOException, InterruptedException {
        send("PUT", path, content);
    }

    public void delete(String path) throws IOException, InterruptedException {
        send("DELETE", path, "");
    }

    private void send(String method, String path, String content) throws IOException, InterruptedException {
        URI url = URI.create("http://" + Ports.HOST + ":" + (port + 1) + "/buckets/"
                + URLEncoder.encode(path, UTF_8).replace("+", "%20").replace("%2F", "/"));
        HttpResponse<String> answer = http.send(
                HttpRequest.newBuilder(url)
                        .method(method, HttpRequest.BodyPublishers.ofString(content))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        if (answer.statusCode() >= 300) {
            throw new IOException(method + " " + url + " failed: " + answer.body());
        }
    }

    @Override
    public void close() {
        child.close();
    }
}
