package io.millrace.reconciler.helm;

import io.vertx.core.buffer.Buffer;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What the cluster has told one helm process that it serves. helm can keep no cache of its own, and so asks again for
 * each object. Its first write ends this cache, since a hook may bring new kinds.
 */
final class DiscoveryCache {
    static final int MAX_BYTES = 4 << 20;

    private static final Pattern ROOTS = Pattern.compile("/apis?(\\?.*)?");

    /** A request, with the media types that it accepts. */
    record Question(String uri, @Nullable String accept) {}

    record Answer(String contentType, Buffer body) {}

    /** An answer that is still coming in. */
    final class Recording {
        private final Question question;
        private final Buffer body = Buffer.buffer();
        private boolean wanted;

        private Recording(Question question) {
            this.question = question;
            this.wanted = ROOTS.matcher(question.uri()).matches();
        }

        void add(Buffer chunk) {
            wanted &= body.length() + chunk.length() <= MAX_BYTES;
            if (wanted) {
                body.appendBuffer(chunk);
            }
        }

        void end(int status, @Nullable String contentType) {
            if (wanted && status == 200 && contentType != null) {
                answers.put(question, new Answer(contentType, body));
            }
        }
    }

    private final Map<Question, Answer> answers = new ConcurrentHashMap<>();
    private volatile boolean written;

    Optional<Answer> find(Question question) {
        return written ? Optional.empty() : Optional.ofNullable(answers.get(question));
    }

    Recording record(Question question) {
        return new Recording(question);
    }

    void noteWrite() {
        written = true;
    }
}
