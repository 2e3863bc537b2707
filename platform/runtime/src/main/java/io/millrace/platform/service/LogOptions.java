package io.millrace.platform.service;

import io.millrace.schemas.LogSettings;
import io.millrace.schemas.Topic;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how to reach Kafka and the schema registry. */
public final class LogOptions {
    @Option(names = "--kafka-bootstrap-servers", paramLabel = "HOST:PORT,...", description = "Kafka's brokers.")
    private @Nullable String bootstrapServers;

    @Option(
            names = "--kafka-property",
            paramLabel = "NAME=VALUE",
            description = "Any Kafka client property. As a variable, sasl.mechanism is MILLRACE_KAFKA_SASL_MECHANISM.")
    private Map<String, String> kafkaProperties = new LinkedHashMap<>();

    @Option(names = "--schema-registry-url", paramLabel = "URL,...", description = "The schema registry.")
    private @Nullable String registryUrl;

    @Option(
            names = "--schema-registry-property",
            paramLabel = "NAME=VALUE",
            description =
                    "A setting of the serde. As a variable, basic.auth.user.info is MILLRACE_SCHEMA_REGISTRY_BASIC_AUTH_USER_INFO.")
    private Map<String, String> registryProperties = new LinkedHashMap<>();

    @Option(
            names = "--topic-prefix",
            paramLabel = "PREFIX",
            description = "What comes before the dot in topic and group names (default: millrace).")
    private String prefix = Topic.DEFAULT_PREFIX;

    @Option(
            names = "--serializer-class",
            paramLabel = "CLASS",
            description = "The Avro serializer (default: Millrace's).")
    private String serializerClass = LogSettings.DEFAULT_SERIALIZER;

    @Option(
            names = "--deserializer-class",
            paramLabel = "CLASS",
            description = "The Avro deserializer (default: Millrace's).")
    private String deserializerClass = LogSettings.DEFAULT_DESERIALIZER;

    /** Flags win over variables. Reading the log needs no registry, and writing it does. */
    public LogSettings settings(Map<String, String> environment, boolean needsRegistry) {
        Map<String, String> kafka = Settings.properties(environment, "MILLRACE_KAFKA_");
        if (bootstrapServers != null) {
            kafka.put("bootstrap.servers", bootstrapServers);
        }
        kafka.putAll(kafkaProperties);
        Map<String, String> registry = new HashMap<>();
        Settings.properties(environment, "MILLRACE_SCHEMA_REGISTRY_")
                .forEach((name, value) -> registry.put(registryName(name), value));
        if (registryUrl != null) {
            registry.put("schema.registry.url", registryUrl);
        }
        registryProperties.forEach((name, value) -> registry.put(registryName(name), value));
        require(kafka.get("bootstrap.servers"), "--kafka-bootstrap-servers");
        if (needsRegistry) {
            require(registry.get("schema.registry.url"), "--schema-registry-url");
        }
        if (!prefix.matches("[A-Za-z0-9._-]{0,199}[A-Za-z0-9_-]")) {
            throw new Refusal(
                    "--topic-prefix takes letters, digits, dots, hyphens and underscores, and no dot at the end");
        }
        return new LogSettings(prefix, kafka, registry, serializerClass, deserializerClass);
    }

    /** Confluent prefixes only the URL and the TLS settings. */
    private static String registryName(String name) {
        return name.equals("url") || name.startsWith("ssl.") ? "schema.registry." + name : name;
    }

    private static void require(@Nullable String value, String flag) {
        if (value == null || value.isBlank()) {
            throw new Refusal("set " + flag + " or " + Settings.variable(flag)
                    + ". For the embedded stack, source the env file that millrace up wrote");
        }
    }
}
