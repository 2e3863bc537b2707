package io.millrace.cli.install;

import static java.util.Objects.requireNonNullElse;

import io.millrace.cli.resources.ClusterOptions;
import io.millrace.cli.resources.Connection;
import io.millrace.cli.resources.Kind;
import io.millrace.cli.resources.OwnKind;
import io.millrace.platform.cluster.FluxControllers;
import io.millrace.platform.files.SearchPath;
import io.millrace.platform.resource.AdmissionPolicy;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.LogOptions;
import io.millrace.platform.service.Logging;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.LogSettings;
import io.millrace.schemas.Topic;
import io.millrace.schemas.serde.AvroSerializer;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code millrace check}. */
@Command(
        name = "check",
        description = "Check the cluster, its CRDs, Kafka, the registry, the services' lag, and the tools.",
        sortOptions = false,
        footer =
                "%nKafka's and the registry's flags are also variables, such as MILLRACE_KAFKA_BOOTSTRAP_SERVERS.%nExample: millrace check")
public final class CheckCommand implements Callable<Integer> {
    private static final int PATIENCE_MILLIS = 5_000;

    @Option(
            names = "--max-lag",
            paramLabel = "N",
            description = "A service that is more events behind is a problem (default: 1000).")
    private long maxLag = 1_000;

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private LogOptions log = new LogOptions();

    private final CheckResults results = new CheckResults();

    private interface Check {
        void run() throws IOException, InterruptedException, ExecutionException;
    }

    @Override
    public Integer call() throws InterruptedException {
        Logging.to(System.err, Logging.Format.TEXT, Logging.Level.ERROR);
        attempt("cluster", this::cluster);
        attempt("Kafka", this::kafka);
        attempt("schema registry", this::registry);
        for (String tool : List.of("kustomize", "helm", "sops", "git")) {
            SearchPath.locate(tool, requireNonNullElse(System.getenv("PATH"), ""))
                    .ifPresentOrElse(
                            path -> results.fine(tool + ": " + path),
                            () -> results.warn(
                                    tool
                                            + " is not on the PATH; a reconciler that is started by hand on this machine needs it"));
        }
        return results.end();
    }

    private void attempt(String what, Check check) throws InterruptedException {
        try {
            check.run();
        } catch (IOException | ExecutionException | RuntimeException e) {
            results.problem(what + ": " + Texts.describe(e));
        }
    }

    private void cluster() throws IOException, InterruptedException {
        try (Connection connection = cluster.connect()) {
            results.fine("Kubernetes " + connection.version());
            for (Kind kind : Kind.values()) {
                ObjectId id = kind.id("", "");
                String name = "CRD " + kind + " at " + id.apiVersion();
                if (connection.api().namespaced(id).isPresent()) {
                    results.fine(name);
                } else if (List.of(Kind.GIT, Kind.KUSTOMIZATION, Kind.ALERT, Kind.PROVIDER)
                        .contains(kind)) {
                    results.problem(name + " is missing; run millrace install");
                } else {
                    results.warn(name + " is missing, so that kind is not watched");
                }
            }
            for (OwnKind kind : OwnKind.values()) {
                if (connection.api().namespaced(kind.id("", "")).isEmpty()) {
                    results.warn("CRD " + kind + " is missing; run millrace install");
                }
            }
            if (connection.hasAdmissionPolicy()) {
                results.fine(AdmissionPolicy.POLICY + " is in force");
            } else {
                results.warn(
                        AdmissionPolicy.POLICY + " is missing or changed, so no approval counts; run millrace install");
            }
            FluxControllers.running(FluxControllers.in(connection.api())).ifPresent(results::problem);
        }
    }

    private void kafka() throws InterruptedException, ExecutionException {
        LogSettings settings = log.settings(System.getenv(), false);
        Admin admin = Admin.create(settings.clientProperties(
                Map.of("request.timeout.ms", PATIENCE_MILLIS, "default.api.timeout.ms", PATIENCE_MILLIS), Map.of()));
        try {
            admin.describeTopics(Stream.of(Topic.values()).map(settings::nameOf).toList())
                    .allTopicNames()
                    .get()
                    .forEach((name, topic) -> results.fine(
                            "topic " + name + ": " + topic.partitions().size() + " partitions"));
            for (String service : InstallManifests.SERVICES) {
                String group = settings.prefix() + "." + service;
                attempt(service, () -> {
                    int members = admin.describeConsumerGroups(List.of(group)).all().get().values().stream()
                            .mapToInt(description -> description.members().size())
                            .sum();
                    Map<TopicPartition, OffsetAndMetadata> read = admin.listConsumerGroupOffsets(group)
                            .partitionsToOffsetAndMetadata()
                            .get();
                    long lag = admin
                            .listOffsets(read.keySet().stream()
                                    .collect(
                                            Collectors.toMap(partition -> partition, partition -> OffsetSpec.latest())))
                            .all()
                            .get()
                            .entrySet()
                            .stream()
                            .mapToLong(end -> end.getValue().offset()
                                    - Optional.ofNullable(read.get(end.getKey()))
                                            .map(OffsetAndMetadata::offset)
                                            .orElse(end.getValue().offset()))
                            .sum();
                    String text = service + ": " + members + " running, " + lag + " events behind";
                    if (members == 0 || lag > maxLag) {
                        results.problem(text);
                    } else {
                        results.fine(text);
                    }
                });
            }
        } finally {
            admin.close(Duration.ZERO);
        }
    }

    private void registry() {
        LogSettings settings = log.settings(System.getenv(), true);
        Map<String, String> lookUpOnly = new HashMap<>(settings.registry());
        lookUpOnly.put("auto.register.schemas", "false");
        try (AvroSerializer serializer = new AvroSerializer()) {
            serializer.configure(lookUpOnly, false);
            for (Topic topic : Topic.values()) {
                results.fine("schema of " + settings.nameOf(topic) + ": id "
                        + serializer.schemaId(settings.nameOf(topic), topic.schema()));
            }
        }
    }
}
