package io.millrace.platform.resource;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.schemas.SubjectKey;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.annotation.JsonDeserialize;

/** A Gate or a ClusterGate. */
// HasMetadata asks for a deserializer that picks a class by kind, and through an interface that would win.
@JsonDeserialize(using = ValueDeserializer.None.class)
public interface ChangeGate extends HasMetadata {
    /** The group of Millrace's own kinds. */
    String GROUP = "millrace.io";

    String VERSION = "v1alpha1";

    /** The label of a gate that {@code millrace freeze} has made. */
    String FREEZE = GROUP + "/freeze";

    GateSpec getSpec();

    default SubjectKey key() {
        return new SubjectKey(
                getKind(),
                Specs.or(getMetadata().getNamespace(), ""),
                getMetadata().getName());
    }

    static boolean isOne(ObjectId id) {
        return id.is(GROUP, "Gate") || id.is(GROUP, "ClusterGate");
    }
}
