package io.millrace.platform.resource;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.millrace.platform.text.Digests;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Flux's ArtifactGenerator. It has no artifact of its own, and makes ExternalArtifacts from those of other sources. */
@Group(ArtifactGenerator.GROUP)
@Version("v1beta1")
@ShortNames("ag")
public final class ArtifactGenerator extends ReconciledResource<ArtifactGenerator.Spec, ArtifactGenerator.Status>
        implements Polled {
    public static final String GROUP = "source.extensions.fluxcd.io";

    /** The annotation that suspends it, with the value {@code disabled}. */
    public static final String RECONCILE = GROUP + "/reconcile";

    private static final long serialVersionUID = 1L;

    /** The fields that Millrace implements, and in {@code others} the rest. */
    @PreserveUnknownFields
    public record Spec(
            @Required List<Input> sources,
            @Required List<Output> artifacts,
            @Nullable String pathPattern,
            @Nullable CommonMetadata commonMetadata,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements Polled.Spec, KeepsUnknownFields {
        public Spec {
            sources = Specs.orEmpty(sources);
            artifacts = Specs.orEmpty(artifacts);
        }

        /** A change of a source starts it, so this only bounds how long a fault can last. */
        @Override
        public String interval() {
            return "1h";
        }

        @Override
        public @Nullable Boolean suspend() {
            return null;
        }
    }

    /** A source, and the name that copies know it by. */
    @PreserveUnknownFields
    public record Input(
            @Required String alias,

            @Required @Pattern("^(GitRepository|OCIRepository|Bucket|HelmChart|ExternalArtifact)$")
            String kind,

            @Required String name,
            @Nullable String namespace,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {}

    /** One ExternalArtifact, or with {@code pathPattern} one for each folder that matches. */
    @PreserveUnknownFields
    public record Output(
            @Required String name,
            @Nullable String revision,
            @Nullable String originRevision,
            @Required List<Copy> copy,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {
        public Output {
            copy = Specs.orEmpty(copy);
        }
    }

    /** Takes files from {@code @alias/GLOB} to {@code @artifact/PATH}. */
    @PreserveUnknownFields
    public record Copy(
            @Required String from,
            @Required String to,
            List<String> exclude,

            @Pattern("^(Overwrite|Merge|Extract)$") @Nullable
            String strategy,

            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {
        public Copy {
            exclude = Specs.orEmpty(exclude);
        }
    }

    /** Flux's status of this kind. */
    public record Status(
            @Nullable Long observedGeneration,
            List<Condition> conditions,
            @Nullable String lastHandledReconcileAt,
            List<Generated> inventory,
            @Nullable String observedSourcesDigest)
            implements Polled.Status {
        public Status {
            conditions = Specs.orEmpty(conditions);
            inventory = Specs.orEmpty(inventory);
        }

        @Override
        public @Nullable Artifact artifact() {
            return null;
        }
    }

    /** An ExternalArtifact that it has made. */
    public record Generated(
            @Required String name,
            @Required String namespace,
            @Required String digest,
            @Required String filename) {}

    public SubjectKey keyOf(Input source) {
        return new SubjectKey(source.kind(), Specs.or(source.namespace(), key().namespace()), source.name());
    }

    @Override
    public List<SubjectKey> upstream() {
        return getSpec().sources().stream().map(this::keyOf).toList();
    }

    public List<Generated> inventory() {
        return Optional.ofNullable(getStatus()).map(Status::inventory).orElse(List.of());
    }

    /** The value of {@code observedSourcesDigest} once it has made all its artifacts from these, which are in the spec's order. */
    public String digestOf(List<Artifact> sources) {
        return Digests.of(generation()
                + sources.stream()
                        .map(artifact -> " " + artifact.revision() + " " + artifact.digest())
                        .collect(joining()));
    }

    @Override
    public Duration timeout() {
        return Duration.ofMinutes(5);
    }

    @Override
    public boolean suspended() {
        return Extensions.value(this, RECONCILE)
                .filter("disabled"::equalsIgnoreCase)
                .isPresent();
    }

    @Override
    public String finalizer() {
        return GROUP + "/finalizer";
    }

    @Override
    public String statusManager() {
        return "source-watcher";
    }

    @Override
    public Optional<String> unsupported() {
        Spec wanted = getSpec();
        return Specs.refuse(Stream.concat(
                        Stream.of(
                                KeepsUnknownFields.asked("spec", wanted),
                                KeepsUnknownFields.asked("spec.sources", wanted.sources()),
                                KeepsUnknownFields.asked("spec.artifacts", wanted.artifacts()),
                                KeepsUnknownFields.asked("spec.commonMetadata", wanted.commonMetadata())),
                        wanted.artifacts().stream()
                                .map(output -> KeepsUnknownFields.asked("spec.artifacts[].copy", output.copy())))
                .flatMap(List::stream)
                .toList());
    }
}
