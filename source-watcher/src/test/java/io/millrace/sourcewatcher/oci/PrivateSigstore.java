package io.millrace.sourcewatcher.oci;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.primitives.Bytes;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Date;
import java.util.HexFormat;
import java.util.Map;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.asn1.DEROctetString;
import org.bouncycastle.asn1.DERUTF8String;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A certificate authority and its two logs, which exist only as keys. Its signatures have the forms that cosign stores. */
@SuppressWarnings("JavaUtilDate") // The builder takes nothing else.
final class PrivateSigstore {
    static final String ISSUER = "https://issuer.example.com";
    static final String SUBJECT = "https://git.example.com/team/app/release.yaml@refs/heads/main";

    private static final Instant SIGNED = Instant.parse("2026-01-06T10:00:00Z");
    private static final X500Name AUTHORITY = new X500Name("O=example,CN=authority");
    private static final String LOG = "rekor.example.com";

    private final KeyPair authority = keys();
    private final KeyPair certificateLog = keys();
    private final KeyPair signatureLog = keys();
    private final KeyPair signer = keys();
    private final KeyPair repository = keys();
    private final byte[] root;
    private final byte[] leaf;

    /** When the log says that it took the signatures from now on. */
    Instant logged = SIGNED.plusSeconds(1);

    PrivateSigstore() throws Exception {
        root = issue(new JcaX509v3CertificateBuilder(
                                AUTHORITY,
                                BigInteger.ONE,
                                Date.from(Instant.EPOCH),
                                Date.from(Instant.parse("2049-01-01T00:00:00Z")),
                                AUTHORITY,
                                authority.getPublic())
                        .addExtension(Extension.basicConstraints, true, new BasicConstraints(true)))
                .getEncoded();
        X509v3CertificateBuilder certificate = new JcaX509v3CertificateBuilder(
                        AUTHORITY,
                        BigInteger.TWO,
                        Date.from(SIGNED),
                        Date.from(SIGNED.plusSeconds(600)),
                        new X500Name(""),
                        signer.getPublic())
                .addExtension(
                        Extension.subjectAlternativeName,
                        true,
                        new GeneralNames(new GeneralName(GeneralName.uniformResourceIdentifier, SUBJECT)))
                .addExtension(new ASN1ObjectIdentifier("1.3.6.1.4.1.57264.1.8"), false, new DERUTF8String(ISSUER));
        // RFC 6962: the log signs the certificate as it is without the log's own stamp.
        byte[] time = ByteBuffer.allocate(8).putLong(SIGNED.toEpochMilli()).array();
        byte[] stamp = sign(
                certificateLog,
                join(
                        new byte[2],
                        time,
                        new byte[] {0, 1},
                        idOf(authority),
                        sized(
                                3,
                                issue(certificate)
                                        .toASN1Structure()
                                        .getTBSCertificate()
                                        .getEncoded()),
                        new byte[2]));
        leaf = issue(certificate.addExtension(
                        new ASN1ObjectIdentifier("1.3.6.1.4.1.11129.2.4.2"),
                        false,
                        new DEROctetString(sized(
                                2,
                                sized(
                                        2,
                                        join(
                                                new byte[1],
                                                idOf(certificateLog),
                                                time,
                                                new byte[] {0, 0, 4, 3},
                                                sized(2, stamp)))))))
                .getEncoded();
    }

    String trustedRoot() {
        return json(
                "{'mediaType': 'application/vnd.dev.sigstore.trustedroot+json;version=0.1', 'tlogs': [%s], 'ctlogs': [%s], 'certificateAuthorities': [{'subject': {'organization': 'example', 'commonName': 'authority'}, 'uri': 'https://fulcio.example.com', 'certChain': {'certificates': [{'rawBytes': '%s'}]}, 'validFor': {'start': '2020-01-01T00:00:00Z'}}]}",
                log(signatureLog), log(certificateLog), base64(root));
    }

    /** The annotations of a signature's layer, as cosign wrote them before version 3. */
    Map<String, String> annotations(byte[] payload) throws Exception {
        String signature = base64(sign(signer, payload));
        String body = base64(json(
                        "{'apiVersion':'0.0.1','kind':'hashedrekord','spec':{'data':{'hash':{'algorithm':'sha256','value':'%s'}},'signature':{'content':'%s','publicKey':{'content':'%s'}}}}",
                        hex(sha256(payload)), signature, base64(pem().getBytes(UTF_8)))
                .getBytes(UTF_8));
        return Map.of(
                "dev.cosignproject.cosign/signature",
                signature,
                "dev.sigstore.cosign/certificate",
                pem(),
                "dev.sigstore.cosign/bundle",
                json("{'SignedEntryTimestamp': '%s', 'Payload': %s}", promise(body), entry(body)));
    }

