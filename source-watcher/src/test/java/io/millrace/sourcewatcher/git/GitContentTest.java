package io.millrace.sourcewatcher.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.git.GitFolder;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.junit.jupiter.api.Test;

/** What goes into a GitRepository's artifact. */
class GitContentTest extends WithGit {
    @Test
    void twoInstancesMakeTheSameArchiveWithFluxsNamesAndModes() throws Exception {
        origin.write("dir/é.sh", "#!/bin/sh\n").write("logo.png", "x").write(".gitignore", "tmp");
        Files.setPosixFilePermissions(origin.path().resolve("dir/é.sh"), PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.createSymbolicLink(origin.path().resolve("link"), Path.of("a.yaml"));
        String revision = origin.commit("First");

        FetchResult.Stored one = fixture.stored(source(""));
        Path file = Files.write(
                fixture.folder.resolve("one.tar.gz"), fixture.content(one).bytes("", Integer.MAX_VALUE));
        fixture.loseStore();

        assertThat(one.revision()).isEqualTo(revision);
        assertThat(one.archive().path())
                .isEqualTo("gitrepository/shop/app/" + origin.run("rev-parse", "HEAD") + ".tar.gz");
        assertThat(one.archive().digest())
                .isEqualTo(fixture.stored(source("")).archive().digest())
                .isEqualTo(Digests.of(file));
        assertThat(entries(file)).containsExactly("a.yaml 600", "dir/ 750", "dir/é.sh 700");
    }

    @Test
    void oneIgnorePatternSwitchesOffTheDefaultsAndTheSpecHasTheLastWord() throws Exception {
        origin.write(".sourceignore", "\uFEFF/*\r\n# but\r\n!/deploy\r\n")
                .write("deploy/logo.png", "x")
                .write("deploy/.sourceignore", "*.md")
                .write("deploy/README.md", "x")
                .commit("First");

        assertThat(fixture.files(source(""))).containsOnlyKeys("deploy/.sourceignore", "deploy/logo.png");
        GitRepository source = source("ignore: '!*.md'");
        assertThat(fixture.files(source)).containsKey("deploy/README.md");
        assertThat(Json.text(fixture.status(source), "/observedIgnore")).isEqualTo("!*.md");
        fixture.stored(source(""));
        assertThat(fixture.status(source).has("observedIgnore")).isFalse();
    }

    @Test
    void aSparseCheckoutHoldsOnlyItsFolders() throws Exception {
        origin.write("apps/web/a.yaml", "")
                .write("apps/web-2/a.yaml", "")
                .write("apps/b.yaml", "")
                .write("base/c.yaml", "")
                .commit("First");

        assertThat(fixture.files(source("sparseCheckout: [./apps/web, base/]")))
                .containsOnlyKeys("apps/web/a.yaml", "base/c.yaml");
        assertThat(fixture.failure(source("sparseCheckout: [apps/db]")))
                .endsWith("'apps/db' does not exist in repository");
    }

    @Test
    void submodulesComeAtTheirCommitsAndOnlyTheOriginGetsTheCredentials() throws Exception {
        GitFolder inner = repository("inner").write("inner.yaml", "pinned");
        GitFolder library = repository("library").write("library.yaml", "");
        link(library, "deep", fixture.serve(backend) + "/inner", inner.commit("Pinned"));
        inner.write("inner.yaml", "later").commit("Later");
        link(origin, "vendor/library", "../library", library.commit("First"));
        origin.commit("First");
        secret.put("bearerToken", "token");

        assertThat(fixture.files(source(""))).containsOnlyKeys("a.yaml");
        assertThat(fixture.files(source("recurseSubmodules: true")))
                .containsOnlyKeys("a.yaml", "vendor/library/library.yaml", "vendor/library/deep/inner.yaml")
                .containsValue("pinned");
        assertThat(requests).allMatch(request -> request.startsWith("/inner") != request.contains("Bearer token"));

        link(origin, "vendor/library", "file://" + library.path(), library.commit("Second"));
        origin.commit("Second");
        assertThat(fixture.failure(source("recurseSubmodules: true")))
                .startsWith("GitOperationFailed")
                .contains("vendor/library", "must be http, https or ssh");
    }

    @Test
    void anIncludeIsCopiedFromWhicheverInstanceHasIt() throws Exception {
        origin.commit("First");
        GitFolder base = repository("base").write("deploy/b.yaml", "one").write("other.yaml", "");
        base.commit("First");
        GitRepository source = source(
                "include: [{repository: {name: base}, fromPath: ./deploy}, {repository: {name: base}, fromPath: other.yaml, toPath: x/y.yaml}]");
        assertThat(fixture.failure(source)).startsWith("NotFound");
        String spec = "url: '" + url.replace("/app", "/base") + "', ref: {branch: main}";
        GitRepository included = fixture.put(GitRepository.class, "base", spec);
        assertThat(fixture.failure(source)).startsWith("NoArtifact");
        assertThat(fixture.condition(source, "IncludeUnavailable")).startsWith("True");

        fixture.stored(included);
        fixture.loseStore();
        assertThat(fixture.files(source)).containsOnlyKeys("a.yaml", "base/b.yaml", "x/y.yaml");
        assertThat(fixture.condition(source, "IncludeUnavailable")).isEmpty();
        base.write("deploy/b.yaml", "two").commit("Second");
        fixture.stored(included);
        assertThat(fixture.files(source)).containsEntry("base/b.yaml", "two");

        assertThat(fixture.failure(source("include: [{repository: {name: base}, toPath: ../up}]")))
                .contains("points outside");
        assertThat(fixture.failure(
                        fixture.put(GitRepository.class, "base", spec + ", include: [{repository: {name: app}}]")))
                .contains("leads back");
    }

    @Test
    void aTreeThatNamesBillionsOfFilesIsRefused() throws Exception {
        origin.commit("First");
        String tree = origin.run("rev-parse", "HEAD^{tree}");
        for (int level = 0; level < 5; level++) {
            try (OutputStream out = Files.newOutputStream(origin.path().resolve("tree"))) {
                for (int i = 0; i < 100; i++) {
                    // Long names reach the limit soonest, and sort quickly if they differ at the start.
                    String name = (100 + i) + (level == 0 ? "d".repeat(1_900) : "");
                    out.write(("40000 " + name + "\0").getBytes(UTF_8));
                    out.write(HexFormat.of().parseHex(tree));
                }
            }
            tree = origin.run("hash-object", "-w", "-t", "tree", "tree");
        }
        origin.run("update-ref", "HEAD", origin.run("commit-tree", "-m", "Bomb", tree));

        assertThat(fixture.failure(source(""))).contains("more than the limit of 1000000 files or 64 MiB of paths");
    }

    @Test
    void anObjectPastTheLimitIsRefusedAndTheArtifactStays() throws Exception {
        String first = origin.commit("First");
        GitRepository source = source("");
        fixture.stored(source);
        try (java.io.RandomAccessFile file =
                new java.io.RandomAccessFile(origin.path().resolve("zeros").toFile(), "rw")) {
            file.setLength(101 << 20);
        }
        origin.run("config", "core.compression", "1");
        origin.commit("Second");
        assertThat(fixture.failure(source)).contains("Object too large");
        assertThat(Json.text(fixture.status(source), "/artifact/revision")).isEqualTo(first);

        String reverted = origin.delete("zeros").commit("Revert");
        assertThat(fixture.stored(source))
                .returns(reverted, FetchResult.Stored::revision)
                .returns(true, stored -> stored.commits().truncated());
    }

    @Test
    void aPackThatAnnouncesBillionsOfObjectsIsRefused() {
        assertThatThrownBy(() -> new TransferLimits()
                        .toDisk(new ByteArrayInputStream(HexFormat.of().parseHex("5041434b00000002f7359400"))))
                .hasMessageContaining("limit of 2000000 objects");
    }

    @Test
    void aPatternThatWouldMatchWithoutEndIsRefusedOrLeftAtTheTimeout() throws Exception {
        origin.write("a".repeat(100), "").commit("First");

        assertThat(fixture.failure(source("ignore: '" + "*a".repeat(12) + "*b'")))
                .contains("more than the limit of 4 wildcards");
        assertThat(fixture.failure(source("timeout: 1s, ignore: \"" + "*a*a*a*[b]\\n".repeat(2_000) + "\"")))
                .endsWith("timeout of 1s");
    }

    private static void link(GitFolder parent, String path, String url, String revision) throws Exception {
        parent.write(".gitmodules", "[submodule \"one\"]\r\n\tpath = ./%s/\r\n\turl = %s\r\n".formatted(path, url));
        Files.createDirectories(parent.path().resolve(path));
        parent.run("update-index", "--add", "--cacheinfo", "160000," + revision.replaceFirst(".*:", "") + "," + path);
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
