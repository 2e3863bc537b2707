package io.millrace.sourcewatcher.git;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpHandler;
import io.millrace.events.Commit;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.git.GitBackend;
import io.millrace.sandbox.programs.Program;
import io.millrace.sourcewatcher.FetchFixture;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a GitRepository follows, and how little it asks of the server. */
class GitRefsTest extends WithGit {
    @Test
    void eachKindOfRefGivesFluxsRevision() throws Exception {
        origin.commit("First");
        String first = head();
        origin.run("tag", "v1.0.0");
        origin.run("tag", "--annotate", "--message=Release", "apps/v1");
        origin.run("update-ref", "refs/pull/7/head", "HEAD");
        origin.run("branch", "master");
        origin.write("a.yaml", "a: 2\n").commit("Second");
        String commit = "commit: '" + first.substring("sha1:".length()) + "'";

        for (Map.Entry<String, String> ref : Map.of(
                        "",
                        "master@",
                        "tag: apps/v1, branch: main",
                        "apps/v1@",
                        "semver: '1.x', tag: none",
                        "v1.0.0@",
                        "name: refs/pull/7/head, semver: '9'",
                        "refs/pull/7/head@",
                        "name: 'refs/tags/apps/v1^{}'",
                        "refs/tags/apps/v1^{}@",
                        commit + ", tag: none",
                        "",
                        commit + ", branch: main",
                        "main@")
                .entrySet()) {
            fixture.loseStore();
            GitRepository source = source("ref: {" + ref.getKey() + "}");
            assertThat(fixture.stored(source).revision()).as(ref.getKey()).isEqualTo(ref.getValue() + first);
            assertThat(fixture.files(source)).containsEntry("a.yaml", "a: 1\n");
        }
    }

    @Test
    void aRangeTakesTheHighestTagAndOfEqualOnesTheLaterCommit() throws Exception {
        String tree = origin.run("rev-parse", origin.commit("First").replaceFirst(".*:", "") + "^{tree}");
        for (String tag : List.of("v1.9.0", "1.11.0-rc.1", "2.0.0", "1.12", "20260101")) {
            origin.run("tag", tag);
        }
        GitRepository source = source("ref: {semver: '>=1.0.0 <2'}");
        assertThat(fixture.stored(source).revision()).startsWith("v1.9.0@");

        for (String build : List.of("a 1700000200", "b 1700000100")) {
            origin.write(
                    "commit",
                    "tree %s\nauthor M <m@localhost> %2$s +0000\ncommitter M <m@localhost> %2$s +0000\n\nBuild\n"
                            .formatted(tree, build.substring(2)));
            origin.run("tag", "1.10.0+" + build.charAt(0), origin.run("hash-object", "-w", "-t", "commit", "commit"));
        }
        assertThat(fixture.stored(source).revision()).startsWith("1.10.0+a@");
        requests.clear();
        fixture.stored(source);
        assertThat(requests).noneMatch(request -> request.endsWith("fetch"));
        assertThat(fixture.failure(source("ref: {semver: '>=3'}"))).endsWith("no match found for semver: >=3");
        assertThat(fixture.failure(source("ref: {semver: newest}"))).endsWith("'newest' is not a semver range");
    }

    @Test
    void anUnchangedPollAsksOnlyForRefsAndAChangedOneForWhatIsNew() throws Exception {
        origin.write(
                        "large",
                        new Random(1).longs(40_000).mapToObj(Long::toHexString).collect(joining()))
                .commit("First");
        GitRepository source = source("");
        fixture.stored(source);
        requests.clear();
        fixture.stored(source);
        assertThat(requests).containsExactly("/app/git-upload-pack null ls-refs");

        origin.write("a.yaml", "a: 2\n").commit("Second");
        fixture.stored(source);
        assertThat(packSizes()).hasSize(2).anyMatch(size -> size > 300_000).anyMatch(size -> size < 1_000);
    }

    @Test
    void aServerThatHasChangedSinceItWasLastAskedIsAskedAfresh() throws Exception {
        AtomicReference<HttpHandler> server = new AtomicReference<>(backend);
        origin.commit("First");
        HttpHandler old =
                new GitBackend(FetchFixture.TOOLBOX.install(Program.GIT), fixture.folder.resolve("origin"), false);
        HttpHandler moved = exchange ->
                FetchFixture.answer(exchange, 301, "", "Location", url.replace("/app", "") + exchange.getRequestURI());
        GitRepository source = at(fixture.serve(exchange -> server.get().handle(exchange)) + "/app");

        for (HttpHandler next : List.of(backend, old, backend, moved)) {
            server.set(next);
            String revision = origin.commit("Next");
            assertThat(fixture.stored(source).revision()).isEqualTo(revision);
        }
    }

