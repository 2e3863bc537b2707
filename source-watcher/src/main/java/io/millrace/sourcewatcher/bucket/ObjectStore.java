package io.millrace.sourcewatcher.bucket;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.resource.Bucket;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.fetch.FetchException;
import io.millrace.sourcewatcher.store.IgnoreRules;
import io.millrace.sourcewatcher.store.Limits;
import io.minio.GetObjectArgs;
import io.minio.GetObjectResponse;
import io.minio.ListObjectsV1Args;
import io.minio.ListObjectsV2Args;
import io.minio.MinioAsyncClient;
import io.minio.errors.ErrorResponseException;
import io.minio.errors.MinioException;
import io.minio.messages.Item;
import io.minio.messages.ListBucketResultV2;
import io.minio.messages.ListObjectsResult;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import okhttp3.HttpUrl;
import okhttp3.Interceptor;
import okhttp3.Response;
import org.jspecify.annotations.Nullable;

/** One bucket, read with the credentials in its Secret or with none. */
final class ObjectStore {
    private static final int MAX_PAGE_BYTES = 8 << 20;

    /** An object in a listing. */
    record BucketObject(String key, String etag, long size) {}

    /** Hears of each object, page by page. */
    interface Visitor {
        void visit(BucketObject entry) throws IOException;
    }

    private final Bucket.Spec spec;
    private final HttpUrl endpoint;
    private final MinioAsyncClient.Builder builder;
    private MinioAsyncClient client;

    ObjectStore(Bucket.Spec spec, FetchAttempt attempt) throws IOException, InterruptedException {
        this.spec = spec;
        HttpUrl url = HttpUrl.parse((Boolean.TRUE.equals(spec.insecure()) ? "http://" : "https://") + spec.endpoint());
        if (url == null || !spec.endpoint().matches("[^/@?#]+/?")) {
            throw FetchException.stalling(FailureReason.URL, "spec.endpoint must be HOST or HOST:PORT, with no scheme");
        }
        endpoint = url;
        builder = MinioAsyncClient.builder()
                .endpoint(url)
                .httpClient(
                        attempt.http(attempt.secret(spec.certSecretRef()), attempt.proxy(spec.proxySecretRef()), false)
                                .client()
                                .newBuilder()
                                .addInterceptor(ObjectStore::bounded)
                                .build());
        Map<String, String> secret = attempt.secret(spec.secretRef());
        if (spec.secretRef() != null) {
            if (!secret.keySet().containsAll(List.of("accesskey", "secretkey"))) {
                throw new IOException("the Secret needs 'accesskey' and 'secretkey'");
            }
            builder.credentials(
                    attempt.redaction()
                            .hide(secret.getOrDefault("accesskey", "").strip()),
                    attempt.redaction()
                            .hide(secret.getOrDefault("secretkey", "").strip()));
        }
        client = (hasRegion() ? builder.region(spec.region()) : builder).build();
    }

    /** The text of the {@code .sourceignore} at the root; empty when there is none. Call it first. */
    String ignoreFile() throws IOException {
        try {
            return readIgnoreFile();
        } catch (MinioException e) {
            if (hasRegion()
                    || !(e instanceof ErrorResponseException refusal)
                    || refusal.response().request().url().queryParameterNames().stream()
                            .noneMatch("location"::equals)) {
                throw explain(e);
            }
            // A policy need not allow the question for the bucket's region.
            client = builder.region(refusal.response().header("x-amz-bucket-region", "us-east-1"))
                    .build();
        }
        try {
            return readIgnoreFile();
        } catch (MinioException e) {
            throw explain(e);
        }
    }

