package io.millrace.sourcewatcher.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/**
 * Content that can be read more than once, and need not be in memory.
 *
 * @param id within one source, the same only for the same content; empty where the origin gives none
 */
public record Blob(String id, long size, boolean executable, StreamSource opener) {
    public Blob(long size, boolean executable, StreamSource opener) {
        this("", size, executable, opener);
    }

    /** Starts a read. */
    public interface StreamSource {
        InputStream open() throws IOException;
    }

    public static Blob of(String text) {
        return of(text.getBytes(UTF_8));
    }

    public static Blob of(byte[] bytes) {
        return new Blob(bytes.length, false, () -> new ByteArrayInputStream(bytes));
    }

    public static Blob of(Path file) throws IOException {
        return new Blob(Files.size(file), false, () -> Files.newInputStream(file));
    }

    public InputStream open() throws IOException {
        return opener.open();
    }

    /** The digest by an algorithm such as {@code sha256}, with that name before it. */
    public String digest(String algorithm) throws IOException {
        try (DigestInputStream in =
                new DigestInputStream(open(), MessageDigest.getInstance(algorithm.replace("sha", "SHA-")))) {
            in.transferTo(OutputStream.nullOutputStream());
            return algorithm + ":"
                    + HexFormat.of().formatHex(in.getMessageDigest().digest());
        } catch (NoSuchAlgorithmException e) {
            throw new IOException("'" + algorithm + "' is no digest algorithm");
        }
    }

    /** Refuses content whose digest is another. */
    public void require(String digest) throws IOException {
        String actual = digest(digest.startsWith("sha512:") ? "sha512" : "sha256");
        if (!actual.equals(digest)) {
            throw new IOException("the content's digest is " + actual + ", and not " + digest);
        }
    }

    /** {@code name} names it if it is too large. */
    public byte[] bytes(String name, int maxBytes) throws IOException {
        if (size > maxBytes) {
            throw new IOException(Limits.exceeded(name, maxBytes));
        }
        try (InputStream in = open()) {
            return in.readAllBytes();
        }
    }
}
