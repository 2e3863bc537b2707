package io.millrace.audit.archive;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.X509EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Ed25519 keys in PEM, as OpenSSL writes them. */
public final class SigningKeys {
    private static final String ALGORITHM = "Ed25519";
    private static final int MAX_BYTES = 64 * 1024;

    private SigningKeys() {}

    /** Writes a new private key that only its owner can read, and the public key beside it, which it returns. */
    public static Path generate(Path file) throws IOException {
        Path shared = file.resolveSibling(file.getFileName() + ".pub");
        if (Files.exists(file) || Files.exists(shared)) {
            throw new IOException(file + " or " + shared + " exists, and a key is never overwritten");
        }
        try {
            KeyPair pair = KeyPairGenerator.getInstance(ALGORITHM).generateKeyPair();
            Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
            Files.writeString(file, pem("PRIVATE", pair.getPrivate().getEncoded()));
            return Files.writeString(shared, pem("PUBLIC", pair.getPublic().getEncoded()));
        } catch (NoSuchAlgorithmException e) {
            throw new IOException("this JVM lacks " + ALGORITHM, e);
        }
    }

    public static PrivateKey privateKey(Path file) throws IOException {
        try {
            return KeyFactory.getInstance(ALGORITHM).generatePrivate(new PKCS8EncodedKeySpec(der(file, "PRIVATE")));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw notA(file, "private");
        }
    }

    public static PublicKey publicKey(Path file) throws IOException {
        try {
            return KeyFactory.getInstance(ALGORITHM).generatePublic(new X509EncodedKeySpec(der(file, "PUBLIC")));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw notA(file, "public");
        }
    }

    static byte[] sign(PrivateKey key, byte[] content) throws IOException {
        try {
            Signature signature = Signature.getInstance(ALGORITHM);
            signature.initSign(key);
            signature.update(content);
            return signature.sign();
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot sign the archive", e);
        }
    }

    static boolean isSigned(PublicKey key, byte[] content, byte[] claimed) {
        try {
            Signature signature = Signature.getInstance(ALGORITHM);
            signature.initVerify(key);
            signature.update(content);
            return signature.verify(claimed);
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    private static byte[] der(Path file, String sort) throws IOException, GeneralSecurityException {
        try (InputStream in = Files.newInputStream(file)) {
            // Without its zero bytes, a key that was saved as UTF-16 is the same text.
            String text = new String(in.readNBytes(MAX_BYTES), StandardCharsets.ISO_8859_1).replace("\0", "");
            Matcher block = Pattern.compile("-----BEGIN " + sort + " KEY-----([^-]*)-----END")
                    .matcher(text);
            if (!block.find()) {
                throw new GeneralSecurityException("there is no such block");
            }
            return Base64.getMimeDecoder().decode(block.group(1));
        }
    }

    private static IOException notA(Path file, String sort) {
        return new IOException(
                file + " is not an unencrypted Ed25519 " + sort + " key in PEM; millrace audit keygen makes a pair");
    }

    private static String pem(String sort, byte[] der) {
        return "-----BEGIN " + sort + " KEY-----\n" + Base64.getEncoder().encodeToString(der) + "\n-----END " + sort
                + " KEY-----\n";
    }
}
