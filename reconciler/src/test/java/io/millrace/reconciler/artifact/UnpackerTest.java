package io.millrace.reconciler.artifact;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.files.Pieces;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnpackerTest {
    private static final int PLAIN_HEADER_BYTES = 10;

    /** Stands for tar's end marker. */
    private static final String END = "";

    @TempDir
    Path folder;

    /** The pieces come from a small pool, so they return, move, and give one path twice with different content. */
    @Test
    void piecesLaidOverAnEarlierArchiveGiveWhatAFreshFolderGets() throws IOException {
        Random random = new Random(3);
        List<Map<String, String>> pool = new ArrayList<>();
        for (int number = 0; number < 12; number++) {
            pool.add(Map.of("d" + random.nextInt(3) + "/f" + random.nextInt(3), "v" + number, "own-" + number, "text"));
        }
        Path root = folder.resolve("kept");
        Contents contents = Contents.NONE;
        for (int round = 0; round < 100; round++) {
            List<Map<String, String>> pieces =
                    pool.stream().filter(piece -> random.nextInt(4) > 0).toList();
            Map<String, String> wanted = new TreeMap<>();
            pieces.forEach(wanted::putAll);
            Path archive = archive(pieces);

            contents = Unpacker.unpack(archive, true, root, contents);

            assertThat(filesIn(root)).isEqualTo(wanted);
            Contents fresh = Unpacker.unpack(
                    archive, round % 2 == 0 || pieces.isEmpty(), folder.resolve("fresh"), Contents.NONE);
            assertThat(contents.names()).isEqualTo(fresh.names());
            for (String path : fresh.paths()) {
                assertThat(contents.digestOf(path)).isEqualTo(fresh.digestOf(path));
            }
        }
    }

    @Test
    void anArchiveThatEndsInsideAPieceIsRefused() throws IOException {
        Path archive = archive(List.of(Map.of("a", "1"), Map.of("b", "2")));
        byte[] whole = Files.readAllBytes(archive);
        Files.write(archive, Arrays.copyOf(whole, whole.length - 40));

        assertThatThrownBy(() -> Unpacker.unpack(archive, true, folder.resolve("cut"), Contents.NONE))
                .isInstanceOf(IOException.class);
    }

    @Test
    void aPublishersArchiveEndsWhereTarEndsIt() throws IOException {
        Path archive = archive(List.of(Map.of("a", "seen"), Map.of(END, ""), Map.of("a", "hidden", "b", "hidden")));

        Unpacker.unpack(archive, false, folder.resolve("chart"), Contents.NONE);

        assertThat(filesIn(folder.resolve("chart"))).isEqualTo(Map.of("a", "seen"));
    }

    static Map<String, String> filesIn(Path root) throws IOException {
        Map<String, String> files = new TreeMap<>();
        try (Stream<Path> all = Files.walk(root)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                files.put(root.relativize(file).toString(), Files.readString(file));
            }
        }
        return files;
    }

    private Path archive(List<Map<String, String>> pieces) throws IOException {
        Path archive = folder.resolve("archive");
        try (OutputStream out = Files.newOutputStream(archive)) {
            for (Map<String, String> files : pieces) {
                out.write(piece(files));
            }
        }
        return archive;
    }

    static byte[] piece(Map<String, String> files) throws IOException {
        byte[] member = member(files);
        int length = member.length - PLAIN_HEADER_BYTES;
        return ByteBuffer.allocate(Pieces.HEADER_BYTES + length)
                .put(Pieces.header(Pieces.HEADER_BYTES + length))
                .put(member, PLAIN_HEADER_BYTES, length)
                .array();
    }

    private static byte[] member(Map<String, String> files) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream plain = new GZIPOutputStream(packed)) {
            TarArchiveOutputStream tar = new TarArchiveOutputStream(plain, 512);
            for (Map.Entry<String, String> file : new TreeMap<>(files).entrySet()) {
                if (file.getKey().equals(END)) {
                    tar.finish();
                    break;
                }
                TarArchiveEntry entry = new TarArchiveEntry(file.getKey());
                entry.setSize(file.getValue().length());
                entry.setModTime(0);
                tar.putArchiveEntry(entry);
                tar.write(file.getValue().getBytes(UTF_8));
                tar.closeArchiveEntry();
            }
        }
        return packed.toByteArray();
    }
}
