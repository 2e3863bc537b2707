package io.millrace.sourcewatcher.git;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URL;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.transport.FetchConnection;
import org.eclipse.jgit.transport.RefSpec;
import org.eclipse.jgit.transport.TagOpt;
import org.eclipse.jgit.transport.TrackingRefUpdate;
import org.eclipse.jgit.transport.Transport;
import org.eclipse.jgit.transport.TransportHttp;
import org.eclipse.jgit.transport.URIish;
import org.eclipse.jgit.transport.http.HttpConnection;
import org.eclipse.jgit.transport.http.HttpConnectionFactory;
import org.eclipse.jgit.transport.http.JDKHttpConnection;
import org.jspecify.annotations.Nullable;

/** One look at a Git server, with one deadline and one size limit for all its requests. */
final class Remote {
    private static final String LOCAL_REF = "refs/millrace/fetched";

    /** The server did not tell us of the branch. Nothing was written. */
    static final class Unreachable extends IOException {
        private static final long serialVersionUID = 1L;

        Unreachable(String message) {
            super(message);
        }
    }

    private final Repository repository;
    private final Origin origin;
    private final Duration timeout;
    private final long deadline;
    private final GuardedInputStream.Guard sizeLimit = GuardedInputStream.limit(
            Artifact.MAX_BYTES, "the server sent more than the limit of " + (Artifact.MAX_BYTES >> 20) + " MiB");

    Remote(Repository repository, Origin origin, Duration timeout) {
        this.repository = repository;
        this.origin = origin;
        this.timeout = timeout;
        this.deadline = System.nanoTime() + timeout.toNanos();
    }

    /** Asks only for the ref. */
    ObjectId tipOf(String branch) throws Unreachable {
        String name = Constants.R_HEADS + branch;
        if (!Repository.isValidRefName(name)) {
            throw new Unreachable("'" + branch + "' is not a valid branch name");
        }
        Ref ref;
        try (Transport transport = open();
                FetchConnection connection = transport.openFetch(List.of(new RefSpec(name)))) {
            ref = connection.getRef(name);
        } catch (IOException e) {
            throw new Unreachable(explain(e));
        }
        if (ref == null || ref.getObjectId() == null) {
            throw new Unreachable(origin.url() + ": couldn't find remote ref \"" + name + "\"");
        }
        return ref.getObjectId();
    }

    /** Fetches a ref or a commit with some of its history, and returns the commit. */
    ObjectId fetch(String what, int depth) throws IOException {
        try (Transport transport = open()) {
            transport.setTagOpt(TagOpt.NO_TAGS);
            transport.setDepth(depth);
            transport.setCheckFetchedObjects(false);
            TrackingRefUpdate update = transport
                    .fetch(NullProgressMonitor.INSTANCE, List.of(new RefSpec("+" + what + ":" + LOCAL_REF)))
                    .getTrackingRefUpdate(LOCAL_REF);
            return update == null ? repository.exactRef(LOCAL_REF).getObjectId() : update.getNewObjectId();
        } catch (IOException e) {
            throw new org.eclipse.jgit.errors.TransportException(explain(e));
        }
    }

    private String explain(IOException error) {
        if (System.nanoTime() >= deadline) {
            return origin.url() + ": no answer within the timeout of " + Durations.format(timeout);
        }
        return Texts.describe(error)
                .replace(
                        "Authentication is required but no CredentialsProvider has been registered",
                        "authentication required; check the credentials in spec.secretRef");
    }

    private Transport open() throws IOException {
        TransportHttp transport = (TransportHttp)
                Transport.open(repository, new URIish(origin.url().toURL()));
        transport.setHttpConnectionFactory(new HttpConnectionFactory() {
            @Override
            public HttpConnection create(URL url) throws IOException {
                return new Connection(url, null);
            }

            @Override
            public HttpConnection create(URL url, @Nullable Proxy proxy) throws IOException {
                return new Connection(url, proxy);
            }
        });
        return transport;
    }

    private int millisLeft() throws IOException {
        long left = deadline - System.nanoTime();
        if (left <= 0 || Thread.currentThread().isInterrupted()) {
            throw new IOException("the fetch was cut short");
        }
        return (int) Math.min(Integer.MAX_VALUE, TimeUnit.NANOSECONDS.toMillis(left) + 1);
    }

    /** JGit makes one for each request, and so for each hop of a redirect. */
    private final class Connection extends JDKHttpConnection {
        Connection(URL url, @Nullable Proxy proxy) throws IOException {
            super(url, requireNonNullElse(proxy, Proxy.NO_PROXY));
            super.setConnectTimeout(millisLeft());
            super.setReadTimeout(millisLeft());
            origin.authorization(url).ifPresent(value -> setRequestProperty("Authorization", value));
            if (origin.trust() != null && url.getProtocol().equals("https")) {
                try {
                    configure(null, origin.trust(), null);
                } catch (GeneralSecurityException e) {
                    throw new IOException(e);
                }
            }
        }

        /** JGit would replace the time that is left with its own timeout, which is none. */
        @Override
        public void setConnectTimeout(int millis) {}

        @Override
        public void setReadTimeout(int millis) {}

        @Override
        public InputStream getInputStream() throws IOException {
            return new GuardedInputStream(super.getInputStream(), bytes -> {
                millisLeft();
                sizeLimit.passed(bytes);
            });
        }
    }
}
