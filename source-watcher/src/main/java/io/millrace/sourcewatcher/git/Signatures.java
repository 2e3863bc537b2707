package io.millrace.sourcewatcher.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.GitRepository;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.fetch.FetchException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.bouncycastle.openpgp.PGPException;
import org.bouncycastle.openpgp.api.OpenPGPCertificate;
import org.bouncycastle.openpgp.api.OpenPGPDetachedSignatureProcessor;
import org.bouncycastle.openpgp.api.OpenPGPKeyReader;
import org.bouncycastle.openpgp.api.OpenPGPSignature;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Repository;

/** Checks the OpenPGP signatures of a commit and its tag against the keys in a Secret. */
final class Signatures {
    private static final int MAX_OBJECT_BYTES = 1 << 20;
    private static final Pattern IN_COMMIT = Pattern.compile("(?d)\ngpgsig (.*+(?:\n .*+)*+)");
    private static final String ARMOR = "-----BEGIN ";

    private final List<OpenPGPCertificate> keys = new ArrayList<>();
    private final Clock clock;

    private Signatures(Map<String, String> secret, Clock clock) throws IOException {
        this.clock = clock;
        for (Map.Entry<String, String> entry : new TreeMap<>(secret).entrySet()) {
            if (entry.getKey().endsWith(".sshpub")) {
                continue;
            }
            List<OpenPGPCertificate> found = certificates(entry.getValue());
            if (found.isEmpty()) {
                throw new IOException("'" + entry.getKey() + "' is not an armored OpenPGP public key");
            }
            keys.addAll(found);
        }
    }

    /** None if the text is damaged. */
    private static List<OpenPGPCertificate> certificates(String text) {
        List<OpenPGPCertificate> found = new ArrayList<>();
        try {
            for (String block : text.split("(?=" + ARMOR + "PGP)", -1)) {
                if (block.startsWith(ARMOR)) {
                    found.addAll(new OpenPGPKeyReader().parseCertificates(block));
                }
            }
            return found;
        } catch (IOException | RuntimeException e) {
            return List.of();
        }
    }

    static String mode(GitRepository.Verify verify) {
        String mode = requireNonNullElse(verify.mode(), "HEAD");
        return mode.equals("head") ? "HEAD" : mode;
    }

    static Signatures of(GitRepository.Verify verify, FetchAttempt attempt, Clock clock)
            throws IOException, InterruptedException {
        attempt.stage(FailureReason.VERIFICATION, "public keys secret error");
        return new Signatures(attempt.secret(verify.secretRef()), clock);
    }

    /** Returns what was verified, in Flux's words. {@code tip} is what the target's ref points at. */
    String verify(
            GitRepository.Verify verify, FetchAttempt attempt, Repository repository, ResolvedRef target, ObjectId tip)
            throws IOException {
        StringBuilder verified = new StringBuilder("verified signature of");
        if (mode(verify).startsWith("Tag")) {
            String name = target.ref()
                    .map(ref -> ref.getName())
                    .filter(ref -> ref.startsWith(Constants.R_TAGS))
                    .orElseThrow(() -> FetchException.stalling(
                            FailureReason.VERIFICATION_MODE,
                            "cannot verify tag object's signature if a tag reference is not specified"));
            String tag = "tag '" + name.substring(Constants.R_TAGS.length()) + "@" + tip.name() + "'";
            String text = tip.equals(target.commit()) ? "" : text(repository, tip);
            int start = text.lastIndexOf("\n" + ARMOR) + 1;
            if (start == 0) {
                throw FetchException.retrying(
                        FailureReason.TAG_UNSIGNED, "cannot verify signature of " + tag + " since it is not signed");
            }
            attempt.stage(FailureReason.TAG_SIGNATURE, "signature verification of " + tag + " failed");
            // Otherwise anyone who can push could offer an old release as the newest.
            String own = new String(name.substring(Constants.R_TAGS.length()).getBytes(UTF_8), ISO_8859_1);
            if (text.lines().skip(2).limit(1).noneMatch(("tag " + own)::equals)) {
                throw new IOException("it was signed under another name");
            }
            verified.append(
                    "\n\t- " + tag + " with key '" + signer(text.substring(0, start), text.substring(start)) + "'");
        }
        if (mode(verify).endsWith("HEAD")) {
            String commit = "commit '" + target.commit().name() + "'";
            attempt.stage(FailureReason.COMMIT_SIGNATURE, "signature verification of " + commit + " failed");
            verified.append("\n\t- " + commit + " with key '" + signer(repository, target.commit()) + "'");
        }
        return verified.toString();
    }

    /** Whether one of the keys signed a commit. */
    boolean vouchFor(Repository repository, ObjectId commit) {
        try {
            return !signer(repository, commit).isEmpty();
        } catch (IOException | RuntimeException e) {
            return false;
        }
    }

    private String signer(Repository repository, ObjectId commit) throws IOException {
        String text = text(repository, commit);
        Matcher header = IN_COMMIT.matcher(text).region(0, Math.max(0, text.indexOf("\n\n")));
        if (!header.find()) {
            throw new IOException("it is not signed");
        }
        return signer(
                text.substring(0, header.start()) + text.substring(header.end()),
                header.group(1).replace("\n ", "\n"));
    }

    /** The id of the primary key that signed. As in Flux, it must be neither expired nor revoked now. */
    private String signer(String payload, String signature) throws IOException {
        if (!signature.startsWith(ARMOR + "PGP")) {
            throw new IOException("Millrace does not implement signatures other than OpenPGP's");
        }
        OpenPGPDetachedSignatureProcessor processor =
                new OpenPGPDetachedSignatureProcessor().addSignatures(bytes(signature));
        keys.forEach(processor::addVerificationCertificate);
        for (OpenPGPSignature.OpenPGPDocumentSignature found : processor.process(bytes(payload))) {
            try {
                if (found.isValid() && found.getIssuer().isBoundAt(Date.from(clock.instant()))) {
                    return String.format(
                            Locale.ROOT,
                            "%016X",
                            found.getIssuerCertificate().getKeyIdentifier().getKeyId());
                }
            } catch (PGPException e) {
                throw new IOException("the signature is not acceptable", e);
            }
        }
        throw new IOException("no valid key in the Secret made its signature");
    }

    /** One character for each byte, so that the payload stays exact. */
    private static String text(Repository repository, ObjectId id) throws IOException {
        return new String(repository.open(id).getCachedBytes(MAX_OBJECT_BYTES), ISO_8859_1);
    }

    private static InputStream bytes(String text) {
        return new ByteArrayInputStream(text.getBytes(ISO_8859_1));
    }
}
