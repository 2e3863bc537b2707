package io.millrace.platform.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class YamlReaderTest {
    private static final String CLEAN = "a: 1\ntext: |\n  é\n  two\n---\nb: [x, z]\n";

    static Stream<byte[]> asPeopleSaveIt() {
        return Stream.of(
                ("\uFEFF" + CLEAN).getBytes(UTF_8),
                CLEAN.replace("\n", "\r\n").getBytes(UTF_8),
                ("\uFEFF" + CLEAN).getBytes(StandardCharsets.UTF_16LE),
                ("# note\n---\n---\n" + CLEAN + "---\n# only a comment\n...\n").getBytes(UTF_8),
                CLEAN.strip().getBytes(UTF_8));
    }

    @ParameterizedTest
    @MethodSource("asPeopleSaveIt")
    void aSavedFileReadsAsTheCleanOne(byte[] file) throws YamlException {
        assertThat(YamlReader.read(file, "f.yaml"))
                .map(document -> document.content().toString())
                .containsExactly("{\"a\":1,\"text\":\"é\\ntwo\\n\"}", "{\"b\":[\"x\",\"z\"]}");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "b: hunter2: x",
                "\tb: hunter2",
                "b: *hunter2",
                "b: \"\\qhunter2\"",
                "b: @hunter2",
                "b: !hunter2!x y",
                "<<: hunter2",
                "b: |hunter2"
            })
    void anErrorGivesFileAndLineAndNeverTheText(String second) {
        assertThatThrownBy(() -> read("a: 1\n" + second + "\n"))
                .hasMessageStartingWith("f.yaml: line 2: ")
                .hasMessageNotContaining("hunter");
    }

    @ParameterizedTest
    @ValueSource(strings = {"b: \u0001", "\0\n---\nb: 2", "b: 2\0", "# \0"})
    void aForbiddenCharacterIsReportedAtItsOwnLine(String last) {
        assertThatThrownBy(() -> read("a: 1\r\n".repeat(500) + last)).hasMessageStartingWith("f.yaml: line 501: ");
    }

    @Test
    void charactersBeyondSixteenBitsAreReadWhereverTheyFall() throws YamlException {
        for (String lead : List.of("", "x")) {
            String text = lead + "🚀".repeat(3_000);
            assertThat(read("a: " + text).get(0).content().path("a").asString()).isEqualTo(text);
        }
    }

    @Test
    void aRepeatedKeyIsNoted() throws YamlException {
        assertThat(read("a: 1\n---\nb: 1\nc: 2\nb: 3\n"))
                .map(YamlDocument::repeatedKeyLine)
                .containsExactly(0, 5);
    }

    @Test
    void anAliasBombIsRefused() {
        String bomb = IntStream.range(1, 30)
                .mapToObj(i -> "a%d: &a%d [*a%d, *a%d, *a%d]\n".formatted(i, i, i - 1, i - 1, i - 1))
                .collect(joining("", "a0: &a0 " + "x".repeat(100) + "\n", ""));

        assertThatThrownBy(() -> read(bomb)).hasMessageContaining("aliases expand past the limit");
    }

    @Test
    void deepNestingAndAnAliasInsideItsOwnAnchorAreRefused() {
        assertThatThrownBy(() -> read("[".repeat(100_000))).hasMessageContaining("deeper than the limit");
        assertThatThrownBy(() -> read("a: &a [*a]")).hasMessageContaining("deeper than the limit");
    }

    @Test
    void aHugeFileIsRefused() {
        assertThatThrownBy(() -> YamlReader.read(new byte[YamlReader.MAX_BYTES + 1], "f.yaml"))
                .hasMessage("f.yaml: it is larger than the limit of 64 MiB");
    }

    @Test
    void aLineOfManyMegabytesIsRead() throws YamlException {
        String value = "QUJD".repeat(3_000_000);

        assertThat(read("a: " + value).get(0).content().path("a").asString()).isEqualTo(value);
    }

    private static List<YamlDocument> read(String text) throws YamlException {
        return YamlReader.read(text.getBytes(UTF_8), "f.yaml");
    }
}
