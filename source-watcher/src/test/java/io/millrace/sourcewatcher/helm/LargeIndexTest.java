package io.millrace.sourcewatcher.helm;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.http.Deadline;
import io.millrace.platform.http.Network;
import io.millrace.sandbox.programs.Child;
import io.millrace.sourcewatcher.store.Blob;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LargeIndexTest {
    /** It runs in a JVM of its own, whose heap is smaller than the index. */
    static final class SmallHeapMain {
        public static void main(String[] arguments) throws IOException {
            try (Network network = new Network();
                    Deadline deadline = network.deadline(Duration.ofMinutes(5))) {
                ChartIndex index = IndexReader.read(Blob.of(Path.of(arguments[0])), deadline);
                System.out.print(
                        index.size() + " " + index.find("chart-77", "<1.300").url());
            }
        }
    }

    @Test
    void anIndexOf50MegabytesIsReadInAHeapOf32(@TempDir Path folder) throws Exception {
        Path file = folder.resolve("index.yaml");
        try (Writer out = Files.newBufferedWriter(file)) {
            out.write("apiVersion: v1\nentries:\n");
            for (int i = 0; i < 40_000; i++) {
                out.write((i % 400 == 0 ? "  chart-" + i / 400 + ":\n" : "")
                        + """
          - version: 1.%d.0
            created: "2026-01-06T10:00:00.123456789+01:00"
            description: %s
            keywords: [a, b, c]
            urls:
            - https://charts.example.com/%d.tgz
        """.formatted(i % 400, "A chart 🚀 ".repeat(90), i));
            }
        }
        assertThat(Files.size(file)).isGreaterThan(50 << 20);

        assertThat(Child.run(
                        Path.of(System.getProperty("java.home"), "bin", "java"),
                        folder,
                        Map.of(),
                        "-Xmx32m",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        SmallHeapMain.class.getName(),
                        file.toString()))
                .isEqualTo("40000 https://charts.example.com/31099.tgz");
    }
}
