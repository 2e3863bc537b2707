package io.millrace.sourcewatcher.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.http.ProxyServer;
import io.millrace.platform.work.Threads;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.fetch.FetchException;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.PublicKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.sshd.client.config.hosts.KnownHostEntry;
import org.apache.sshd.common.NamedResource;
import org.apache.sshd.common.config.keys.FilePasswordProvider;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntryResolver;
import org.apache.sshd.common.util.security.SecurityUtils;
import org.eclipse.jgit.transport.CredentialsProvider;
import org.eclipse.jgit.transport.sshd.ProxyData;
import org.eclipse.jgit.transport.sshd.ServerKeyDatabase;
import org.eclipse.jgit.transport.sshd.SshdSessionFactory;
import org.eclipse.jgit.transport.sshd.SshdSessionFactoryBuilder;
import org.jspecify.annotations.Nullable;

/** The key and the known hosts in a Secret. No file and no agent of the machine is asked. */
final class Ssh implements ServerKeyDatabase {
    private static final File NO_HOME = new File("/nonexistent");

    private record KnownHost(KnownHostEntry entry, PublicKey key) {}

    private final List<KeyPair> identity = new ArrayList<>();
    private final List<KnownHost> known = new ArrayList<>();
    private final Optional<ProxyServer> proxy;

    Ssh(Map<String, String> secret, String password, Optional<ProxyServer> proxy) throws IOException {
        this.proxy = proxy;
        // JGit's SOCKS client takes the end of the proxy's answer for the server's greeting, and hangs.
        if (proxy.filter(server -> server.proxy().type() == Proxy.Type.SOCKS).isPresent()) {
            throw FetchException.retrying(
                    FailureReason.UNSUPPORTED,
                    "Millrace does not implement SSH through a SOCKS proxy; use an HTTP proxy");
        }
        byte[] key = required(secret, "identity").getBytes(UTF_8);
        required(secret, "known_hosts")
                .lines()
                .map(Ssh::known)
                .flatMap(Optional::stream)
                .forEach(known::add);
        if (known.isEmpty()) {
            throw new IOException("'known_hosts' holds no host key that can be read");
        }
        try {
            SecurityUtils.loadKeyPairIdentities(
                            null,
                            NamedResource.ofName("identity"),
                            new ByteArrayInputStream(key),
                            FilePasswordProvider.of(password))
                    .forEach(identity::add);
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            throw new IOException("'identity' is no SSH private key, or 'password' does not open it");
        }
    }

    /** They end with the attempt. */
    SshdSessionFactory sessions(FetchAttempt attempt) {
        SshdSessionFactory sessions = new SshdSessionFactoryBuilder()
                .setHomeDirectory(NO_HOME)
                .setSshDirectory(NO_HOME)
                .setConfigStoreFactory((home, file, user) -> null)
                .setConnectorFactory(null)
                .setPreferredAuthentications("publickey")
                .setDefaultKeysProvider(folder -> identity)
                .setServerKeyDatabase((home, folder) -> this)
                .setProxyDataFactory(host -> proxy.map(server -> server.user().isEmpty()
                                ? new ProxyData(server.proxy())
                                : new ProxyData(
                                        server.proxy(),
                                        server.user(),
                                        server.password().toCharArray()))
                        .orElse(null))
                .build(null);
        attempt.deadline().atEnd(() -> Threads.start("ssh-close", sessions::close));
        return sessions;
    }

    /** The client offers the algorithms of these keys first. */
    @Override
    public List<PublicKey> lookup(String host, InetSocketAddress address, Configuration configuration) {
        return keys(host, "");
    }

    @Override
    public boolean accept(
            String host,
            InetSocketAddress address,
            PublicKey key,
            Configuration configuration,
            @Nullable CredentialsProvider provider) {
        Predicate<PublicKey> same = other -> KeyUtils.compareKeys(key, other);
        return keys(host, "").stream().anyMatch(same)
                && keys(host, "revoked").stream().noneMatch(same);
    }

    /** {@code address} is {@code host}, {@code host:port} or {@code [host]:port}. */
    private List<PublicKey> keys(String address, String marker) {
        URI parsed =
                URI.create("ssh://" + (address.matches("\\[[^:]*]:.*") ? address.replaceAll("[\\[\\]]", "") : address));
        String host = String.valueOf(parsed.getHost()).replaceAll("[\\[\\]]", "");
        int port = parsed.getPort() > 0 ? parsed.getPort() : 22;
        return known.stream()
                .filter(line -> marker.equals(requireNonNullElse(line.entry().getMarker(), ""))
                        && line.entry().isHostMatch(host, port))
                .map(KnownHost::key)
                .toList();
    }

    /** As in OpenSSH, a line that cannot be read is passed over. */
    private static Optional<KnownHost> known(String line) {
        try {
            KnownHostEntry entry = KnownHostEntry.parseKnownHostEntry(line.replaceFirst("(^|\\s)#.*", ""));
            return entry == null
                    ? Optional.empty()
                    : Optional.of(new KnownHost(
                            entry, entry.getKeyEntry().resolvePublicKey(null, PublicKeyEntryResolver.FAILING)));
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            return Optional.empty();
        }
    }

    private static String required(Map<String, String> secret, String key) throws IOException {
        String value = secret.getOrDefault(key, "").replace("\uFEFF", "");
        if (value.isBlank()) {
            throw new IOException("SSH needs '" + key + "' in spec.secretRef");
        }
        return value;
    }
}
