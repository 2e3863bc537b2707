package io.millrace.reconciler.tool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ToolTest {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    @TempDir
    Path folder;

    @Test
    void aToolGetsNoneOfOurEnvironment() throws Exception {
        Tool.Result result = tool("env").run(List.of(), folder, PATIENCE, 1_000);

        assertThat(new String(result.output(), UTF_8).lines())
                .containsExactlyInAnyOrder("HOME=/nonexistent", "PATH=/nonexistent");
    }

    /** Where the kernel has no Landlock, the tool must say so, since callers then refuse risky builds. */
    @Test
    void aToolIsKeptInItsFolderExactlyWhenItSaysSo(@TempDir Path elsewhere) throws Exception {
        Path inside = Files.writeString(folder.resolve("inside"), "ours");
        Path outside = Files.writeString(elsewhere.resolve("outside"), "theirs");
        Tool cat = tool("cat");

        Tool.Result result = cat.run(List.of(inside.toString(), outside.toString()), folder, PATIENCE, 1_000);
        tool("touch").run(List.of("made"), folder, PATIENCE, 1_000);

        assertThat(new String(result.output(), UTF_8)).isEqualTo(cat.confined() ? "ours" : "ourstheirs");
        assertThat(Files.exists(folder.resolve("made"))).isEqualTo(!cat.confined());
        assertThat(outside).hasContent("theirs");
    }

    @Test
    void aToolThatRunsTooLongIsEnded() {
        assertThatThrownBy(() -> tool("sleep").run(List.of("600"), folder, Duration.ofMillis(200), 1_000))
                .hasMessage("sleep did not finish within 200ms");
        await().until(() -> ProcessHandle.current().children().findAny().isEmpty());
    }

    @Test
    void aToolThatWritesTooMuchIsEnded() {
        assertThatThrownBy(() -> tool("yes").run(List.of(), folder, PATIENCE, 1_000))
                .hasMessage("yes wrote more than the limit of 1000 bytes");
    }

    /** dd holds a whole block. A tool that reaches a port runs under a shell. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    @EnabledOnOs(OS.LINUX)
    void aToolThatTakesTooMuchMemoryIsEnded(boolean reaching) {
        Tool dd = new Tool(Path.of("/bin/dd"), false).in(new ToolQueue(new ToolBudget(() -> 32 << 20)));

        assertThatThrownBy(() -> (reaching ? dd.reaching(1, List.of()) : dd)
                        .run(List.of("if=/dev/zero", "of=/dev/null", "bs=100M"), folder, PATIENCE, 1_000))
                .hasMessageStartingWith("dd was ended, because it needs more memory")
                .hasMessageContaining("24 MiB");
    }

    private static Tool tool(String name) {
        return Tool.find(name, "/usr/bin:/bin").orElseThrow();
    }
}
