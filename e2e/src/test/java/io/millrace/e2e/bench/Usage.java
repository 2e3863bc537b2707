package io.millrace.e2e.bench;

import io.millrace.sandbox.programs.Child;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What Linux has counted of a process. */
record Usage(long pid) {
    private static final double TICKS_PER_SECOND = 100;

    static Usage of(Child child) {
        return new Usage(child.handle().pid());
    }

    /** The processor time that the whole machine has used, or has had taken away by its host. */
    static double machineSeconds() {
        try (Stream<String> lines = Files.lines(Path.of("/proc/stat"))) {
            String[] fields = lines.findFirst().orElseThrow().split(" +", -1);
            // All but idle and iowait.
            return IntStream.of(1, 2, 3, 6, 7, 8)
                            .mapToLong(field -> Long.parseLong(fields[field]))
                            .sum()
                    / TICKS_PER_SECOND;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    double ownSeconds() {
        return seconds(11);
    }

    /** The processor time of the children that have ended. */
    double childSeconds() {
        return seconds(13);
    }

    /** The processor time of the living threads, by the 15 characters that Linux keeps of their names. */
    Map<String, Double> threadSeconds() {
        Map<String, Double> seconds = new TreeMap<>();
        try (Stream<Path> tasks = Files.list(Path.of("/proc", Long.toString(pid), "task"))) {
            for (Path task : tasks.toList()) {
                try {
                    seconds.merge(
                            Files.readString(task.resolve("comm")).strip(),
                            Long.parseLong(Files.readString(task.resolve("schedstat"))
                                            .split(" ", -1)[0])
                                    / 1e9,
                            Double::sum);
                } catch (IOException ended) {
                    // Its time is still in the process's own.
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return seconds;
    }

    double residentMib() {
        return mib("VmRSS:");
    }

    double peakMib() {
        return mib("VmHWM:");
    }

    /** The resident memory of the running children, and of theirs. */
    double childrenMib() {
        return ProcessHandle.of(pid).stream()
                .flatMap(ProcessHandle::descendants)
                .mapToDouble(child -> {
                    try {
                        return new Usage(child.pid()).residentMib();
                    } catch (UncheckedIOException ended) {
                        return 0;
                    }
                })
                .sum();
    }

    private double seconds(int field) {
        String stat = read("stat");
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        return (Long.parseLong(fields[field]) + Long.parseLong(fields[field + 1])) / TICKS_PER_SECOND;
    }

    private double mib(String label) {
        return read("status")
                .lines()
                .filter(line -> line.startsWith(label))
                .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
                .sum();
    }

    private String read(String file) {
        try {
            return Files.readString(Path.of("/proc", Long.toString(pid), file));
        } catch (IOException e) {
            throw new UncheckedIOException("the process " + pid + " has ended; see e2e/target/bench", e);
        }
    }
}
