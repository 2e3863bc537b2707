package io.millrace.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.platform.files.Folders;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Times one-line commits to a large repository. It is no part of the suite; docs/performance.md has its command. */
@OnRig
class LargeRepositoryBenchmark {
    private static final int FILES = Integer.getInteger("files", 50_000);
    private static final int FILE_BYTES = Integer.getInteger("fileBytes", 4_000);
    private static final int COMMITS = Integer.getInteger("commits", 5);
    private static final List<String> SERVICES = List.of("source-watcher", "reconciler");

    @Test
    void aOneLineCommit(Rig rig, Team team) throws Exception {
        Random random = new Random(1);
        byte[] noise = new byte[FILE_BYTES];
        // Noise cannot be compressed, so the archive is as large as the files.
        for (int file = 0; file < FILES; file++) {
            random.nextBytes(noise);
            Path folder = Files.createDirectories(team.git.path().resolve("data/" + file / 100));
            Files.write(folder.resolve(file + ".bin"), noise);
        }
        team.git.run("config", "core.compression", "0");
        team.git.run("config", "gc.auto", "0");
        team.git.run("config", "pack.window", "0");
        // The digest of an archive costs more the earlier in it a change is.
        List<String> units = List.of("app", "web");
        for (String unit : units) {
            team.git.write(unit + "/map.yaml", Team.configMap(unit, "0"));
        }
        team.git.commit("Base");
        long start = System.nanoTime();
        team.source("app", "1h");
        for (String unit : units) {
            team.unit(unit, "path: ./" + unit);
        }
        awaitValue(team, "web", "0");
        System.out.printf(
                Locale.ROOT,
                "%d files of %d bytes: first applied in %.1f s%n",
                FILES,
                FILE_BYTES,
                (System.nanoTime() - start) / 1e9);
        measure(rig, team, "app", "first");
        measure(rig, team, "web", "last");
        StoreFaultTest.requireServed(team);
    }

    private static void measure(Rig rig, Team team, String unit, String place) throws Exception {
        double[] seconds = new double[COMMITS];
        long bytes = storedBytes(rig);
        List<Duration> used = processorTimes(rig);
        for (int commit = 0; commit < COMMITS; commit++) {
            String value = Integer.toString(commit + 1);
            String revision = team.git
                    .write(unit + "/map.yaml", Team.configMap(unit, value))
                    .commit("One line");
            long start = System.nanoTime();
            team.request("GitRepository", "app");
            awaitValue(team, unit, value);
            seconds[commit] = (System.nanoTime() - start) / 1e9;
            team.awaitReady("app", revision);
            team.awaitReady("web", revision);
        }
        Arrays.sort(seconds);
        List<Duration> after = processorTimes(rig);
        System.out.printf(
                Locale.ROOT,
                "a commit to the %s folder: %.2f s (%.2f-%.2f), %d kB stored, processor time %d ms in the source-watcher and %d ms in the reconciler%n",
                place,
                seconds[COMMITS / 2],
                seconds[0],
                seconds[COMMITS - 1],
                (storedBytes(rig) - bytes) / COMMITS / 1000,
                after.get(0).minus(used.get(0)).toMillis() / COMMITS,
                after.get(1).minus(used.get(1)).toMillis() / COMMITS);
    }

    private static void awaitValue(Team team, String name, String value) {
        await().atMost(Duration.ofMinutes(3))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .until(() -> team.find("ConfigMap", name)
                        .filter(map -> Json.text(map, "/data/key").equals(value))
                        .isPresent());
    }

    private static List<Duration> processorTimes(Rig rig) {
        return SERVICES.stream()
                .map(service ->
                        rig.process(service).handle().info().totalCpuDuration().orElseThrow())
                .toList();
    }

    /** Of the source-watcher's artifacts and Git objects. An artifact that is over a minute old may have been removed. */
    private static long storedBytes(Rig rig) throws IOException {
        long bytes = 0;
        for (Path scratch : Folders.list(rig.folder)) {
            if (Files.isDirectory(scratch.resolve("caches"))) {
                try (Stream<Path> files = Files.walk(scratch)) {
                    bytes += files.filter(Files::isRegularFile)
                            .mapToLong(file -> file.toFile().length())
                            .sum();
                }
            }
        }
        assertThat(bytes).as("the source-watcher's store").isPositive();
        return bytes;
    }
}
