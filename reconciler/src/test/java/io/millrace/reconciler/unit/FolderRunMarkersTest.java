package io.millrace.reconciler.unit;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FolderRunMarkersTest {
    private static final RunMarkers.Marker MARKER = new RunMarkers.Marker("u", 1, 7, "inputs");

    @TempDir
    Path folder;

    @Test
    void aRestartedInstanceFindsItsMarkersAndALivingOnesStayItsOwn() throws IOException {
        try (FolderRunMarkers first = FolderRunMarkers.firstFreeIn(folder)) {
            first.put(MARKER);
            try (FolderRunMarkers second = FolderRunMarkers.firstFreeIn(folder)) {
                assertThat(second.all()).isEmpty();
            }
        }
        try (FolderRunMarkers again = FolderRunMarkers.firstFreeIn(folder)) {
            assertThat(again.all()).containsExactly(MARKER);
        }
    }

    @Test
    void removedTornAndOldMarkersAreGone() throws IOException {
        try (FolderRunMarkers markers = FolderRunMarkers.open(folder)) {
            markers.put(MARKER);
            markers.remove("u");
            markers.put(new RunMarkers.Marker("old", 1, 1, ""));
            Files.setLastModifiedTime(folder.resolve("runs/old.json"), FileTime.from(Instant.EPOCH));
            Files.writeString(folder.resolve("runs/torn.json"), "");

            assertThat(markers.all()).isEmpty();
            assertThat(folder.resolve("runs")).isEmptyDirectory();
        }
    }
}
