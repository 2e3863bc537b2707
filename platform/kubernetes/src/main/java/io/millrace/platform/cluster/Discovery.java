package io.millrace.platform.cluster;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.JsonNode;

/** Which resource serves a kind. Only hits are remembered, so a new CRD is found at once. */
final class Discovery {
    private static final String ALL_GROUPS = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList";
    private static final long MAX_AGE_NANOS = Duration.ofMinutes(1).toNanos();

    /** A kind's collection in the API. */
    record Served(String plural, boolean namespaced) {}

    private record Listing(Map<String, Served> byKind, long at) {}

    private final Rest rest;
    private final Map<String, String> preferred = new ConcurrentHashMap<>();
    private final Map<String, Listing> listings = new ConcurrentHashMap<>();

    Discovery(Rest rest) {
        this.rest = rest;
    }

    static String root(ObjectId id) throws ApiException {
        return (id.group().isEmpty() ? "/api/" : "/apis/" + Rest.segment(id.group()) + "/")
                + Rest.segment(id.version());
    }

    Optional<Served> find(ObjectId id) throws ApiException, InterruptedException {
        Listing listing = listings.get(id.apiVersion());
        if (listing == null
                || !listing.byKind().containsKey(id.kind())
                || System.nanoTime() - listing.at() > MAX_AGE_NANOS) {
            Map<String, Served> byKind = new HashMap<>();
            for (JsonNode resource : rest.find(root(id)).orElse(Json.object()).path("resources")) {
                String plural = Json.text(resource, "/name");
                if (!plural.contains("/")) {
                    byKind.put(
                            Json.text(resource, "/kind"),
                            new Served(plural, resource.path("namespaced").asBoolean(false)));
                }
            }
            listing = new Listing(byKind, System.nanoTime());
            listings.put(id.apiVersion(), listing);
        }
        return Optional.ofNullable(listing.byKind().get(id.kind()));
    }

    Optional<String> apiVersionOf(String kind, String group) throws ApiException, InterruptedException {
        String known = preferred.getOrDefault(kind + "." + group, group.isEmpty() ? "v1" : "");
        if (!known.isEmpty() && find(ObjectId.of(known, kind, "", "")).isPresent()) {
            return Optional.of(known);
        }
        for (JsonNode entry : rest.get("/apis", ALL_GROUPS).path("items")) {
            String name = Json.text(entry, "/metadata/name");
            for (JsonNode version : entry.path("versions")) {
                if ((group.isEmpty() || group.equals(name))
                        && version.path("resources")
                                .valueStream()
                                .anyMatch(resource -> Json.text(resource, "/responseKind/kind")
                                        .equals(kind))) {
                    String apiVersion = name + "/" + Json.text(version, "/version");
                    preferred.put(kind + "." + group, apiVersion);
                    return Optional.of(apiVersion);
                }
            }
        }
        return Optional.empty();
    }

    void forget(ObjectId id) {
        listings.remove(id.apiVersion());
    }

    List<String> versions(String group) throws ApiException, InterruptedException {
        if (group.isEmpty()) {
            return List.of("v1");
        }
        return rest.find("/apis/" + Rest.segment(group))
                .orElse(Json.object())
                .path("versions")
                .valueStream()
                .map(version -> Json.text(version, "/version"))
                .toList();
    }
}
