package io.millrace.reconciler.memory;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.artifact.Contents;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Artifacts that need no download. A lease is a real folder, since charts and forecasts are read from files. */
public final class MemoryArtifacts implements Artifacts {
    private record Unpacked(Path root, Contents contents) implements Lease {
        @Override
        public void close() {}
    }

    private final Path folder;
    private final Map<String, Map<String, String>> stored = new HashMap<>();

    public MemoryArtifacts(Path folder) {
        this.folder = folder;
    }

    /** Keeps these texts, by path, and returns their digest. */
    public String store(Map<String, String> files) {
        String digest = Digests.of(Json.write(new TreeMap<>(files)));
        stored.put(digest, Map.copyOf(files));
        return digest;
    }

    @Override
    public Lease lease(SubjectKey source, Artifact artifact) throws IOException {
        Map<String, String> files = stored.get(artifact.digest());
        if (files == null) {
            throw new IOException("there is no artifact " + artifact.digest());
        }
        Path root = folder.resolve(artifact.digest().replace(':', '-'));
        if (!Files.exists(root)) {
            Files.createDirectories(root);
            for (Map.Entry<String, String> file : files.entrySet()) {
                Path path = root.resolve(file.getKey());
                Files.createDirectories(path.getParent());
                Files.writeString(path, file.getValue());
            }
        }
        return new Unpacked(
                root,
                Contents.of(files.entrySet().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, file -> Digests.of(file.getValue())))));
    }

    /** Other instances may still need the files. */
    @Override
    public void forget(SubjectKey source) {}
}