    /** The library's own paging would stop at an empty page, which a bucket with many delete markers can give. */
    void list(Visitor visitor) throws IOException {
        String next = null;
        ListObjectsResult page;
        do {
            page = page(next);
            for (Item item : page.contents()) {
                item.setEncodingType(page.encodingType());
                visitor.visit(new BucketObject(item.objectName(), unquoted(item.etag()), item.size()));
            }
            String last = page.contents().isEmpty()
                    ? null
                    : page.contents().get(page.contents().size() - 1).objectName();
            String following = page instanceof ListBucketResultV2 second ? second.nextContinuationToken() : last;
            if (page.isTruncated() && (following == null || following.isEmpty() || following.equals(next))) {
                throw new IOException("the listing is cut short, and does not say how to go on");
            }
            next = following;
        } while (page.isTruncated());
    }

    /** As in Flux, Google's store gets the first version of the call. */
    private ListObjectsResult page(@Nullable String from) throws IOException {
        String prefix = requireNonNullElse(spec.prefix(), "");
        try {
            return endpoint.host().equals("storage.googleapis.com")
                    ? answer(client.listObjectsV1(ListObjectsV1Args.builder()
                                    .bucket(spec.bucketName())
                                    .prefix(prefix)
                                    .encodingType("url")
                                    .marker(from)
                                    .build()))
                            .result()
                    : answer(client.listObjectsV2(ListObjectsV2Args.builder()
                                    .bucket(spec.bucketName())
                                    .prefix(prefix)
                                    .encodingType("url")
                                    .continuationToken(from)
                                    .build()))
                            .result();
        } catch (MinioException e) {
            throw explain(e);
        }
    }

    /** Returns whether what was read is the version that was listed. It is on disk by then. */
    boolean download(BucketObject entry, Path target) throws IOException {
        try (GetObjectResponse object = get(entry.key());
                FileChannel file = FileChannel.open(
                        target,
                        StandardOpenOption.CREATE,
                        StandardOpenOption.WRITE,
                        StandardOpenOption.TRUNCATE_EXISTING)) {
            long size = new GuardedInputStream(
                            object, GuardedInputStream.limit(entry.size(), "it grew while it was read"))
                    .transferTo(Channels.newOutputStream(file));
            if (size != entry.size()) {
                throw new IOException("it shrank while it was read");
            }
            file.force(false);
            return unquoted(object.headers().get("ETag")).equals(entry.etag());
        } catch (MinioException e) {
            throw explain(e);
        }
    }

    private String readIgnoreFile() throws IOException, MinioException {
        try (InputStream in = Limits.upTo(IgnoreRules.MAX_BYTES, IgnoreRules.FILE_NAME, get(IgnoreRules.FILE_NAME))) {
            return YamlReader.decode(in.readAllBytes());
        } catch (ErrorResponseException e) {
            if ("NoSuchKey".equals(e.errorResponse().code())) {
                return "";
            }
            throw e;
        }
    }

    private GetObjectResponse get(String key) throws IOException, MinioException {
        return answer(client.getObject(
                GetObjectArgs.builder().bucket(spec.bucketName()).object(key).build()));
    }

    private static <T> T answer(Future<T> pending) throws IOException, MinioException {
        try {
            return pending.get();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof MinioException refusal) {
                throw refusal;
            }
            throw new IOException(Texts.describe(e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("the fetch was cut short");
        }
    }

    /** The library reads every answer but an object into memory. */
    private static Response bounded(Interceptor.Chain chain) throws IOException {
        Response response = chain.proceed(chain.request());
        boolean object = response.isSuccessful() && chain.request().url().query() == null;
        if (!object && response.body().source().request(MAX_PAGE_BYTES + 1L)) {
            response.close();
            throw new IOException(Limits.exceeded("a page of the listing", MAX_PAGE_BYTES));
        }
        return response;
    }

    private boolean hasRegion() {
        return !requireNonNullElse(spec.region(), "").isEmpty();
    }

    private static String unquoted(@Nullable String etag) {
        return requireNonNullElse(etag, "").replace("\"", "");
    }

    /** The library's own text can hold the signed request. */
    private static IOException explain(MinioException error) {
        return new IOException(
                error instanceof ErrorResponseException refusal
                        ? refusal.errorResponse().code() + ": "
                                + refusal.errorResponse().message()
                        : Texts.describe(error));
    }
}
