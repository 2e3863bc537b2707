package io.millrace.reconciler.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.files.SearchPath;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.HeapBudget;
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
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** A program such as kustomize. Every such program runs through this class. */
public final class Tool {
    private static final int MAX_ERROR_BYTES = 256 * 1024;

    private static final Duration WATCH = Duration.ofMillis(10);
    private static final Path SHELL = Path.of("/bin/sh");
    /** Kills the program when standard input ends, as it does however this process dies. */
    private static final String TETHER =
            "exec 3<&0; \"$@\" 3<&- & p=$!; { read -r _ <&3; kill -9 $p; } >/dev/null 2>&1 & w=$!; wait $p; s=$?; exec 2>&-; kill $w; wait $w; exit $s";

    /** What a program may use beyond its folder. */
    record Reach(int port, List<Path> helpers) {}

    /** How a run ended; {@code error} is its standard error, and {@code peakBytes} the most memory that it was seen to hold, or 0. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
    public record Result(int exitCode, byte[] output, String error, long peakBytes) {}

    /** The program has gone past a limit. The message says which, and quotes nothing that the program wrote. */
    public static final class Ended extends IOException {
        private static final long serialVersionUID = 1L;

        Ended(String message) {
            super(message);
        }
    }

    /** Where a run gets its memory, how much it is likely to need, and whether it may be ended and started again. */
    private record Demand(Optional<ToolQueue> queue, long bytes, boolean repeatable) {}

    private final Path program;
    private final boolean confined;
    private final Map<String, String> variables;
    private final Optional<Reach> reach;
    private final Demand demand;

    public Tool(Path program, boolean confined) {
        this(program, confined, Map.of(), Optional.empty(), new Demand(Optional.empty(), 0, true));
    }

    private Tool(Path program, boolean confined, Map<String, String> variables, Optional<Reach> reach, Demand demand) {
        this.demand = demand;
        this.reach = reach;
        this.program = program;
        this.confined = confined;
        this.variables = variables;
    }

    /** The same program, with these variables in its otherwise empty environment. */
    public Tool with(Map<String, String> environment) {
        return new Tool(program, confined, environment, reach, demand);
    }

    /** The same program, sharing this queue's memory with others. */
    public Tool in(ToolQueue queue) {
        return new Tool(
                program,
                confined,
                variables,
                reach,
                new Demand(Optional.of(queue), demand.bytes(), demand.repeatable()));
    }

    /** The same program, for a run that is likely to need this much memory. One that changes anything is not {@code repeatable}. */
    public Tool needing(long bytes, boolean repeatable) {
        return new Tool(program, confined, variables, reach, new Demand(demand.queue(), bytes, repeatable));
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
                        port, Stream.concat(Stream.of(SHELL), helpers.stream()).toList())),
                demand);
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
     * @throws IOException if it cannot start, outlasts {@code timeout}, writes more than {@code maxOutputBytes} or needs too much memory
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
        if (demand.queue().isEmpty()) {
            return run(builder, folder, timeout, maxOutputBytes, bytes -> {});
        }
        return demand.queue()
                .get()
                .run(
                        String.valueOf(program.getFileName()),
                        demand.bytes(),
                        demand.repeatable(),
                        (softLimit, watcher) -> {
                            builder.environment().put("GOMEMLIMIT", Long.toString(softLimit / 8 * 7));
                            return run(builder, folder, timeout, maxOutputBytes, watcher);
                        });
    }

    private Result run(
            ProcessBuilder builder, Path folder, Duration timeout, int maxOutputBytes, ToolQueue.Watcher watcher)
            throws IOException, InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(timeout.toMillis());
        AtomicLong written = new AtomicLong();
        long drawn = 0;
        long peak = 0;
        Process process = confined ? Landlock.start(builder, program, folder, reach) : builder.start();
        try {
            if (reach.isEmpty()) {
                process.getOutputStream().close();
            }
            Future<byte[]> output = drain(
                    process, new GuardedInputStream(process.getInputStream(), written::addAndGet), maxOutputBytes);
            Future<byte[]> error = drain(process, process.getErrorStream(), MAX_ERROR_BYTES);
            while (!process.waitFor(WATCH.toMillis(), TimeUnit.MILLISECONDS)) {
                if (System.nanoTime() - deadline > 0) {
                    throw new Ended(program.getFileName() + " did not finish within " + Durations.format(timeout));
                }
                long held =
                        reach.isPresent() ? ProcessMemory.ofChildren(process.pid()) : ProcessMemory.of(process.pid());
                peak = Math.max(peak, held);
                watcher.holds(held);
                // The output is read in pieces, which are then joined.
                long more = 2 * written.get() - drawn;
                HeapBudget.draw(more);
                drawn += more;
            }
            return new Result(
                    process.exitValue(),
                    output.get(10, TimeUnit.SECONDS),
                    new String(error.get(10, TimeUnit.SECONDS), UTF_8),
                    peak);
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
