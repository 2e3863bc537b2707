package io.millrace.platform.resource;

import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A source that the source-watcher fetches. */
public interface Polled extends Source {
    /** The part of the spec that every such source has. */
    interface Spec {
        @Nullable
        String interval();

        default @Nullable String timeout() {
            return null;
        }

        @Nullable
        Boolean suspend();
    }

    /** The part of the status that every such source has. */
    interface Status extends Managed.Status {
        @Nullable
        Artifact artifact();
    }

    Spec getSpec();

    @Override
    @Nullable
    Status getStatus();

    /** The sources whose artifacts go into this one's. */
    default List<SubjectKey> upstream() {
        return List.of();
    }

    @Override
    default Optional<Artifact> artifact() {
        return Optional.ofNullable(getStatus()).map(Status::artifact);
    }

    @Override
    default Duration interval() {
        return Specs.interval(getSpec().interval());
    }

    @Override
    default Duration timeout() {
        return Specs.duration(getSpec().timeout()).orElse(Duration.ofSeconds(60));
    }

    @Override
    default boolean suspended() {
        return Boolean.TRUE.equals(getSpec().suspend());
    }

    @Override
    default String statusManager() {
        return "source-controller";
    }
}
