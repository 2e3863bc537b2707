package io.millrace.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sandbox.programs.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the shell blocks of docs/tutorial.md in one shell, and expects the output that the page shows after each. */
@OwnStack
class TutorialTest {
    private static final Pattern STEP = Pattern.compile("```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", Pattern.DOTALL);
    private static final String SERVER_PORT = "17399";
    private static final String END_OF_STEP = "end-of-step";

    /** Times, hashes and durations. */
    private static final String VARYING = "\\d{4}-[\\d-]+T[\\d:.]+Z|\\b[0-9a-f]{7,}\\b|\\b\\d[\\d.m]*s\\b";

    private record Step(String commands, String shown) {}

    @Test
    void eachStepSucceedsAndPrintsWhatThePageShows(@TempDir Path folder) throws Exception {
        List<Step> page = STEP.matcher(Files.readString(Launched.ROOT.resolve("docs/tutorial.md")))
                .results()
                .map(block -> new Step(block.group(1), Objects.toString(block.group(2), "")))
                .toList();
        assertThat(page.get(0).commands()).isEqualTo("./millrace up\n");
        List<Step> steps = page.subList(1, page.size());
        assertThat(steps).anyMatch(step -> step.shown().contains("HealthCheckFailed"));

        // The folder stands in for the reader's checkout.
        Path launcher = Files.createSymbolicLink(folder.resolve("millrace"), Launched.ROOT.resolve("millrace"));
        Files.createSymbolicLink(folder.resolve(".millrace"), Path.of("stack"));
        try (UpStack stack = new UpStack(folder)) {
            stack.shell(script(steps));
        } finally {
            // JUnit warns of a link that leads out of its folder.
            Files.delete(launcher);
        }

        String[] printed = Files.readString(folder.resolve("printed")).split(END_OF_STEP, -1);
        for (int at = 0; at < steps.size(); at++) {
            Step step = steps.get(at);
            if (!step.shown().isEmpty()) {
                assertThat(steady(printed[at])).as(step.commands()).containsSubsequence(fragments(step.shown()));
            }
        }
    }

    /** The steps on a free port and without the user's Git settings. A loop that waits in vain ends the script. */
    private static String script(List<Step> steps) throws Exception {
        String setup = """
                export PATH='%s':'%s':"$PATH" TMPDIR="$PWD" GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
                exec 3>&2 >printed 2>&1
                trap 'cat "$TMPDIR/printed" >&3; kill "$server" 2>/dev/null || true' EXIT
                sleep() { [ $((waits += 1)) -le 120 ] && command sleep "$@"; }
                """.formatted(
                        Launched.install(Program.GIT).getParent(), Path.of(System.getProperty("java.home"), "bin"));
        return steps.stream()
                .map(step -> step.commands() + "echo " + END_OF_STEP + "\n")
                .collect(joining("", setup, ""))
                .replace(SERVER_PORT, Integer.toString(PortRanges.take().base()));
    }

    /** The page breaks long lines, and writes {@code ...} for what it leaves out. */
    private static List<String> fragments(String shown) {
        return Stream.of(shown.split("\n|\\.\\.\\."))
                .map(TutorialTest::steady)
                .filter(fragment -> !fragment.isEmpty())
                .toList();
    }

    private static String steady(String text) {
        return text.replaceAll(VARYING, "#").replaceAll("\\s+", " ").strip();
    }
}