    @Test
    void smallPacksAreJoinedAndTheLargeOneIsNeverFetchedAgain() throws Exception {
        byte[] noise = new byte[100_000];
        new Random(1).nextBytes(noise);
        origin.write("noise.txt", Base64.getEncoder().encodeToString(noise)).commit("First");
        GitRepository source = source("");
        fixture.stored(source);
        Path large = packs().get(0);
        for (int commit = 0; commit < SmallPacks.MANY + 1; commit++) {
            origin.write("file-" + commit, "text " + commit).commit("Next");
            assertThat(fixture.stored(source).commits().list()).hasSize(1);
        }

        assertThat(packs()).hasSizeLessThan(SmallPacks.MANY / 2).contains(large);
        // Another spec packs the archive again, from the objects alone.
        assertThat(fixture.files(source("ignore: noise.txt")))
                .containsEntry("file-0", "text 0")
                .containsEntry("file-9", "text 9");
    }

    @Test
    void theCacheStartsAfreshPastItsBound() throws Exception {
        origin.commit("First");
        GitRepository source = source("");
        fixture.stored(source);
        Path pack = packs().get(0);
        for (int i = 0; i < ObjectCache.MAX_PACKS; i++) {
            Files.createFile(pack.resolveSibling("pack-" + i + ".pack"));
        }
        String revision = origin.commit("Second");

        assertThat(fixture.stored(source).revision()).isEqualTo(revision);
        assertThat(packs()).hasSize(1).doesNotContain(pack);
    }

    @Test
    void aPinnedCommitComesEvenFromAServerThatGivesOutOnlyTips() throws Exception {
        String first = origin.commit("First").replaceFirst(".*:", "");
        origin.commit("Second");
        Path git = Files.writeString(
                fixture.folder.resolve("git"),
                "#!/bin/sh\nGIT_PROTOCOL= exec '" + FetchFixture.TOOLBOX.install(Program.GIT) + "' \"$@\"\n");
        Files.setPosixFilePermissions(git, PosixFilePermissions.fromString("rwx------"));
        String old = fixture.serve(new GitBackend(git, fixture.folder.resolve("origin"))) + "/app";

        assertThat(fixture.stored(source("url: '" + old + "', ref: {commit: '" + first + "'}"))
                        .revision())
                .isEqualTo("sha1:" + first);
        assertThat(fixture.failure(source("ref: {commit: " + "a".repeat(40) + "}")))
                .contains("has no commit aaaa");
        assertThat(fixture.failure(source("ref: {commit: abc}")))
                .startsWith("stalled")
                .contains("40 hex digits");
    }

    @Test
    void aCommitThatIsPinnedToABranchMustBeOnIt() throws Exception {
        String first = origin.commit("First").replaceFirst(".*:", "");
        for (int i = 0; i < CommitLog.MAX_COMMITS + 5; i++) {
            origin.commit("Commit " + i);
        }
        fixture.stored(source(""));
        String stranger = origin.run("commit-tree", "-m", "From a fork", "HEAD^{tree}");
        origin.run("update-ref", "refs/pull/1/head", stranger);

        assertThat(fixture.stored(source("ref: {branch: main, commit: '" + first + "'}"))
                        .revision())
                .isEqualTo("main@sha1:" + first);
        assertThat(fixture.failure(source("ref: {branch: main, commit: '" + stranger + "'}")))
                .contains("the branch 'main'", "has no commit " + stranger);
    }

    @Test
    void theCommitsBetweenTwoRevisionsAreListedNewestFirstAndBounded() throws Exception {
        origin.commit("First");
        GitRepository source = source("");
        fixture.stored(source);
        origin.commit("Second\n\nWith a body");
        origin.commit("Third");

        FetchResult.Stored next = fixture.stored(source);
        assertThat(next.commits().list()).map(Commit::getSubject).containsExactly("Third", "Second");
        assertThat(next.commits().truncated()).isFalse();

        for (int i = 0; i <= CommitLog.MAX_COMMITS; i++) {
            origin.commit("Commit " + i);
        }
        assertThat(fixture.stored(source))
                .returns(true, stored -> stored.commits().truncated())
                .returns(
                        CommitLog.MAX_COMMITS, stored -> stored.commits().list().size());
    }

