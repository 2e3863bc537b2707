package io.millrace.sourcewatcher.git;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpHandler;
import io.millrace.events.Commit;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.service.Closer;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.SelfSigned;
import io.millrace.sandbox.git.GitBackend;
import io.millrace.sandbox.git.GitFolder;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.programs.Toolbox;
import io.millrace.sourcewatcher.decide.Fetched;
import io.millrace.sourcewatcher.store.ArtifactStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The fetcher against the real git's HTTP backend. */
class GitFetcherTest {
    @TempDir
    Path folder;

    @AutoClose
    final Closer closer = new Closer();

    private final List<String> requests = new CopyOnWriteArrayList<>();
    private final Map<String, String> secret = new HashMap<>();
    private GitFolder origin;
    private HttpHandler backend;
    private String url;

    @BeforeEach
    void serve() throws Exception {
        Path git = new Toolbox(System.getenv(), System.err::println).install(Program.GIT);
        origin = new GitFolder(git, folder.resolve("origin/app")).write("a.yaml", "a: 1\n");
        backend = new GitBackend(git, folder.resolve("origin"));
        url = serve(exchange -> {
            requests.add(exchange.getRequestURI() + " "
                    + exchange.getRequestHeaders().getFirst("Authorization"));
            backend.handle(exchange);
        });
    }

    @Test
    void twoInstancesMakeTheSameArchiveWithFluxsNamesAndModes() throws Exception {
        origin.write("dir/é.sh", "#!/bin/sh\n").write("logo.png", "x").write(".gitignore", "tmp");
        Files.setPosixFilePermissions(origin.path().resolve("dir/é.sh"), PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.createSymbolicLink(origin.path().resolve("link"), Path.of("a.yaml"));
        String revision = origin.commit("First");

        Fetched.Stored one = stored("one", source(url));

        assertThat(one.revision()).isEqualTo(revision);
        assertThat(one.archive().path())
                .isEqualTo("gitrepository/shop/app/" + origin.run("rev-parse", "HEAD") + ".tar.gz");
        assertThat(one.archive().digest())
                .isEqualTo(stored("two", source(url)).archive().digest())
                .isEqualTo(Digests.of(file("one", one)));
        assertThat(entries(file("one", one))).containsExactly("a.yaml 600", "dir/ 750", "dir/é.sh 700");
    }

    @Test
    void oneIgnorePatternSwitchesOffTheDefaults() throws Exception {
        origin.write(".sourceignore", "\uFEFF/*\r\n# but\r\n!/deploy\r\n")
                .write("deploy/logo.png", "x")
                .write("deploy/.sourceignore", "*.md")
                .write("deploy/README.md", "x")
                .commit("First");

        assertThat(entries(file("one", stored("one", source(url)))))
                .containsExactly("deploy/ 750", "deploy/.sourceignore 600", "deploy/logo.png 600");
    }

    @Test
    void theCommitsBetweenTwoRevisionsAreListedNewestFirstAndBounded() throws Exception {
        origin.commit("First");
        GitRepository source = source(url);
        remember(source, stored("one", source));
        origin.commit("Second\n\nWith a body");
        origin.commit("Third");

        Fetched.Stored next = stored("one", source);
        assertThat(next.commits()).map(Commit::getSubject).containsExactly("Third", "Second");
        assertThat(next.truncated()).isFalse();

        for (int i = 0; i < 25; i++) {
            origin.commit("Commit " + i);
        }
        assertThat(stored("one", source))
                .returns(true, Fetched.Stored::truncated)
                .returns(20, stored -> stored.commits().size());
    }

    @Test
    void aForcePushIsFollowed() throws Exception {
        String first = origin.commit("First");
        origin.write("b.yaml", "b: 1\n").commit("Second");
        GitRepository source = source(url);
        remember(source, stored("one", source));
        origin.run("reset", "--hard", "HEAD~1");

        Fetched.Stored back = stored("one", source);

        assertThat(back.revision()).isEqualTo(first);
        assertThat(entries(file("one", back))).containsExactly("a.yaml 600");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "/"})
    void aRepositoryMayBeAtTheRootOfItsHost(String path) throws Exception {
        String revision = origin.commit("First");
        HttpHandler root = new GitBackend(
                new Toolbox(System.getenv(), System.err::println).install(Program.GIT),
                origin.path().resolve(".git"));

        assertThat(stored("one", source(serve(root).replace("/app", path))).revision())
                .isEqualTo(revision);
    }

