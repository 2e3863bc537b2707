package io.millrace.sandbox.git;

import io.millrace.sandbox.Ports;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.programs.ProgramCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import org.apache.sshd.common.keyprovider.FileKeyPairProvider;
import org.apache.sshd.server.SshServer;
import org.apache.sshd.server.config.keys.AuthorizedKeysAuthenticator;
import org.apache.sshd.server.shell.InvertedShellWrapper;
import org.apache.sshd.server.shell.ProcessShell;

/**
 * Serves the repositories under a folder, read-only, through {@code git upload-pack} over SSH. OpenSSH makes the keys.
 * Its server is not used, since under root it needs an account of its own.
 */
public final class GitOverSsh implements AutoCloseable {
    private final SshServer server = SshServer.setUpDefaultServer();
    private final ProgramCache programs;
    private final Path keys;

    public GitOverSsh(ProgramCache programs, Path root, Path keys) throws IOException, InterruptedException {
        this.programs = programs;
        this.keys = Files.createDirectories(keys);
        String git = programs.install(Program.GIT).toString();
        server.setHost(Ports.HOST);
        server.setKeyPairProvider(
                new FileKeyPairProvider(generate("host-ecdsa", "ecdsa", ""), generate("host-ed25519", "ed25519", "")));
        server.setPublickeyAuthenticator((user, key, session) -> user.equals("git")
                && new AuthorizedKeysAuthenticator(keys.resolve("authorized")).authenticate(user, key, session));
        server.setCommandFactory((channel, command) -> new InvertedShellWrapper(
                new ProcessShell(git, "upload-pack", root + command.replaceFirst("^git-upload-pack '(.*)'$", "$1"))));
        server.start();
    }

    public String url() {
        return "ssh://git@" + Ports.HOST + ":" + server.getPort();
    }

    /** The line of {@code known_hosts} for the host's {@code ecdsa} or {@code ed25519} key. */
    public String knownHost(String type) throws IOException {
        return "[" + Ports.HOST + "]:" + server.getPort() + " "
                + Files.readString(keys.resolve("host-" + type + ".pub"));
    }

    /** Makes a private key, which from now on is the only one that gets in. */
    public String authorize(String type, String passphrase) throws IOException, InterruptedException {
        Path key = generate("user", type, passphrase);
        Files.copy(keys.resolve("user.pub"), keys.resolve("authorized"), StandardCopyOption.REPLACE_EXISTING);
        return Files.readString(key);
    }

    private Path generate(String name, String type, String passphrase) throws IOException, InterruptedException {
        Files.deleteIfExists(keys.resolve(name));
        Child.run(
                programs.install(Program.SSH_KEYGEN),
                keys,
                Map.of(),
                "-q",
                "-t",
                type,
                "-N",
                passphrase,
                "-C",
                name,
                "-f",
                name);
        return keys.resolve(name);
    }

    @Override
    public void close() throws IOException {
        server.stop(true);
    }
}
