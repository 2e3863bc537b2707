package io.millrace.sourcewatcher.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.platform.http.Http;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Pattern;
import okhttp3.HttpUrl;
import okhttp3.Protocol;
import okhttp3.Request;
import okhttp3.Response;
import okhttp3.ResponseBody;
import org.jspecify.annotations.Nullable;

/**
 * What a server first says in version 2 of Git's protocol. It names no ref and seldom changes, so one attempt's answer
 * spares the next a round trip. It is remembered for each source apart, since each may have its own proxy.
 */
final class Capabilities {
    private static final int MAX_BYTES = 2048;
    private static final String TYPE = "application/x-git-upload-pack-advertisement";
    private static final Pattern VERSION_2 = Pattern.compile("(001e# service=git-upload-pack\n0000)?000[de]version 2");

    record Key(SubjectKey source, HttpUrl url) {}

    private final Cache<Key, String> known;
    private final SubjectKey source;
    private boolean mayRecall;
    private @Nullable Key recalled;

    Capabilities(Cache<Key, String> known, SubjectKey source) {
        this.known = known;
        this.source = source;
    }

    /** What lasts from one attempt to the next. */
    static Cache<Key, String> memory() {
        return CacheBuilder.newBuilder()
                .maximumSize(5_000)
                .expireAfterWrite(Duration.ofDays(1))
                .build();
    }

    /** Only a caller that tries again after a failure may allow it. */
    void allowRecall(boolean allowed) {
        mayRecall = allowed;
    }

    /** Returns whether an answer had been recalled, which may then be why a request failed. */
    boolean forget() {
        Optional<Key> stale = Optional.ofNullable(recalled);
        stale.ifPresent(known::invalidate);
        recalled = null;
        return stale.isPresent();
    }

    Response send(Http http, Request.Builder builder) throws IOException {
        Request request = builder.build();
        if (!request.method().equals("GET")) {
            return http.send(builder);
        }
        Key key = new Key(source, request.url());
        String answer = mayRecall ? known.getIfPresent(key) : null;
        if (answer != null) {
            recalled = key;
            return new Response.Builder()
                    .request(request)
                    .protocol(Protocol.HTTP_1_1)
                    .code(200)
                    .message("OK")
                    .header("Content-Type", TYPE)
                    .body(ResponseBody.create(answer.getBytes(ISO_8859_1), null))
                    .build();
        }
        Response response = http.send(builder);
        if (response.code() == 200 && TYPE.equals(response.header("Content-Type"))) {
            String start = new String(response.peekBody(MAX_BYTES).bytes(), ISO_8859_1);
            if (start.length() < MAX_BYTES && VERSION_2.matcher(start).lookingAt() && start.endsWith("0000")) {
                known.put(key, start);
            }
        }
        return response;
    }
}
