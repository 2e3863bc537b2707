package io.millrace.platform.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.schemas.LogSettings;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class SettingsTest {
    private static final Map<String, String> STACK = Map.of(
            "MILLRACE_KAFKA_BOOTSTRAP_SERVERS", "127.0.0.1:1", "MILLRACE_SCHEMA_REGISTRY_URL", "http://127.0.0.1:2");

    @Test
    void aFlagBeatsItsVariableWhichBeatsTheDefault() {
        Map<String, String> environment = Map.of(
                "MILLRACE_CLUSTER_NAME",
                "a-${user.home}",
                "MILLRACE_LOG_FORMAT",
                "text",
                "MILLRACE_HTTP_ADDRESS",
                ":1");

        ServiceOptions options = parse(environment, "--http-address=[::1]:9");

        assertThat(options.clusterName).isEqualTo("a-${user.home}");
        assertThat(options.logFormat).isEqualTo(Logging.Format.TEXT);
        assertThat(options.logLevel).isEqualTo(Logging.Level.INFO);
        assertThat(options.httpAddress).isEqualTo(new Address("::1", 9));
    }

    @Test
    void anyKafkaOrRegistryPropertyCanBeAVariableOrAFlag() {
        Map<String, String> environment = new HashMap<>(STACK);
        environment.putAll(Map.of(
                "MILLRACE_KAFKA_SASL_MECHANISM",
                "PLAIN",
                "MILLRACE_KAFKA_CLIENT_RACK",
                "a",
                "MILLRACE_SCHEMA_REGISTRY_BASIC_AUTH_USER_INFO",
                "u:hunter2",
                "MILLRACE_SCHEMA_REGISTRY_SSL_TRUSTSTORE_TYPE",
                "PEM"));

        LogSettings settings =
                parse(environment, "--kafka-property=client.rack=b=c").log.settings(environment, true);

        assertThat(settings.kafka())
                .isEqualTo(Map.of("bootstrap.servers", "127.0.0.1:1", "sasl.mechanism", "PLAIN", "client.rack", "b=c"));
        assertThat(settings.registry())
                .isEqualTo(Map.of(
                        "schema.registry.url",
                        "http://127.0.0.1:2",
                        "basic.auth.user.info",
                        "u:hunter2",
                        "schema.registry.ssl.truststore.type",
                        "PEM"));
        assertThat(settings.toString()).doesNotContain("hunter2");
    }

    @Test
    void aMissingOrBadSettingIsNamed() {
        assertThatThrownBy(() -> parse(Map.of()).log.settings(Map.of(), true))
                .hasMessageContaining("--kafka-bootstrap-servers or MILLRACE_KAFKA_BOOTSTRAP_SERVERS");
        assertThatThrownBy(() -> parse(STACK, "--topic-prefix=a/b").log.settings(STACK, true))
                .hasMessageContaining("--topic-prefix");
        assertThatThrownBy(() -> parse(STACK, "--partitions=0").shape())
                .hasMessage("--partitions must be at least 1, not 0");
        assertThatThrownBy(() -> parse(STACK, "--http-address=8080")).hasMessageContaining("'8080' is not HOST:PORT");
    }

    private static ServiceOptions parse(Map<String, String> environment, String... flags) {
        ServiceOptions options = new ServiceOptions();
        Settings.withVariables(new CommandLine(options), environment).parseArgs(flags);
        return options;
    }
}
