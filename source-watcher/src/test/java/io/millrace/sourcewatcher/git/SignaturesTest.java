package io.millrace.sourcewatcher.git;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.sourcewatcher.FetchFixture;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Commits and tags that the real git signs with the real GnuPG. */
class SignaturesTest extends WithGit {
    private static final String VERIFY = "verify: {secretRef: {name: keys}, mode: %s}";

    private Path gpg;
    private Path home;

    @BeforeEach
    void makeKeys() throws Exception {
        gpg = FetchFixture.TOOLBOX.install(Program.of("gpg", "gnupg=2.5.18"));
        home = Files.createDirectory(
                fixture.folder.resolve("gpg"),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        fixture.own(() -> Child.run(
                gpg.resolveSibling("gpgconf"), home, Map.of("GNUPGHOME", home.toString()), "--kill", "gpg-agent"));
        Path wrapper = Files.writeString(
                home.resolve("sign"), "#!/bin/sh\nexec '" + gpg + "' --homedir '" + home + "' \"$@\"\n");
        Files.setPosixFilePermissions(wrapper, PosixFilePermissions.fromString("rwx------"));
        origin.run("config", "gpg.program", wrapper.toString());
        gpg("--quick-generate-key", "ada", "ed25519", "cert");
        gpg("--quick-add-key", fingerprint("ada"), "rsa2048", "sign");
        gpg("--quick-generate-key", "eve", "ed25519", "sign");
        fixture.secrets.put(
                "keys", Map.of("ada.asc", gpg("--armor", "--export", "ada").replace("\n", "\r\n")));
        origin.run("add", "--all");
    }

    @Test
    void onlyACommitThatAValidKeySignedIsStored() throws Exception {
        origin.run("commit", "--gpg-sign=ada", "--message=Signé\n\ngpgsig in the body");
        String good = "main@" + head();
        GitRepository source = source(VERIFY.formatted("head"));
        String digest = fixture.stored(source).archive().digest();
        String verified = "True Succeeded: verified signature of\n\t- commit '" + origin.run("rev-parse", "HEAD")
                + "' with key '" + fingerprint("ada").substring(24) + "'";
        assertThat(fixture.condition(source, "SourceVerified")).isEqualTo(verified);

        origin.write("forged", origin.run("cat-file", "commit", "HEAD").replace("Signé", "Forged") + "\n");
        origin.run("update-ref", "HEAD", origin.run("hash-object", "-w", "-t", "commit", "forged"));
        assertThat(fixture.failure(source)).startsWith("InvalidCommitSignature");
        origin.run("commit", "--allow-empty", "--gpg-sign=eve", "--message=By a stranger");
        assertThat(fixture.failure(source)).endsWith("no valid key in the Secret made its signature");
        origin.commit("Unsigned");
        assertThat(fixture.failure(source)).endsWith("it is not signed");
        assertThat(fixture.condition(source, "SourceVerified")).startsWith("False InvalidCommitSignature");
        fixture.loseStore();
        assertThat(fixture.fetch(source).restored())
                .map(FetchResult.ArtifactFile::digest)
                .contains(digest);
        assertThat(Json.text(fixture.status(source), "/artifact/revision")).isEqualTo(good);

        origin.run("reset", "--hard", good.replaceFirst(".*:", ""));
        fixture.stored(source);
        assertThat(fixture.condition(source, "SourceVerified")).isEqualTo(verified);

        Path revocation = home.resolve("openpgp-revocs.d/" + fingerprint("ada") + ".rev");
        gpg(
                "--import",
                Files.writeString(revocation, Files.readString(revocation).replace(":-----", "-----"))
                        .toString());
        fixture.secrets.put("keys", Map.of("ada.asc", gpg("--armor", "--export", "ada")));
        assertThat(fixture.failure(source(VERIFY.formatted("HEAD")))).startsWith("InvalidCommitSignature");
        fixture.stored(source(""));
        assertThat(fixture.condition(source, "SourceVerified")).isEmpty();
    }

    @Test
    void eachCommitSaysWhetherItsOwnSignatureWasVerified() throws Exception {
        origin.run("commit", "--gpg-sign=ada", "--message=First");
        GitRepository source = source(VERIFY.formatted("HEAD"));
        fixture.stored(source);
        origin.commit("Unsigned");
        origin.run("commit", "--allow-empty", "--gpg-sign=eve", "--message=Stranger");
        origin.run("commit", "--allow-empty", "--gpg-sign=ada", "--message=Signed");

        assertThat(fixture.stored(source).commits().list())
                .map(commit -> commit.getSubject() + " " + commit.getVerified())
                .containsExactly("Signed true", "Stranger false", "Unsigned false");
    }

    @Test
    void theModeSaysWhetherTheTagMustBeSignedToo() throws Exception {
        origin.commit("Unsigned");
        origin.run("tag", "--local-user=ada", "--message=Release", "signed");
        origin.run("tag", "--local-user=eve", "--message=Release", "stranger");
        origin.run("tag", "light");
        String tag = VERIFY.formatted("Tag");

        GitRepository source = source("ref: {tag: signed}, " + tag);
        fixture.stored(source);
        assertThat(fixture.condition(source, "SourceVerified")).contains("tag 'signed@");
        assertThat(fixture.failure(source("ref: {tag: signed}, " + VERIFY.formatted("TagAndHEAD"))))
                .startsWith("InvalidCommitSignature");
        assertThat(fixture.failure(source("ref: {tag: stranger}, " + tag))).startsWith("InvalidTagSignature");
        assertThat(fixture.failure(source("ref: {tag: light}, " + tag))).startsWith("InvalidGitObject");
        origin.run("update-ref", "refs/tags/9.9.9", "refs/tags/signed");
        assertThat(fixture.failure(source("ref: {semver: '*'}, " + tag))).endsWith("signed under another name");
        assertThat(fixture.failure(source(tag))).startsWith("stalled InvalidVerificationMode");
        fixture.secrets.put("keys", Map.of("ada.asc", "not a key"));
        assertThat(fixture.failure(source("ref: {tag: signed}, " + tag)))
                .startsWith("VerificationError")
                .contains("ada.asc");
    }

    private String fingerprint(String user) throws Exception {
        return gpg("--with-colons", "--list-keys", user).replaceFirst("(?s).*?fpr:+([0-9A-F]+):.*", "$1");
    }

    private String gpg(String... arguments) throws Exception {
        return Child.run(
                gpg,
                home,
                Map.of("GNUPGHOME", home.toString()),
                Stream.concat(Stream.of("--batch", "--passphrase="), Stream.of(arguments))
                        .toArray(String[]::new));
    }
}
