package io.millrace.platform.resource;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.events.Subject;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;

/** A source or a unit: a resource whose status one of the services writes. */
// HasMetadata asks for a deserializer that picks a class by kind, and through an interface that would win.
@JsonDeserialize(using = ValueDeserializer.None.class)
public interface Managed extends HasMetadata {
    String FINALIZER = "finalizers.fluxcd.io";
    String REQUESTED_AT = "reconcile.fluxcd.io/requestedAt";

    /** The part of the status that every such resource has. */
    interface Status {
        List<Condition> conditions();

        @Nullable
        String lastHandledReconcileAt();
    }

    @Nullable
    Status getStatus();

    Duration interval();

    Duration timeout();

    boolean suspended();

    /** Why the resource must stall: it names what the spec asks for and Millrace does not implement. */
    Optional<String> unsupported();

    /** The field manager that Flux writes this kind's status as. */
    String statusManager();

    default String finalizer() {
        return FINALIZER;
    }

    default SubjectKey key() {
        return new SubjectKey(
                getKind(),
                Specs.or(getMetadata().getNamespace(), ""),
                getMetadata().getName());
    }

    default String uid() {
        return getMetadata().getUid();
    }

    default long generation() {
        return requireNonNullElse(getMetadata().getGeneration(), 0L);
    }

    default List<Condition> conditions() {
        Status status = getStatus();
        return status == null ? List.of() : status.conditions();
    }

    default Optional<Condition> condition(String type) {
        return conditions().stream()
                .filter(condition -> type.equals(condition.getType()))
                .findFirst();
    }

    /** The value of a reconcile request that status has not echoed yet. */
    default Optional<String> openRequest() {
        Status status = getStatus();
        String handled = status == null ? null : status.lastHandledReconcileAt();
        return Optional.ofNullable(Specs.orEmpty(getMetadata().getAnnotations()).get(REQUESTED_AT))
                .filter(request -> !request.isEmpty() && !request.equals(handled));
    }

    /** The resource as events name it. */
    default Subject subject() {
        return Subjects.of(this);
    }
}
