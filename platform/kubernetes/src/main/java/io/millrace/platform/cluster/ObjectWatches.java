package io.millrace.platform.cluster;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.ObjectId;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Tells subscribers when objects change, with one watch for each kind in each cluster. The watches run under the
 * connection's own identity, so what they show is only a hint to look again.
 */
public final class ObjectWatches<K> implements AutoCloseable {
    /** Must not block. */
    public interface Listener<K> {
        /** {@code sighting} is empty when the object may have changed unseen. */
        void changed(K subscriber, ObjectId id, Optional<ObjectVersion> sighting);
    }

    private record Kind(ObjectApi connection, String apiVersion, String kind) {
        static Kind of(ObjectApi api, ObjectId id) {
            return new Kind(api.connection(), id.apiVersion(), id.kind());
        }
    }

    private record Interest<K>(K subscriber, Kind kind, ObjectId id) {}

    private final Listener<K> listener;
    private final Map<Kind, Feed> feeds = new HashMap<>();
    private final Map<K, Set<Interest<K>>> bySubscriber = new HashMap<>();

    public ObjectWatches(Listener<K> listener) {
        this.listener = listener;
    }

    /** Replaces what a subscriber hears of. No change after this returns is missed. */
    public void follow(K subscriber, ObjectApi api, Collection<ObjectId> objects) throws InterruptedException {
        Set<Interest<K>> wanted = objects.stream()
                .map(id -> new Interest<>(subscriber, Kind.of(api, id), id))
                .collect(Collectors.toSet());
        for (KindWatch feed : replace(subscriber, wanted)) {
            feed.awaitStart();
        }
    }

    /** Whether a change of this object would be told of now. */
    public synchronized boolean covers(ObjectApi api, ObjectId id) {
        Feed feed = feeds.get(Kind.of(api, id));
        return feed != null && feed.source.live();
    }

    /** What a subscriber follows of this kind and name, at any version and in any namespace. */
    public synchronized List<ObjectId> namesakes(K subscriber, ObjectId id) {
        return feeds.entrySet().stream()
                .filter(feed -> feed.getKey().kind().equals(id.kind()))
                .flatMap(feed -> feed.getValue().byName.getOrDefault(id.name(), Set.of()).stream())
                .filter(interest -> interest.subscriber().equals(subscriber))
                .map(Interest::id)
                .toList();
    }

    public void unfollow(K subscriber) {
        replace(subscriber, Set.of());
    }

    public synchronized void drop(Predicate<K> subscribers) {
        bySubscriber.keySet().stream()
                .filter(subscribers)
                .toList()
                .forEach(subscriber -> replace(subscriber, Set.of()));
    }

    private synchronized List<KindWatch> replace(K subscriber, Set<Interest<K>> wanted) {
        Set<Interest<K>> old = requireNonNullElse(
                wanted.isEmpty() ? bySubscriber.remove(subscriber) : bySubscriber.put(subscriber, wanted), Set.of());
        for (Interest<K> interest : wanted) {
            feeds.computeIfAbsent(interest.kind(), Feed::new)
                    .byName
                    .computeIfAbsent(interest.id().name(), name -> new HashSet<>())
                    .add(interest);
        }
        old.stream().filter(interest -> !wanted.contains(interest)).forEach(this::remove);
        return wanted.stream()
                .map(Interest::kind)
                .distinct()
                .map(kind -> requireNonNull(feeds.get(kind)).source)
                .toList();
    }

    private void remove(Interest<K> interest) {
        Feed feed = requireNonNull(feeds.get(interest.kind()));
        feed.byName.computeIfPresent(
                interest.id().name(),
                (name, interests) -> interests.remove(interest) && interests.isEmpty() ? null : interests);
        if (feed.byName.isEmpty()) {
            feeds.remove(interest.kind());
            feed.source.stop();
        }
    }

    @Override
    public void close() {
        drop(subscriber -> true);
    }

    private final class Feed implements KindWatch.Listener {
        final Map<String, Set<Interest<K>>> byName = new HashMap<>();
        final KindWatch source;

        Feed(Kind kind) {
            source = kind.connection().watch(ObjectId.of(kind.apiVersion(), kind.kind(), "", ""), this);
        }

        /** An object that has no namespace may have been asked for with one. */
        @Override
        public void changed(String namespace, String name, ObjectVersion sighting) {
            tell(
                    () -> byName.getOrDefault(name, Set.of()).stream()
                            .filter(interest -> namespace.isEmpty()
                                    || namespace.equals(interest.id().namespace())),
                    Optional.of(sighting));
        }

        @Override
        public void gap() {
            tell(() -> byName.values().stream().flatMap(Set::stream), Optional.empty());
        }

        private void tell(Supplier<Stream<Interest<K>>> whom, Optional<ObjectVersion> sighting) {
            List<Interest<K>> interests;
            synchronized (ObjectWatches.this) {
                interests = whom.get().toList();
            }
            interests.forEach(interest -> listener.changed(interest.subscriber(), interest.id(), sighting));
        }
    }
}