    @Test
    void aCommitSaysWhoMadeItAndWhichFilesItChangedAndAMergeOnlyItsOwn() throws Exception {
        origin.write("old.yaml", "1").commit("First");
        GitRepository source = source("");
        fixture.stored(source);
        origin.run("checkout", "-b", "topic");
        origin.write("apps/blå.yaml", "1").delete("old.yaml").run("add", "--all");
        origin.run(
                "commit",
                "--author=Ada <ada@example.com>",
                "--message=Move it\n\nWhy.\n\nApproved-by: Grace <grace@example.com>");
        origin.run("checkout", "main");
        origin.write("README.md", "1").commit("Beside it");
        origin.run("merge", "--message=Merge", "topic");

        FetchResult.Commits commits = fixture.stored(source).commits();

        assertThat(commits.list())
                .map(commit -> commit.getSubject() + " " + commit.getPaths())
                .containsExactlyInAnyOrder("Merge []", "Beside it [README.md]", "Move it [apps/blå.yaml, old.yaml]");
        assertThat(commits.list())
                .filteredOn(commit -> commit.getAuthor().equals("Ada"))
                .singleElement()
                .returns("ada@example.com", Commit::getAuthorEmail)
                .returns("Millrace", Commit::getCommitter)
                .returns(false, Commit::getVerified)
                .returns(List.of("Approved-by: Grace <grace@example.com>"), Commit::getTrailers);
        assertThat(commits.removed()).isEmpty();
    }

    @Test
    void aBranchThatIsSetBackBlamesNoCommit() throws Exception {
        origin.commit("First");
        origin.write("a.yaml", "a: 2").commit("Second");
        String third = origin.write("a.yaml", "a: 3").commit("Third");
        GitRepository source = source("");
        fixture.stored(source);
        origin.run("reset", "--hard", "HEAD^");

        FetchResult.Commits commits = fixture.stored(source).commits();

        assertThat(commits.removed()).map(hash -> "main@sha1:" + hash).containsExactly(third);
        assertThat(commits.list())
                .map(commit -> commit.getSubject() + " " + commit.getPaths())
                .containsExactly("Second []");
    }

    @Test
    void aForcePushIsFollowed() throws Exception {
        String first = origin.commit("First");
        origin.write("b.yaml", "b: 1\n").commit("Second");
        GitRepository source = source("");
        fixture.stored(source);

        origin.run("reset", "--hard", "HEAD~1");
        assertThat(fixture.stored(source).revision()).isEqualTo(first);
        assertThat(fixture.files(source)).containsOnlyKeys("a.yaml");

        origin.run("checkout", "--orphan", "other");
        origin.write("c.yaml", "c: 1\n").commit("Unrelated");
        origin.run("branch", "--move", "--force", "main");
        assertThat(fixture.files(source)).containsOnlyKeys("a.yaml", "c.yaml");
    }

    @Test
    void aLostStoreIsRebuiltToTheSameDigestWithoutMovingOn() throws Exception {
        origin.commit("First");
        String digest = fixture.stored(source("")).archive().digest();
        origin.write("a.yaml", "a: 2\n").commit("Second");

        for (String spec : List.of("suspend: true", "ref: {branch: missing}")) {
            fixture.loseStore();
            GitRepository source = source(spec);
            FetchResult.ArtifactFile restored = fixture.fetch(source).restored().orElseThrow();
            assertThat(restored.digest()).isEqualTo(digest);
            assertThat(Json.text(fixture.status(source), "/artifact/url")).isEqualTo(restored.url());
        }
    }

    @Test
    void aSuspendedSourceThatFluxPackedIsPackedAgain() throws Exception {
        String revision = origin.commit("First");
        origin.commit("Second");
        GitRepository source = source("suspend: true");
        source.setStatus(new GitRepository.Status(
                1L, List.of(), null, new Artifact("path", "http://flux", revision, "sha256:flux", "", 1L, Map.of())));

        FetchResult.ArtifactFile restored = fixture.fetch(source).restored().orElseThrow();

        assertThat(fixture.status(source).path("artifact").toString())
                .contains(revision, restored.digest(), restored.url());
    }

    private List<Long> packSizes() throws IOException {
        return packs().stream().map(pack -> pack.toFile().length()).toList();
    }

    private List<Path> packs() throws IOException {
        try (Stream<Path> files = Files.walk(fixture.caches())) {
            return files.filter(file -> file.toString().endsWith(".pack")).toList();
        }
    }

    @Test
    void aServerWithoutProtocolV2GivesEachPushAtTheFirstTry() throws Exception {
        origin.commit("First");
        for (int i = 0; i < 30; i++) {
            origin.run("checkout", "--quiet", "-b", "topic" + i);
            origin.write(i + ".txt", "x").commit("Topic");
            origin.run("checkout", "--quiet", "main");
            origin.run("merge", "--quiet", "--no-ff", "--message=Merge", "topic" + i);
        }
        GitRepository source = at(fixture.serve(new GitBackend(
                        FetchFixture.TOOLBOX.install(Program.GIT), fixture.folder.resolve("origin"), false))
                + "/app");
        fixture.stored(source);
        for (int push = 0; push < 3; push++) {
            String revision = origin.write("next.txt", "x" + push).commit("Next");
            FetchResult.Stored stored = fixture.stored(source);
            assertThat(stored.revision()).isEqualTo(revision);
            assertThat(stored.commits().list()).hasSize(1);
        }
    }
}
