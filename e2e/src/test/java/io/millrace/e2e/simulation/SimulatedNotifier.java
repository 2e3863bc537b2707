package io.millrace.e2e.simulation;

import io.millrace.notifier.decide.LastNotified;
import io.millrace.notifier.decide.NotificationPolicy;
import io.millrace.notifier.decide.ProviderType;
import io.millrace.notifier.decide.Routing;
import io.millrace.notifier.decide.Subscription;
import io.millrace.platform.resource.Alert;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The real {@link NotificationPolicy}, given the topics in any order among themselves, and some events again. */
final class SimulatedNotifier {
    private static final NotificationPolicy ANNOUNCER =
            new NotificationPolicy(new Routing(Duration.ofDays(1), "", true));
    private static final List<Subscription> LISTENERS =
            List.of(new Subscription(Json.parse("""
            {"metadata": {"namespace": "apps", "name": "all", "uid": "alert", "creationTimestamp": "2020-01-01T00:00:00Z"},
             "spec": {"providerRef": {"name": "hook"}, "eventSources": [{"kind": "Kustomization", "name": "*"}, {"kind": "GitRepository", "name": "*"},
                                       {"kind": "HelmRelease", "name": "*"}, {"kind": "HelmChart", "name": "*"}, {"kind": "Bundle", "name": "*"}]}}
            """, Alert.class), Optional.of(ProviderType.GENERIC)));

    /** The ids of the events that were announced. */
    final Set<String> announced = new HashSet<>();

    private final World world;
    private final Map<Topic, Integer> offsets = new EnumMap<>(Topic.class);
    private final Map<SubjectKey, NotificationPolicy.SubjectState> memories = new HashMap<>();

    SimulatedNotifier(World world) {
        this.world = world;
    }

    void read(Topic topic) {
        for (Event event :
                world.log().subList(offsets.getOrDefault(topic, 0), world.log().size())) {
            if (event.topic() == topic) {
                NotificationPolicy.Effects decision =
                        ANNOUNCER.decide(event, memory(event.key()), LISTENERS, world.now());
                memories.put(event.key(), decision.state());
                decision.deliveries().forEach(delivery -> announced.add(event.id()));
            }
        }
        offsets.put(topic, world.log().size());
    }

    /** Its changelog is ahead of its committed offsets. */
    void crash() {
        offsets.replaceAll((topic, offset) -> Math.max(0, offset - world.random.nextInt(10)));
    }

    boolean hasAnOpenIncident(SubjectKey unit) {
        return !memory(unit).open().isEmpty();
    }

    private NotificationPolicy.SubjectState memory(SubjectKey key) {
        return memories.getOrDefault(key, new NotificationPolicy.SubjectState(LastNotified.NOTHING, Map.of()));
    }
}
