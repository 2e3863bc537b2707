package io.millrace.audit.archive;

import static java.util.Objects.requireNonNull;

import io.millrace.audit.Gap;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.json.JsonMapper;

/**
 * What an archive holds. It is a stored format: fields may be added, and none may change its meaning.
 *
 * @param scope the filters that it was exported with; empty for the whole log
 * @param schemas the writers' schemas, by fingerprint or as {@code id:N}
 * @param sha256 the digest of each other entry of the archive
 */
public record ArchiveManifest(
        int format,
        Instant exported,
        String prefix,
        String scope,
        long records,
        List<Gap> gaps,
        Map<String, String> schemas,
        Map<String, String> sha256) {
    static final int FORMAT = 1;
    static final String NAME = "manifest.json";
    static final String SIGNATURE = "manifest.sig";
    static final String RECORDS = "records.bin";
    static final String INDEX = "index.bin";

    static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .build();

    public ArchiveManifest {
        gaps = List.copyOf(gaps);
        requireNonNull(scope);
        requireNonNull(schemas);
        requireNonNull(sha256);
    }
}
