package io.millrace.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.log.Topics;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.kafka.Broker;
import io.millrace.schemas.AvroCodec;
import io.millrace.schemas.Event;
import io.millrace.schemas.LogSettings;
import io.millrace.schemas.ReleasedSchemas;
import io.millrace.schemas.Topic;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** A broker that holds a log, with no registry, no cluster and no service beside it. */
final class LoneKafka implements AutoCloseable {
    final Broker broker;
    final LogSettings settings;
    final Path index;
    private final int partitions;

    LoneKafka(Path folder, int partitions) throws Exception {
        Ports ports = PortRanges.take();
        this.partitions = partitions;
        this.index = folder.resolve("index");
        broker = new Broker(folder.resolve("kafka"), ports);
        broker.set("log.retention.ms", -1);
        broker.start();
        settings = LogSettings.of(ports.address(Ports.Use.KAFKA).toString(), ports.url(Ports.Use.SCHEMA_REGISTRY));
        try (Admin admin = admin()) {
            Topics.ensure(admin, settings, new Topics.Shape(Optional.of(partitions), Optional.empty()));
        }
    }

    Map<String, String> environment() {
        return Map.of(
                "MILLRACE_KAFKA_BOOTSTRAP_SERVERS", settings.bootstrapServers(), "MILLRACE_INDEX", index.toString());
    }

    Admin admin() {
        return Admin.create(settings.clientProperties(Map.of(), Map.of()));
    }

    /** Returns how many bytes the values have. */
    long append(Stream<Event> events) {
        Map<Topic, byte[]> fingerprints = Stream.of(Topic.values())
                .collect(Collectors.toMap(
                        topic -> topic,
                        topic -> ReleasedSchemas.fingerprint(topic.schema()).getBytes(UTF_8)));
        try (KafkaProducer<String, byte[]> producer = new KafkaProducer<>(
                settings.clientProperties(Map.of("linger.ms", 20), Map.of()),
                new StringSerializer(),
                new ByteArraySerializer())) {
            return events.mapToLong(event -> {
                        byte[] body = AvroCodec.encode(event.value());
                        var unused = producer.send(new ProducerRecord<>(
                                settings.nameOf(event.topic()),
                                event.key().partition(partitions),
                                event.key().toString(),
                                ByteBuffer.allocate(5 + body.length)
                                        .put(5, body)
                                        .array(),
                                new RecordHeaders().add(ReleasedSchemas.HEADER, fingerprints.get(event.topic()))));
                        return 5L + body.length;
                    })
                    .sum();
        }
    }

    @Override
    public void close() {
        broker.close();
    }
}
