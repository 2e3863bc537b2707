package io.millrace.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/** Every schema that was ever released, so that history can be read after the registry is lost. */
public final class ReleasedSchemas {
    /** The record header that holds the writer schema's {@link #fingerprint}. */
    public static final String HEADER = "millrace.schema.fingerprint";

    private static final Map<String, Schema> BY_FINGERPRINT = Stream.concat(
                    Arrays.stream(Topic.values()).map(Topic::shortName), Stream.of(StatusTopic.SHORT_NAME))
            .flatMap(topic -> of(topic).stream())
            .collect(Collectors.toUnmodifiableMap(
                    ReleasedSchemas::fingerprint, schema -> schema, (older, newer) -> newer));

    private static final Map<Topic, byte[]> CURRENT = Arrays.stream(Topic.values())
            .collect(Collectors.toUnmodifiableMap(
                    topic -> topic, topic -> fingerprint(topic.schema()).getBytes(UTF_8)));

    private ReleasedSchemas() {}

    /** A topic's schemas, oldest first. */
    public static List<Schema> of(Topic topic) {
        return of(topic.shortName());
    }

    static List<Schema> of(String shortName) {
        List<Schema> schemas = new ArrayList<>();
        while (true) {
            String name = "/io/millrace/events/released/" + shortName + "-" + (schemas.size() + 1) + ".avsc";
            try (InputStream in = ReleasedSchemas.class.getResourceAsStream(name)) {
                if (in == null) {
                    return schemas;
                }
                schemas.add(new Schema.Parser().parse(in));
            } catch (IOException e) {
                throw new UncheckedIOException(name, e);
            }
        }
    }

    /** Avro's 64-bit fingerprint of the parsing canonical form, as 16 hex digits. */
    public static String fingerprint(Schema schema) {
        return HexFormat.of().toHexDigits(SchemaNormalization.parsingFingerprint64(schema));
    }

    public static Optional<Schema> find(String fingerprint) {
        return Optional.ofNullable(BY_FINGERPRINT.get(fingerprint));
    }

    /** The released schema that a record's {@link #HEADER} names. */
    public static Optional<Schema> namedBy(Headers headers) {
        Header header = headers.lastHeader(HEADER);
        return header == null || header.value() == null ? Optional.empty() : find(new String(header.value(), UTF_8));
    }

    /** Whether a record's {@link #HEADER} names the schema that this library writes to the topic. */
    public static boolean isCurrent(Headers headers, Topic topic) {
        Header header = headers.lastHeader(HEADER);
        return header != null && Arrays.equals(header.value(), CURRENT.get(topic));
    }

    /** The schema's text without the hints for Java's code generator, as it is registered and released. */
    public static String portable(Schema schema) {
        String hint = ",\"avro.java.string\":\"String\"";
        return schema.toString()
                .replace("{\"type\":\"string\"" + hint + "}", "\"string\"")
                .replace(hint, "");
    }
}
