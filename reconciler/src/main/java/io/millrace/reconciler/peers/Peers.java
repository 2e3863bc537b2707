package io.millrace.reconciler.peers;

import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.schemas.SubjectKey;
import java.util.List;
import java.util.Optional;

/** The other units and their sources, as they were last seen. */
public interface Peers {
    /** For a unit that is looked at alone. */
    Peers NONE = new Peers() {
        @Override
        public boolean covers(Dependency dependency) {
            return false;
        }

        @Override
        public Optional<Unit> find(SubjectKey key) {
            return Optional.empty();
        }

        @Override
        public List<Unit> onSource(SubjectKey source) {
            return List.of();
        }

        @Override
        public List<Unit> all() {
            return List.of();
        }

        @Override
        public Optional<Source> source(SubjectKey key) {
            return Optional.empty();
        }

        @Override
        public List<Unit> alsoListing(Unit unit, ObjectId object) {
            return List.of();
        }
    };

    /** Whether {@link #find} knows of every unit of this kind. */
    boolean covers(Dependency dependency);

    Optional<Unit> find(SubjectKey key);

    List<Unit> onSource(SubjectKey source);

    /** Those that Millrace works on. */
    List<Unit> all();

    Optional<Source> source(SubjectKey key);

    /** Whether the spec of a unit names a ConfigMap or a Secret of this name. */
    default boolean isReferenced(ObjectId object) {
        return all().stream().anyMatch(unit -> unit.inputNames().contains(object.kind() + "/" + object.name()));
    }

    /** The units, but for those that are being deleted, whose inventory holds this object of {@code unit}'s too. */
    List<Unit> alsoListing(Unit unit, ObjectId object);
}
