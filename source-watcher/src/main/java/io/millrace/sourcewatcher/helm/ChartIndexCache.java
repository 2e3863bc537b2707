package io.millrace.sourcewatcher.helm;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.util.concurrent.UncheckedExecutionException;
import io.millrace.platform.http.Deadline;
import io.millrace.platform.text.Texts;
import io.millrace.sourcewatcher.store.Blob;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;

/** The indexes that were read lately, by digest, so that the many charts of one repository read it once. */
public final class ChartIndexCache {
    private static final int MAX_BYTES = 192 << 20;

    private final Cache<String, ChartIndex> byDigest = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MAX_BYTES)
            .<String, ChartIndex>weigher((digest, index) -> index.bytes())
            .expireAfterAccess(Duration.ofMinutes(10))
            .build();

    ChartIndex read(String digest, Callable<Blob> file, Deadline deadline) throws IOException {
        try {
            return byDigest.get(digest, () -> IndexReader.read(file.call(), deadline));
        } catch (ExecutionException | UncheckedExecutionException e) {
            throw e.getCause() instanceof IOException cause ? cause : new IOException(Texts.describe(e));
        }
    }
}
