package io.millrace.reconciler.unit;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.WatchScope;
import io.millrace.reconciler.peers.Peers;
import io.millrace.schemas.SubjectKey;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** All units, of every kind, indexed by what ties them together. */
public final class CachedPeers implements Peers {
    private record Kind(
            String group,
            Supplier<List<? extends Unit>> all,
            Function<SubjectKey, Optional<? extends Unit>> byKey,
            Map<Index, Function<String, List<? extends Unit>>> indexes) {}

    private enum Index {
        SOURCE,
        DEPENDENCY,
        OBJECT,
        REFERENCE,
        HOLDING;

        List<String> values(Unit unit) {
            return switch (this) {
                case SOURCE -> List.of(unit.sourceKey().toString());
                case DEPENDENCY ->
                    unit.dependencies().stream()
                            .map(dependency -> dependency.key().toString())
                            .toList();
                case OBJECT ->
                    unit.inventory().stream().map(ObjectId::inventoryId).toList();
                case REFERENCE -> unit.inputNames();
                case HOLDING -> unit.condition(Conditions.PRUNE_HELD).isPresent() ? List.of("") : List.of();
            };
        }
    }

    private final Map<String, Kind> kinds = new ConcurrentHashMap<>();
    private final Sources sources;

    private final WatchScope scope;

    public CachedPeers(Sources sources, WatchScope scope) {
        this.scope = scope;
        this.sources = sources;
    }

    Sources sources() {
        return sources;
    }

    <T extends Unit> void add(Class<T> type, ResourceCache<T> units) {
        Map<Index, Function<String, List<? extends Unit>>> indexes = new EnumMap<>(Index.class);
        for (Index index : Index.values()) {
            indexes.put(index, units.indexAll(index.name(), index::values)::apply);
        }
        kinds.put(HasMetadata.getKind(type), new Kind(HasMetadata.getGroup(type), units::all, units::get, indexes));
    }

    /** The units that may have been waiting for this one to change. */
    Stream<SubjectKey> waitingFor(Unit unit) {
        return Stream.concat(lookUp(Index.DEPENDENCY, unit.key().toString()).map(Unit::key), holding());
    }

    /** The units whose prune waits. */
    public Stream<SubjectKey> holding() {
        return lookUp(Index.HOLDING, "").map(Unit::key);
    }

    @Override
    public List<Unit> all() {
        return kinds.values().stream()
                .flatMap(kind -> kind.all().get().stream())
                .flatMap(unit -> find(unit.key()).stream())
                .filter(scope::covers)
                .toList();
    }

    @Override
    public Optional<Source> source(SubjectKey key) {
        return sources.get(key);
    }

    @Override
    public boolean covers(Dependency dependency) {
        Kind kind = kinds.get(dependency.key().kind());
        return kind != null
                && (dependency.group().isEmpty() || dependency.group().equals(kind.group()));
    }

    @Override
    public Optional<Unit> find(SubjectKey key) {
        return Optional.ofNullable(kinds.get(key.kind()))
                .flatMap(kind -> kind.byKey().apply(key));
    }

    @Override
    public List<Unit> onSource(SubjectKey source) {
        return lookUp(Index.SOURCE, source.toString()).toList();
    }

    @Override
    public boolean isReferenced(ObjectId object) {
        return lookUp(Index.REFERENCE, object.kind() + "/" + object.name())
                .findAny()
                .isPresent();
    }

    /** The index may lag behind this instance's own writes. */
    @Override
    public List<Unit> alsoListing(Unit unit, ObjectId object) {
        return lookUp(Index.OBJECT, object.inventoryId())
                .filter(other -> !other.key().equals(unit.key()))
                .flatMap(other -> find(other.key()).stream())
                .filter(other -> !other.isMarkedForDeletion()
                        && other.sharesCluster(unit)
                        && other.inventory().stream()
                                .anyMatch(listed -> listed.name().equals(object.name())
                                        && listed.inventoryId().equals(object.inventoryId())))
                .toList();
    }

    private Stream<Unit> lookUp(Index index, String value) {
        return kinds.values().stream()
                .flatMap(kind -> requireNonNull(kind.indexes().get(index)).apply(value).stream());
    }
}
