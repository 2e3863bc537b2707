package io.millrace.reconciler.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.Folders;
import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.http.Deadline;
import io.millrace.platform.http.Http;
import io.millrace.platform.http.Network;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.tool.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import okhttp3.Credentials;
import okhttp3.HttpUrl;
import okhttp3.Response;

/** The two ways to get a remote base. Each blocks, for at most its timeout. */
final class Fetches {
    private static final String PASSED_ON = "(?i)PATH|(https?|no|all)_proxy|SSL_CERT_(FILE|DIR)|GIT_SSL_CAINFO";

    private Fetches() {}

    static Path file(Network network, String url, Path folder, Duration timeout) throws IOException {
        String name = url.replaceFirst("[?#].*", "").replaceFirst(".*/", "");
        Path target = folder.resolve(name.matches("[\\w-][\\w.-]{0,200}") ? name : "file");
        HttpUrl address = HttpUrl.parse(url);
        if (address == null) {
            throw new IOException("it is not a valid URL");
        }
        String login = address.username().isEmpty() && address.password().isEmpty()
                ? ""
                : Credentials.basic(address.username(), address.password(), UTF_8);
        try (Deadline deadline = network.deadline(timeout)) {
            try (Response response = network.http(deadline, Optional.empty(), Optional.empty())
                    .withinScheme()
                    .send(Http.request(address, login))) {
                // The client's own messages would quote the URL, which may hold a token.
                if (!response.isSuccessful()) {
                    throw new IOException("the answer was HTTP " + response.code());
                }
                Files.copy(
                        new GuardedInputStream(
                                response.body().byteStream(),
                                GuardedInputStream.limit(
                                        YamlReader.MAX_BYTES,
                                        "it is larger than the limit of " + (YamlReader.MAX_BYTES >> 20) + " MiB")),
                        target);
                return target;
            } catch (IOException e) {
                throw deadline.left().isNegative()
                        ? new IOException("it took more than " + Durations.format(timeout))
                        : e;
            }
        }
    }

    /** Checks a commit out with no links, over HTTP or HTTPS only. The URL may hold a password, so it is no argument. */
    static void repository(Tool program, GitAddress address, Path folder, Duration timeout)
            throws IOException, InterruptedException {
        Map<String, String> environment = new HashMap<>(System.getenv());
        environment.keySet().removeIf(name -> !name.matches(PASSED_ON));
        environment.putAll(Map.of(
                "GIT_CONFIG_NOSYSTEM",
                "1",
                "GIT_TERMINAL_PROMPT",
                "0",
                "GIT_ALLOW_PROTOCOL",
                "http:https",
                "GIT_CONFIG_COUNT",
                "1",
                "GIT_CONFIG_KEY_0",
                "core.symlinks",
                "GIT_CONFIG_VALUE_0",
                "false"));
        Tool git = program.with(environment);
        long deadline = System.nanoTime() + timeout.toNanos();
        run(git, folder, deadline, "init", "--quiet");
        Files.writeString(
                folder.resolve(".git/config"),
                "[remote \"origin\"]\nurl = " + Json.write(address.repository()) + "\n",
                StandardOpenOption.APPEND);
        run(
                git,
                folder,
                deadline,
                "fetch",
                "--quiet",
                "--depth=1",
                "--no-tags",
                "--end-of-options",
                "origin",
                address.ref());
        List<String> files = run(git, folder, deadline, "ls-tree", "-r", "--format=%(objectsize)", "FETCH_HEAD")
                .lines()
                .toList();
        if (files.size() > Artifact.MAX_FILES
                || files.stream()
                                .filter(size -> size.matches("[0-9]+"))
                                .mapToLong(Long::parseLong)
                                .sum()
                        > Artifact.MAX_BYTES) {
            throw new IOException("it holds more than the limit of " + (Artifact.MAX_BYTES >> 20) + " MiB or "
                    + Artifact.MAX_FILES + " files");
        }
        run(git, folder, deadline, "checkout", "--quiet", "FETCH_HEAD");
        if (address.submodules() && Files.exists(folder.resolve(".gitmodules"))) {
            run(git, folder, deadline, "submodule", "--quiet", "update", "--init", "--recursive");
        }
        Folders.delete(folder.resolve(".git"));
    }

    private static String run(Tool git, Path folder, long deadline, String... arguments)
            throws IOException, InterruptedException {
        Tool.Result result =
                git.run(List.of(arguments), folder, Duration.ofNanos(deadline - System.nanoTime()), 16 << 20);
        if (result.exitCode() != 0) {
            throw new IOException(
                    "git " + arguments[0] + ": " + result.error().strip().replace(folder.toString(), "."));
        }
        return new String(result.output(), UTF_8);
    }
}