    @Test
    void httpsNeedsTheSecretsAuthority() throws Exception {
        String revision = origin.commit("First");
        SelfSigned identity = new SelfSigned(folder);
        String secure =
                closer.own(LocalServer.https(identity.serverContext(), backend)).url() + "/app";

        assertThat(failed(source(secure)).message()).contains(secure).containsIgnoringCase("certif");
        secret.put("ca.crt", identity.pem());
        assertThat(stored("one", source(secure)).revision()).isEqualTo(revision);
    }

    @Test
    void credentialsGoToTheOriginAndNotWhereItRedirects() throws Exception {
        origin.commit("First");
        secret.putAll(Map.of("username", "user", "password", "pass"));
        stored("one", source(url));
        assertThat(requests).isNotEmpty().allMatch(request -> request.endsWith(" Basic dXNlcjpwYXNz"));

        requests.clear();
        stored("two", source(serve(exchange -> {
            exchange.getResponseHeaders().add("Location", url.replace("/app", "") + exchange.getRequestURI());
            exchange.sendResponseHeaders(302, -1);
            exchange.close();
        })));
        assertThat(requests).isNotEmpty().allMatch(request -> request.endsWith(" null"));
    }

    @Test
    void aFailureNamesItsCauseAndNoPassword() throws Exception {
        origin.commit("First");
        String locked = serve(exchange -> {
            exchange.getResponseHeaders().add("WWW-Authenticate", "Basic realm=\"git\"");
            exchange.sendResponseHeaders(401, -1);
            exchange.close();
        });

        assertThat(failed(source(locked.replace("//", "//user:hunter2@"))).message())
                .contains("authentication required")
                .doesNotContain("hunter2");
        assertThat(failed(source(url + "-missing")).message()).contains("app-missing", "not found");
        assertThat(failed(source("http://user:hunter2 @127.0.0.1/app")))
                .returns("URLInvalid", Fetched.Failed::reason)
                .extracting(Fetched.Failed::message)
                .asString()
                .doesNotContain("hunter2");
        origin.run("branch", "--move", "trunk");
        assertThat(failed(source(url)).message()).contains("couldn't find remote ref \"refs/heads/main\"");
    }

    @Test
    void aServerThatNeverAnswersIsLeftAtTheTimeout() throws Exception {
        assertThat(failed(source(serve(exchange -> {}), "300ms")).message())
                .endsWith("no answer within the timeout of 300ms");
    }

    private String serve(HttpHandler handler) throws IOException {
        return closer.own(LocalServer.http(0, handler)).url() + "/app";
    }

    private static GitRepository source(String url) {
        return source(url, "60s");
    }

    private static GitRepository source(String url, String timeout) {
        return Json.parse("""
                {"metadata": {"namespace": "shop", "name": "app"},
                 "spec": {"url": "%s", "interval": "1m", "timeout": "%s", "ref": {"branch": "main"}, "secretRef": {"name": "git"}}}
                """.formatted(url, timeout), GitRepository.class);
    }

    private static void remember(GitRepository source, Fetched.Stored stored) {
        Fetched.Archive archive = stored.archive();
        source.setStatus(new GitRepository.Status(
                1L,
                List.of(),
                null,
                new Artifact(
                        archive.path(),
                        archive.url(),
                        stored.revision(),
                        archive.digest(),
                        "",
                        archive.size(),
                        Map.of())));
    }

    private Fetched.Stored stored(String instance, GitRepository source) throws Exception {
        Fetched fetched = fetch(instance, source);
        assertThat(fetched).isInstanceOf(Fetched.Stored.class);
        return (Fetched.Stored) fetched;
    }

    private Fetched.Failed failed(GitRepository source) throws Exception {
        return (Fetched.Failed) fetch("one", source);
    }

    private Fetched fetch(String instance, GitRepository source) throws Exception {
        ArtifactStore store = new ArtifactStore(folder.resolve(instance), "http://" + instance);
        return new GitFetcher(folder.resolve(instance + "-git"), store, (namespace, name) -> Optional.of(secret))
                .fetch(source, true);
    }

    private Path file(String instance, Fetched.Stored stored) {
        return folder.resolve(instance).resolve(stored.archive().path());
    }

    private static List<String> entries(Path archive) throws IOException {
        List<String> entries = new ArrayList<>();
        try (TarArchiveInputStream tar =
                new TarArchiveInputStream(new GZIPInputStream(Files.newInputStream(archive)))) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                entries.add(entry.getName() + " " + Integer.toOctalString(entry.getMode()));
            }
        }
        return entries;
    }
}
