package io.millrace.sourcewatcher.git;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpHandler;
import io.millrace.platform.resource.GitRepository;
import io.millrace.sandbox.git.GitBackend;
import io.millrace.sandbox.git.GitFolder;
import io.millrace.sandbox.programs.Program;
import io.millrace.sourcewatcher.FetchFixture;
import java.io.ByteArrayInputStream;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** A repository that the real git serves over HTTP, and a fixture to fetch it with. */
abstract class WithGit {
    @AutoClose
    final FetchFixture fixture = new FetchFixture();

    /** Each as its path, its Authorization header and, in Git's protocol, its command. */
    final List<String> requests = new CopyOnWriteArrayList<>();

    final Map<String, String> secret = new HashMap<>();
    GitFolder origin;
    HttpHandler backend;
    String url;

    @BeforeEach
    void serve() throws Exception {
        origin = repository("app").write("a.yaml", "a: 1\n");
        HttpHandler git = new GitBackend(FetchFixture.TOOLBOX.install(Program.GIT), fixture.folder.resolve("origin"));
        backend = exchange -> {
            byte[] body = exchange.getRequestBody().readAllBytes();
            exchange.setStreams(new ByteArrayInputStream(body), null);
            InputStream plain = new ByteArrayInputStream(body);
            String text = new String(
                    (exchange.getRequestHeaders().containsKey("Content-Encoding") ? new GZIPInputStream(plain) : plain)
                            .readAllBytes(),
                    UTF_8);
            String command = text.isEmpty() ? "" : text.contains("command=ls-refs") ? " ls-refs" : " fetch";
            requests.add(exchange.getRequestURI().getPath() + " "
                    + exchange.getRequestHeaders().getFirst("Authorization") + command);
            git.handle(exchange);
        };
        url = fixture.serve(backend) + "/app";
        fixture.secrets.put("git", secret);
    }

    GitFolder repository(String name) throws Exception {
        GitFolder repository = new GitFolder(
                FetchFixture.TOOLBOX.install(Program.GIT),
                fixture.folder.resolve("origin").resolve(name));
        repository.run("config", "user.name", "Millrace");
        repository.run("config", "user.email", "millrace@localhost");
        return repository;
    }

    /** The fields of {@code spec} replace the defaults. */
    GitRepository source(String spec) throws Exception {
        return fixture.put(
                GitRepository.class, "app", "url: '" + url + "', ref: {branch: main}, secretRef: {name: git}, " + spec);
    }

    GitRepository at(String otherUrl) throws Exception {
        return source("url: '" + otherUrl + "'");
    }

    String head() throws Exception {
        return "sha1:" + origin.run("rev-parse", "HEAD");
    }
}
