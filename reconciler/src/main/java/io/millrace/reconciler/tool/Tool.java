package io.millrace.reconciler.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.SearchPath;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** A program such as kustomize. Every such program runs through this class. */
public final class Tool {
    private static final int MAX_ERROR_BYTES = 256 * 1024;

    private static final Path SHELL = Path.of("/bin/sh");
    /** Kills the program when standard input ends, as it does however this process dies. */
    private static final String TETHER =
            "exec 3<&0; \"$@\" 3<&- & p=$!; { read -r _ <&3; kill -9 $p; } >/dev/null 2>&1 & w=$!; wait $p; s=$?; exec 2>&-; kill $w; wait $w; exit $s";

    /** What a program may use beyond its folder. */
    record Reach(int port, List<Path> helpers) {}

    /** How a run ended; {@code error} is its standard error. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
    public record Result(int exitCode, byte[] output, String error) {}

    private final Path program;
    private final boolean confined;
    private final Map<String, String> variables;
    private final Optional<Reach> reach;

    public Tool(Path program, boolean confined) {
        this(program, confined, Map.of(), Optional.empty());
    }

    private Tool(Path program, boolean confined, Map<String, String> variables, Optional<Reach> reach) {
        this.reach = reach;
        this.program = program;
        this.confined = confined;
        this.variables = variables;
    }

    /** The same program, with these variables in its otherwise empty environment. */
    public Tool with(Map<String, String> environment) {
        return new Tool(program, confined, environment, reach);
    }

    /**
     * The same program, allowed to connect to one TCP port, to run a shell and these helpers, to make folders and append to files in
     * its folder. Since it can act on the world, it is killed if this process dies.
     */
    public Tool reaching(int port, List<Path> helpers) {
        return new Tool(
                program,
                confined,
                variables,
                Optional.of(new Reach(
                        port, Stream.concat(Stream.of(SHELL), helpers.stream()).toList())));
    }

    /** Finds a program by its path, or by its name on a search path. It is confined if the kernel can do that. */
    public static Optional<Tool> find(String nameOrPath, String searchPath) {
        return SearchPath.locate(nameOrPath, searchPath).map(path -> new Tool(path, Landlock.version() > 0));
    }

    /** Whether the program can read only the folder that it runs in. */
    public boolean confined() {
        return confined;
    }

    /**
     * Runs the program in {@code folder}. An interrupt ends it.
     *
     * @throws IOException if it cannot start, outlasts {@code timeout} or writes more than {@code maxOutputBytes}
     */
    public Result run(List<String> arguments, Path folder, Duration timeout, int maxOutputBytes)
            throws IOException, InterruptedException {
        List<String> command =
                new ArrayList<>(reach.isPresent() ? List.of(SHELL.toString(), "-c", TETHER, "sh") : List.<String>of());
        command.add(program.toString());
        command.addAll(arguments);
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().clear();
        builder.environment().putAll(Map.of("HOME", "/nonexistent", "PATH", "/nonexistent"));
        builder.environment().putAll(variables);
        Process process = confined ? Landlock.start(builder, program, folder, reach) : builder.start();
        try {
            if (reach.isEmpty()) {
                process.getOutputStream().close();
            }
            Future<byte[]> output = drain(process, process.getInputStream(), maxOutputBytes);
            Future<byte[]> error = drain(process, process.getErrorStream(), MAX_ERROR_BYTES);
            if (!process.waitFor(timeout.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new IOException(program.getFileName() + " did not finish within " + Durations.format(timeout));
            }
            return new Result(
                    process.exitValue(),
                    output.get(10, TimeUnit.SECONDS),
                    new String(error.get(10, TimeUnit.SECONDS), UTF_8));
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException(Texts.describe(e), e);
        } finally {
            kill(process);
            process.getOutputStream().close();
        }
    }

    private Future<byte[]> drain(Process process, InputStream stream, int maxBytes) {
        FutureTask<byte[]> task = new FutureTask<>(() -> {
            byte[] bytes = stream.readNBytes(maxBytes + 1);
            if (bytes.length > maxBytes) {
                kill(process);
                throw new IOException(program.getFileName() + " wrote more than the limit of " + maxBytes + " bytes");
            }
            return bytes;
        });
        Threads.start("tool-output", task);
        return task;
    }

    private static void kill(Process process) {
        if (process.isAlive()) {
            // A handle made on the confined thread could not read the start time from /proc, and so signals nothing.
            ProcessHandle.of(process.pid()).ifPresent(handle -> {
                List<ProcessHandle> descendants = handle.descendants().toList();
                handle.destroyForcibly();
                descendants.forEach(ProcessHandle::destroyForcibly);
            });
        }
    }
}
