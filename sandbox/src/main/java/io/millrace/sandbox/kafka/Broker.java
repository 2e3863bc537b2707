package io.millrace.sandbox.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.service.Address;
import io.millrace.sandbox.Ports;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.jspecify.annotations.Nullable;

/** A real single-node KRaft broker inside this JVM. */
public final class Broker implements AutoCloseable {
    private static final int NODE = 1;

    private final Path folder;
    private final Properties config = new Properties();
    private @Nullable KafkaRaftServer server;

    public Broker(Path folder, Ports ports) {
        this.folder = folder;
        Address controller = ports.address(Ports.Use.KAFKA_CONTROLLER);
        set("process.roles", "broker,controller");
        set("node.id", NODE);
        set("log.dirs", folder);
        set("listeners", "CLIENT://" + ports.address(Ports.Use.KAFKA) + ",CONTROLLER://" + controller);
        set("listener.security.protocol.map", "CLIENT:PLAINTEXT,CONTROLLER:PLAINTEXT");
        set("inter.broker.listener.name", "CLIENT");
        set("controller.listener.names", "CONTROLLER");
        set("controller.quorum.voters", NODE + "@" + controller);
        set("auto.create.topics.enable", false);
        set("offsets.topic.num.partitions", 1);
        set("offsets.topic.replication.factor", 1);
        set("transaction.state.log.replication.factor", 1);
        set("transaction.state.log.min.isr", 1);
        set("group.initial.rebalance.delay.ms", 0);
        set("log.cleaner.dedupe.buffer.size", 8 << 20);
        set("log.index.size.max.bytes", 1 << 20);
        // After a kill, the broker cannot register again until its old session has run out.
        set("broker.session.timeout.ms", 4_000);
        set("broker.heartbeat.interval.ms", 500);
    }

    /** Sets a broker property for the next start. */
    public void set(String name, Object value) {
        config.setProperty(name, value.toString());
    }

    /** Starts the broker, on the data that it had if it ran before. */
    public synchronized void start() throws IOException {
        if (!Files.exists(folder.resolve("meta.properties"))) {
            format();
        }
        server = new KafkaRaftServer(KafkaConfig.fromProps(config, false), Time.SYSTEM);
        server.startup();
    }

    private void format() throws IOException {
        try {
            new Formatter()
                    .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                    .setNodeId(NODE)
                    .setClusterId(Uuid.randomUuid().toString())
                    .setControllerListenerName("CONTROLLER")
                    .setMetadataLogDirectory(folder.toString())
                    .addDirectory(folder.toString())
                    .run();
        } catch (Exception e) {
            throw new IOException("cannot format " + folder + " for Kafka", e);
        }
    }

    /** Stops the broker. It can be started again. */
    @Override
    public synchronized void close() {
        if (server != null) {
            server.shutdown();
            server.awaitShutdown();
            server = null;
        }
    }
}
