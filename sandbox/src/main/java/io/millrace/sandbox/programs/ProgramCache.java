package io.millrace.sandbox.programs;

import io.millrace.platform.files.Folders;
import io.millrace.platform.files.SearchPath;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A cache folder of installed programs. Several processes may share it. */
public final class ProgramCache {
    private static final Duration INSTALL_TIMEOUT = Duration.ofMinutes(20);

    private final Path cache;
    private final String searchPath;
    private final Consumer<String> progress;

    /** Uses {@code MILLRACE_CACHE_DIR}, else {@code millrace} in the user's cache folder. */
    public ProgramCache(Map<String, String> environment, Consumer<String> progress) {
        Path home = folder(environment, "HOME").orElse(Path.of(System.getProperty("user.home")));
        this.cache = folder(environment, "MILLRACE_CACHE_DIR")
                .orElse(folder(environment, "XDG_CACHE_HOME")
                        .orElse(home.resolve(".cache"))
                        .resolve("millrace"))
                .toAbsolutePath();
        this.searchPath = environment.getOrDefault("PATH", "");
        this.progress = progress;
    }

    /** Other parts of Millrace keep what they can make again here too. */
    public Path folder() {
        return cache;
    }

    /** The path of a program, which is installed first if need be. */
    public Path install(Program program) throws IOException, InterruptedException {
        return once(program.folderName(), prefix -> create(prefix, program.packages()))
                .resolve("bin")
                .resolve(program.executable());
    }

    /** The path of a program that conda-forge lacks. Unless it is on the PATH, Debian's package of its name is unpacked, which needs no root. */
    public Path installFromDebian(String name) throws IOException, InterruptedException {
        Optional<Path> installed = SearchPath.locate(name, searchPath);
        return installed.isPresent()
                ? installed.get()
                : once("debian-" + name, prefix -> unpackDebian(prefix, name))
                        .resolve("usr/bin")
                        .resolve(name);
    }

    private interface Setup {
        void fill(Path prefix) throws IOException, InterruptedException;
    }

    private Path once(String name, Setup setup) throws IOException, InterruptedException {
        Path prefix = cache.resolve("programs").resolve(name);
        Path done = prefix.resolve(".installed");
        if (!Files.exists(done)) {
            Files.createDirectories(cache);
            // A file lock keeps out other processes only.
            synchronized (ProgramCache.class) {
                try (FileChannel lock =
                        FileChannel.open(cache.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                    lock.lock();
                    if (!Files.exists(done)) {
                        setup.fill(prefix);
                        Files.createFile(done);
                    }
                }
            }
        }
        return prefix;
    }

    private void unpackDebian(Path prefix, String name) throws IOException, InterruptedException {
        progress.accept("unpacking " + name + " from Debian");
        Folders.delete(prefix);
        Files.createDirectories(prefix.resolve("lists/partial"));
        String apt = "apt-get -qq -o Dir::State::Lists=\"$PWD/lists\" -o Dir::Cache=\"$PWD\" ";
        run(
                new ProcessBuilder(
                                "/bin/sh",
                                "-ec",
                                apt + "update; " + apt
                                        + "download \"$1\"; dpkg -x ./*.deb .; rm -rf lists ./*.deb ./*.bin",
                                "sh",
                                name)
                        .directory(prefix.toFile()),
                name + " with apt-get; put it on the PATH instead");
    }

    private void create(Path prefix, List<String> packages) throws IOException, InterruptedException {
        Path installer = installer();
        progress.accept("installing " + packages.get(0) + " from conda-forge");
        Folders.delete(prefix);
        List<String> command = new ArrayList<>(List.of(
                installer.toString(),
                "create",
                "--yes",
                "--quiet",
                "--prefix",
                prefix.toString(),
                "--override-channels",
                "--channel",
                "conda-forge"));
        command.addAll(packages);
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("MAMBA_ROOT_PREFIX", cache.resolve("mamba").toString());
        run(builder, String.join(" ", packages) + " with " + installer);
    }

    private void run(ProcessBuilder builder, String what) throws IOException, InterruptedException {
        Path log = cache.resolve("install.log");
        try (Child child = new Child(builder.redirectErrorStream(true).redirectOutput(log.toFile()))) {
            if (child.waitFor(INSTALL_TIMEOUT).orElse(-1) != 0) {
                throw new IOException("cannot install " + what + ":\n" + Child.tail(log));
            }
        }
    }

    private Path installer() throws IOException, InterruptedException {
        Optional<Path> found = Stream.of("micromamba", "mamba", "conda")
                .flatMap(name -> SearchPath.locate(name, searchPath).stream())
                .findFirst();
        if (found.isPresent()) {
            return found.get();
        }
        Path own = cache.resolve("micromamba");
        if (!Files.exists(own)) {
            Micromamba release = Micromamba.forThisMachine();
            progress.accept("fetching " + release.url());
            release.download(own);
        }
        return own;
    }

    private static Optional<Path> folder(Map<String, String> environment, String variable) {
        return Optional.ofNullable(environment.get(variable))
                .filter(value -> !value.isEmpty())
                .map(Path::of);
    }
}
