package io.millrace.platform.resource;

import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.millrace.platform.text.Durations;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Flux's ExternalArtifact. An ArtifactGenerator makes it, or else another controller does, and then Millrace only reads it. */
@Group(Source.GROUP)
@Version("v1")
@ShortNames("ea")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@AdditionalPrinterColumn(name = "Ready", jsonPath = Conditions.READY_COLUMN)
@AdditionalPrinterColumn(name = "Status", jsonPath = Conditions.STATUS_COLUMN)
public final class ExternalArtifact extends CustomResource<ExternalArtifact.Spec, ExternalArtifact.Status>
        implements Namespaced, Source {
    private static final long serialVersionUID = 1L;

    /** Says where the artifact came from, for people. */
    @PreserveUnknownFields
    public record Spec(@Nullable SourceRef sourceRef) {}

    /** Names the producer's own resource. */
    public record SourceRef(
            @Nullable String apiVersion,
            @Required String kind,
            @Required String name,
            @Nullable String namespace) {}

    /** What the producer writes. */
    public record Status(
            List<Condition> conditions, @Nullable Artifact artifact) implements Managed.Status {
        public Status {
            conditions = Specs.orEmpty(conditions);
        }

        @Override
        public @Nullable String lastHandledReconcileAt() {
            return null;
        }
    }

    /** The ArtifactGenerator that makes it, if one does. */
    public Optional<SubjectKey> generator() {
        return Optional.ofNullable(getSpec())
                .map(Spec::sourceRef)
                .filter(producer -> "ArtifactGenerator".equals(producer.kind()))
                .map(producer -> new SubjectKey(producer.kind(), key().namespace(), producer.name()));
    }

    @Override
    public Optional<Artifact> artifact() {
        return Optional.ofNullable(getStatus()).map(Status::artifact);
    }

    @Override
    public Duration interval() {
        return Durations.NEVER;
    }

    @Override
    public Duration timeout() {
        return Durations.NEVER;
    }

    @Override
    public boolean suspended() {
        return false;
    }

    @Override
    public Optional<String> unsupported() {
        return Optional.empty();
    }

    @Override
    public String statusManager() {
        return "source-watcher";
    }
}
