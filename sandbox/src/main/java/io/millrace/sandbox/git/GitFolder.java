package io.millrace.sandbox.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.platform.files.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** A Git repository with a work tree, changed by the real git and none of the user's settings. */
public final class GitFolder {
    private final Path git;
    private final Path folder;

    /** Opens the repository, which is created with the branch {@code main} if need be. */
    public GitFolder(Path git, Path folder) throws IOException, InterruptedException {
        this.git = git;
        this.folder = Files.createDirectories(folder);
        run("init", "--quiet", "--initial-branch=main");
    }

    public Path path() {
        return folder;
    }

    public GitFolder write(String name, String content) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(requireNonNull(file.getParent()));
        Files.writeString(file, content);
        return this;
    }

    public GitFolder delete(String name) throws IOException {
        Folders.delete(folder.resolve(name));
        return this;
    }

    /** Commits all changes, and returns the revision as Flux writes it. */
    public String commit(String message) throws IOException, InterruptedException {
        run("add", "--all");
        run(
                "-c",
                "user.name=Millrace",
                "-c",
                "user.email=millrace@localhost",
                "commit",
                "--quiet",
                "--allow-empty",
                "--message",
                message);
        return run("branch", "--show-current") + "@sha1:" + run("rev-parse", "HEAD");
    }

    /** Runs git here, and returns what it printed. */
    public String run(String... arguments) throws IOException, InterruptedException {
        Process process = command(git, arguments)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        process.getOutputStream().close();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
        if (process.waitFor() != 0) {
            throw new IOException("git " + String.join(" ", arguments) + " failed: " + output);
        }
        return output;
    }

    static ProcessBuilder command(Path git, String... arguments) {
        ProcessBuilder builder = new ProcessBuilder(git.toString());
        builder.command().addAll(List.of(arguments));
        builder.environment().clear();
        builder.environment().putAll(Map.of("GIT_CONFIG_NOSYSTEM", "1", "GIT_CONFIG_GLOBAL", "/dev/null"));
        return builder;
    }
}