    /** A bundle with a statement about the digest, which is the only entry of the log. */
    String bundle(String digest, String predicateType) throws Exception {
        String statement = json(
                "{'_type': 'https://in-toto.io/Statement/v1', 'subject': [{'name': 'app', 'digest': {'sha256': '%s'}}], 'predicateType': '%s', 'predicate': {}}",
                digest.substring(7), predicateType);
        String signature = base64(sign(
                signer,
                ("DSSEv1 28 application/vnd.in-toto+json " + statement.length() + " " + statement).getBytes(UTF_8)));
        byte[] body = json(
                        "{'apiVersion':'0.0.1','kind':'dsse','spec':{'payloadHash':{'algorithm':'sha256','value':'%s'},'signatures':[{'signature':'%s','verifier':'%s'}]}}",
                        hex(sha256(statement.getBytes(UTF_8))), signature, base64(pem().getBytes(UTF_8)))
                .getBytes(UTF_8);
        String tree = base64(sha256(join(new byte[1], body)));
        String note = LOG + " - 1\n1\n" + tree + "\n";
        String checkpoint = note + "\n— " + LOG + " "
                + base64(join(Arrays.copyOf(idOf(signatureLog), 4), sign(signatureLog, note.getBytes(UTF_8)))) + "\n";
        return json(
                "{'mediaType': 'application/vnd.dev.sigstore.bundle.v0.3+json', 'verificationMaterial': {'certificate': {'rawBytes': '%s'}, 'tlogEntries': [{'logIndex': 0, 'logId': {'keyId': '%s'}, 'kindVersion': {'kind': 'dsse', 'version': '0.0.1'}, 'integratedTime': %s, 'inclusionPromise': {'signedEntryTimestamp': '%s'}, 'inclusionProof': {'logIndex': 0, 'rootHash': '%s', 'treeSize': 1, 'checkpoint': {'envelope': %s}}, 'canonicalizedBody': '%s'}]}, 'dsseEnvelope': {'payload': '%s', 'payloadType': 'application/vnd.in-toto+json', 'signatures': [{'sig': '%s'}]}}",
                base64(leaf),
                base64(idOf(signatureLog)),
                logged.getEpochSecond(),
                promise(base64(body)),
                tree,
                Json.write(checkpoint),
                base64(body),
                base64(statement.getBytes(UTF_8)),
                signature);
    }

    /** The files of a TUF repository that offers the trusted root, by their paths. */
    Map<String, String> tufFiles() throws Exception {
        String trusted = trustedRoot();
        String hash = hex(sha256(trusted.getBytes(UTF_8)));
        String role = "{'keyids':['k'],'threshold':1}";
        return Map.of(
                "/1.root.json",
                role(
                        "root",
                        "'consistent_snapshot':true,",
                        "'keys':{'k':{'keytype':'ecdsa','keyval':{'public':'-----BEGIN PUBLIC KEY-----\n"
                                + base64(repository.getPublic().getEncoded())
                                + "\n-----END PUBLIC KEY-----\n'},'scheme':'ecdsa-sha2-nistp256'}},'roles':{'root':%1$s,'snapshot':%1$s,'targets':%1$s,'timestamp':%1$s},"
                                        .formatted(role),
                        ""),
                "/timestamp.json",
                role("timestamp", "", "'meta':{'snapshot.json':{'version':1}},", ""),
                "/1.snapshot.json",
                role("snapshot", "", "'meta':{'targets.json':{'version':1}},", ""),
                "/1.targets.json",
                role(
                        "targets",
                        "",
                        "",
                        "'targets':{'trusted_root.json':{'hashes':{'sha256':'" + hash + "'},'length':"
                                + trusted.length() + "}},"),
                "/targets/" + hash + ".trusted_root.json",
                trusted);
    }

    /** The three parts go where canonical JSON has them, in which a line break is not escaped. */
    private String role(String type, String early, String middle, String late) throws Exception {
        String signed = json("{'_type':'" + type + "'," + early + "'expires':'2099-01-01T00:00:00Z'," + middle
                + "'spec_version':'1.0'," + late + "'version':1}");
        return json(
                "{'signed': %s, 'signatures': [{'keyid': 'k', 'sig': '%s'}]}",
                signed.replace("\n", "\\n"), hex(sign(repository, signed.getBytes(UTF_8))));
    }

    private String entry(String body) {
        return json(
                "{'body':'%s','integratedTime':%s,'logID':'%s','logIndex':0}",
                body, logged.getEpochSecond(), hex(idOf(signatureLog)));
    }

    private String promise(String body) throws Exception {
        return base64(sign(signatureLog, entry(body).getBytes(UTF_8)));
    }

    private String pem() {
        return "-----BEGIN CERTIFICATE-----\n"
                + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(leaf) + "\n-----END CERTIFICATE-----\n";
    }

    private X509CertificateHolder issue(X509v3CertificateBuilder certificate) throws Exception {
        return certificate.build(new JcaContentSignerBuilder("SHA256withECDSA").build(authority.getPrivate()));
    }

    private static String log(KeyPair keys) {
        return json(
                "{'baseUrl': 'https://%s', 'hashAlgorithm': 'SHA2_256', 'publicKey': {'rawBytes': '%s', 'keyDetails': 'PKIX_ECDSA_P256_SHA_256', 'validFor': {'start': '2020-01-01T00:00:00Z'}}, 'logId': {'keyId': '%s'}}",
                LOG, base64(keys.getPublic().getEncoded()), base64(idOf(keys)));
    }

    @SuppressWarnings("AnnotateFormatMethod")
    static String json(String template, Object... values) {
        return template.replace('\'', '"').formatted(values);
    }

    private static KeyPair keys() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(256);
        return generator.generateKeyPair();
    }

    private static byte[] sign(KeyPair keys, byte[] content) throws GeneralSecurityException {
        Signature signature = Signature.getInstance("SHA256withECDSA");
        signature.initSign(keys.getPrivate());
        signature.update(content);
        return signature.sign();
    }

    private static byte[] idOf(KeyPair keys) {
        return sha256(keys.getPublic().getEncoded());
    }

    private static byte[] sha256(byte[] content) {
        return Digests.sha256().digest(content);
    }

    private static byte[] sized(int width, byte[] content) {
        return join(
                Arrays.copyOfRange(ByteBuffer.allocate(4).putInt(content.length).array(), 4 - width, 4), content);
    }

    private static byte[] join(byte[]... parts) {
        return Bytes.concat(parts);
    }

    private static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static String hex(byte[] bytes) {
        return HexFormat.of().formatHex(bytes);
    }
}
