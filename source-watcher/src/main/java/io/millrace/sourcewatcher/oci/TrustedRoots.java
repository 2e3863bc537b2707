package io.millrace.sourcewatcher.oci;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sigstore.json.JsonParseException;
import dev.sigstore.trustroot.SigstoreConfigurationException;
import dev.sigstore.trustroot.SigstoreTrustedRoot;
import dev.sigstore.tuf.Fetcher;
import dev.sigstore.tuf.FileSystemTufStore;
import dev.sigstore.tuf.MetaFetcher;
import dev.sigstore.tuf.PassthroughCacheMetaStore;
import dev.sigstore.tuf.RootProvider;
import dev.sigstore.tuf.SigstoreTufClient;
import dev.sigstore.tuf.TrustedMetaStore;
import dev.sigstore.tuf.Updater;
import io.millrace.platform.http.Http;
import io.millrace.platform.resource.ArtifactVerification;
import io.millrace.platform.resource.LocalRef;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import okhttp3.HttpUrl;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/** The authorities and logs that keyless signatures are checked against: those in a Secret, or else those of a TUF repository. */
public final class TrustedRoots {
    private static final String FILE = "trusted_root.json";
    private static final Duration LIFETIME = Duration.ofDays(1);

    private final HttpUrl repository;
    private final RootProvider firstRoot;
    private final Path folder;
    private final InstantSource clock;
    private final ReentrantLock updating = new ReentrantLock();
    private @Nullable SigstoreTrustedRoot shared;
    private Instant expiry = Instant.MIN;

    /** The repository's metadata must follow from {@code firstRoot}, and is kept in {@code folder}. */
    public TrustedRoots(HttpUrl repository, RootProvider firstRoot, Path folder, InstantSource clock) {
        this.repository = repository;
        this.firstRoot = firstRoot;
        this.folder = folder;
        this.clock = clock;
    }

    /** Sigstore's public instance, which is not asked until a signature needs it. */
    public static TrustedRoots ofSigstore(Path folder, InstantSource clock) {
        return new TrustedRoots(
                HttpUrl.get("https://tuf-repo-cdn.sigstore.dev/"),
                RootProvider.fromResource(SigstoreTufClient.PUBLIC_GOOD_ROOT_RESOURCE),
                folder,
                clock);
    }

    SigstoreTrustedRoot rootFor(ArtifactVerification verify, FetchAttempt attempt)
            throws IOException, InterruptedException {
        LocalRef secret = verify.trustedRootSecretRef();
        if (secret == null) {
            return shared(attempt);
        }
        try {
            return SigstoreTrustedRoot.from(new ByteArrayInputStream(attempt.secret(secret)
                    .getOrDefault(FILE, "")
                    .replaceFirst("^\uFEFF", "")
                    .getBytes(UTF_8)));
        } catch (SigstoreConfigurationException | RuntimeException e) {
            throw new IOException("secret '" + secret.name() + "' holds no valid " + FILE);
        }
    }

    private SigstoreTrustedRoot shared(FetchAttempt attempt) throws IOException, InterruptedException {
        if (!updating.tryLock(attempt.deadline().left().toMillis(), TimeUnit.MILLISECONDS)) {
            throw new IOException(repository + " has not answered");
        }
        try {
            if (shared == null || clock.instant().isAfter(expiry)) {
                shared = download(attempt.http(Map.of(), Optional.empty(), false));
                expiry = clock.instant().plus(LIFETIME);
            }
            return shared;
        } catch (IOException
                | GeneralSecurityException
                | JsonParseException
                | SigstoreConfigurationException
                | RuntimeException e) {
            throw new IOException(
                    "cannot get the trusted root from " + repository
                            + "; set verify.trustedRootSecretRef to do without",
                    e);
        } finally {
            updating.unlock();
        }
    }

    private SigstoreTrustedRoot download(Http http)
            throws IOException, GeneralSecurityException, JsonParseException, SigstoreConfigurationException {
        FileSystemTufStore store = FileSystemTufStore.newFileSystemStore(Files.createDirectories(folder));
        Updater updater = Updater.builder()
                .setTrustedRootPath(firstRoot)
                .setTrustedMetaStore(
                        TrustedMetaStore.newTrustedMetaStore(PassthroughCacheMetaStore.newPassthroughMetaCache(store)))
                .setTargetStore(store)
                .setMetaFetcher(MetaFetcher.newFetcher(new Mirror(http, repository)))
                .setTargetFetcher(new Mirror(
                        http, repository.newBuilder().addPathSegment("targets").build()))
                .build();
        updater.updateMeta();
        updater.downloadTarget(FILE);
        try (InputStream in = store.getTargetInputSteam(FILE)) {
            return SigstoreTrustedRoot.from(in);
        }
    }

    /** The library's own client would know neither the attempt's deadline nor the proxy. */
    private record Mirror(Http http, HttpUrl base) implements Fetcher {
        @Override
        public String getSource() {
            return base.toString();
        }

        @Override
        public byte @Nullable [] fetchResource(String name, int maxLength) throws IOException {
            try (Response answer = http.send(
                    Http.request(base.newBuilder().addPathSegments(name).build(), ""))) {
                return answer.code() == 404
                        ? null
                        : Http.body(answer, maxLength).readAllBytes();
            }
        }
    }
}
