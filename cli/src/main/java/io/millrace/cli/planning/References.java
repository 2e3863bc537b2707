package io.millrace.cli.planning;

import io.millrace.cli.install.LocalSources;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.schemas.SubjectKey;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** The objects around one unit, as its side of the plan renders them. */
interface References extends LocalSources.Lookup {
    /** A unit that has yet to be rendered may hold an object that this one needs. */
    final class Awaited extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final transient Placement placement;

        Awaited(Placement placement) {
            super(null, null, false, false);
            this.placement = placement;
        }
    }

    /**
     * Empty if no unit renders it.
     *
     * @throws Awaited if that is not known yet
     */
    Optional<ObjectNode> find(ObjectId id);

    /** Whether the base renders the object and the change deletes it. */
    boolean isDeleted(ObjectId id);

    static ObjectId idOf(SubjectKey source) {
        return new ObjectId(Source.GROUP, "v1", source.kind(), source.namespace(), source.name());
    }
}
