package io.millrace.sourcewatcher.store;

import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Digests;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/** The folder of artifacts, laid out as Flux's: {@code kind/namespace/name/file}. */
public final class ArtifactStore {
    /** How long a replaced artifact stays, for a reconciler that has just read its URL. */
    private static final Duration RETENTION = Duration.ofMinutes(1);

    private static final String FILE_NAME = "[A-Za-z0-9][\\w.:+-]{0,200}";

    private interface ContentWriter {
        void writeTo(Path file) throws IOException;
    }

    private final Path root;
    private final String baseUrl;

    /** The pieces of each source's latest archive. They are not shared, or an id alone would give another's content. */
    private final Cache<SubjectKey, Map<String, byte[]>> pieces = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(2L * ArchiveWriter.MAX_KEPT_BYTES)
            .<SubjectKey, Map<String, byte[]>>weigher((source, kept) -> kept.entrySet().stream()
                    .mapToInt(piece -> piece.getKey().length() + piece.getValue().length)
                    .sum())
            .build();

    public ArtifactStore(Path root, String baseUrl) throws IOException {
        this.root = Files.createDirectories(root);
        this.baseUrl = baseUrl;
    }

    /** Stores files as a tar.gz. */
    public FetchResult.ArtifactFile put(SubjectKey source, String fileName, FileTree files) throws IOException {
        files.requireRoom();
        return write(source, fileName, partial -> {
            try (RandomAccessFile file = new RandomAccessFile(partial.toFile(), "rw")) {
                ArchiveWriter archive =
                        new ArchiveWriter(file, requireNonNullElse(pieces.getIfPresent(source), Map.of()));
                files.writeTo(archive);
                pieces.put(source, archive.finish());
            }
        });
    }

    /** Stores content byte for byte. */
    public FetchResult.ArtifactFile put(SubjectKey source, String fileName, Blob content) throws IOException {
        return write(source, fileName, partial -> {
            try (InputStream in = content.open();
                    OutputStream out = Files.newOutputStream(partial)) {
                in.transferTo(out);
            }
        });
    }

    /** The file appears whole or not at all. */
    private FetchResult.ArtifactFile write(SubjectKey source, String fileName, ContentWriter content)
            throws IOException {
        if (!fileName.matches(FILE_NAME)) {
            throw new IOException("'" + fileName + "' cannot be the name of an artifact");
        }
        Path folder = Files.createDirectories(folder(source));
        Path partial = Files.createTempFile(folder, ".partial-", "");
        try {
            content.writeTo(partial);
            String digest = Digests.of(partial);
            Path file = Files.move(partial, folder.resolve(fileName), StandardCopyOption.ATOMIC_MOVE);
            return describe(file, digest);
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    /** This store's copy of an artifact; empty when it has none. {@code verify} reads the whole file. */
    public Optional<FetchResult.ArtifactFile> find(Artifact artifact, boolean verify) throws IOException {
        Optional<Path> file = file(artifact.path());
        if (file.isEmpty()
                || !Long.valueOf(Files.size(file.get())).equals(artifact.size())
                || (verify && !Digests.of(file.get()).equals(artifact.digest()))) {
            return Optional.empty();
        }
        return Optional.of(describe(file.get(), artifact.digest()));
    }

    /** The content of an artifact, if this store has it. */
    public Optional<Blob> open(Artifact artifact) throws IOException {
        return find(artifact, true).isEmpty() ? Optional.empty() : Optional.of(Blob.of(root.resolve(artifact.path())));
    }

    /** Removes a source's files, apart from its current artifact and those replaced only just now. */
    public void collect(SubjectKey source, Optional<Artifact> current, Instant now) throws IOException {
        Optional<Path> kept = current.flatMap(artifact -> file(artifact.path()));
        if (kept.isEmpty()) {
            return;
        }
        NavigableSet<FileTime> times = new TreeSet<>();
        List<Path> files = Folders.list(folder(source));
        for (Path file : files) {
            times.add(Files.getLastModifiedTime(file));
        }
        for (Path file : files) {
            FileTime written = Files.getLastModifiedTime(file);
            FileTime replaced = requireNonNullElse(times.higher(written), written);
            if (!file.equals(kept.get()) && replaced.toInstant().plus(RETENTION).isBefore(now)) {
                Files.deleteIfExists(file);
            }
        }
    }

    public void remove(SubjectKey source) throws IOException {
        pieces.invalidate(source);
        Folders.delete(folder(source));
    }

    /** The finished file at a path of four plain segments; empty for anything else. */
    Optional<Path> file(String path) {
        return Optional.of(path)
                .filter(candidate -> candidate.matches("([a-z0-9][a-z0-9.-]{0,252}/){3}" + FILE_NAME))
                .map(root::resolve)
                .filter(Files::isRegularFile);
    }

    private Path folder(SubjectKey source) {
        return root.resolve(source.kind().toLowerCase(Locale.ROOT))
                .resolve(source.namespace())
                .resolve(source.name());
    }

    private FetchResult.ArtifactFile describe(Path file, String digest) throws IOException {
        String path = root.relativize(file).toString();
        return new FetchResult.ArtifactFile(path, baseUrl + "/" + path, digest, Files.size(file));
    }
}
