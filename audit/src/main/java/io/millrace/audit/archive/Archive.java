package io.millrace.audit.archive;

import io.millrace.audit.History;
import io.millrace.audit.Replay;
import io.millrace.schemas.EventReader;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.PublicKey;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import tools.jackson.core.JacksonException;

/** An archive that {@link Export} wrote. */
public final class Archive implements History {
    private static final int MAX_MANIFEST_BYTES = 16 << 20;

    private final Path file;
    private final ZipFile zip;
    private final ArchiveManifest manifest;

    /** Opens an archive, and checks its signature if there is a key. */
    public Archive(Path file, Optional<PublicKey> key) throws IOException {
        this.file = file;
        if (!Files.isRegularFile(file)) {
            throw new IOException("there is no file " + file);
        }
        try {
            this.zip = new ZipFile(file.toFile());
        } catch (ZipException | EOFException e) {
            throw new IOException(file + " is not an archive of millrace audit export, or was cut short");
        }
        try {
            byte[] text = small(ArchiveManifest.NAME);
            if (key.isPresent() && !SigningKeys.isSigned(key.get(), text, small(ArchiveManifest.SIGNATURE))) {
                throw new IOException("the signature of " + file
                        + " is not valid: its manifest was altered, or another key signed it");
            }
            this.manifest = ArchiveManifest.JSON.readValue(text, ArchiveManifest.class);
            if (manifest.format() != ArchiveManifest.FORMAT) {
                throw new IOException(file + " is in format " + manifest.format() + ", which needs a later release");
            }
        } catch (IOException | JacksonException e) {
            zip.close();
            throw e instanceof IOException known
                    ? known
                    : new IOException("the manifest of " + file + " cannot be read");
        }
    }

    public ArchiveManifest manifest() {
        return manifest;
    }

    /** Refuses an archive whose records are not those that its manifest names, before it hands on any. */
    @Override
    public void read(Replay.Sink sink) throws IOException {
        requireIntact(ArchiveManifest.RECORDS);
        manifest.gaps().forEach(sink::gap);
        try (EventReader reader = new EventReader(new ArchivedSchemas(manifest.schemas()), () -> {})) {
            records(record -> {
                sink.record(record, reader.read(record).orElse(null));
                return record.offset() % 1024 != 0 || sink.goOn();
            });
        }
        sink.caughtUp();
    }

    /** Hands on records for as long as {@code visitor} returns true. */
    void records(Predicate<ConsumerRecord<byte[], byte[]>> visitor) throws IOException {
        try (DataInputStream in = entry(ArchiveManifest.RECORDS)) {
            Optional<ConsumerRecord<byte[], byte[]>> next = Frames.read(in);
            while (next.filter(visitor).isPresent()) {
                next = Frames.read(in);
            }
        }
    }

    RecordIndex index() throws IOException {
        requireIntact(ArchiveManifest.INDEX);
        try (DataInputStream in = entry(ArchiveManifest.INDEX)) {
            return RecordIndex.read(in);
        }
    }

    boolean isIntact(String name) throws IOException {
        MessageDigest digest = Frames.sha256();
        try (InputStream in = new DigestInputStream(entry(name), digest)) {
            in.transferTo(OutputStream.nullOutputStream());
        } catch (ZipException | EOFException e) {
            return false;
        }
        return HexFormat.of()
                .formatHex(digest.digest())
                .equals(manifest.sha256().get(name));
    }

    private void requireIntact(String name) throws IOException {
        if (!isIntact(name)) {
            throw new IOException(name + " in " + file + " was altered or damaged"
                    + (name.equals(ArchiveManifest.RECORDS) ? "; millrace audit verify names the records" : ""));
        }
    }

    private byte[] small(String name) throws IOException {
        try (InputStream in = entry(name)) {
            return in.readNBytes(MAX_MANIFEST_BYTES);
        } catch (ZipException | EOFException e) {
            throw new IOException(name + " in " + file + " is damaged");
        }
    }

    private DataInputStream entry(String name) throws IOException {
        ZipEntry entry = zip.getEntry(name);
        if (entry == null) {
            throw new IOException(file + " lacks " + name + ", so it is not an archive of millrace audit export");
        }
        return new DataInputStream(new BufferedInputStream(zip.getInputStream(entry), 1 << 16));
    }

    @Override
    public void close() throws IOException {
        zip.close();
    }
}
