package io.millrace.platform.fields;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.Change;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PassedOn;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.schemas.SubjectKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;

/** The units that an object's owner labels name. */
public final class Owners {
    private Owners() {}

    public static List<SubjectKey> in(Map<String, String> labels) {
        return Stream.of(Map.entry("Kustomization", Kustomization.GROUP), Map.entry("HelmRelease", HelmRelease.GROUP))
                .filter(kind -> labels.containsKey(kind.getValue() + "/name"))
                .map(kind -> new SubjectKey(
                        kind.getKey(),
                        labels.getOrDefault(kind.getValue() + "/namespace", ""),
                        labels.getOrDefault(kind.getValue() + "/name", "")))
                .toList();
    }

    /** The unit as the API server has it now; empty if it is gone or cannot be read. */
    public static Optional<Unit> read(SubjectKey key, ObjectReader home) throws InterruptedException {
        Class<? extends Unit> type = key.kind().equals("HelmRelease") ? HelmRelease.class : Kustomization.class;
        try {
            return home.get(ObjectId.of(HasMetadata.getApiVersion(type), key.kind(), key.namespace(), key.name()))
                    .map(found -> Json.parse(found.toString(), type));
        } catch (ApiException | JacksonException e) {
            return Optional.empty();
        }
    }

    /** The change with which a unit last wrote a source, or the release that the source is the chart of. */
    public static Optional<Change> changeOf(Managed source, ObjectReader home) throws InterruptedException {
        Managed written = source;
        for (int step = 0; step < 2; step++) {
            List<SubjectKey> owners = in(written.getMetadata().getLabels());
            Unit parent = owners.isEmpty() ? null : read(owners.get(0), home).orElse(null);
            if (parent == null) {
                break;
            }
            if (!(parent instanceof HelmRelease && parent.sourceKey().equals(source.key()))) {
                return PassedOn.of(parent)
                        .to(written.key())
                        .map(entry -> entry.change().through(parent.key()));
            }
            written = parent;
        }
        return Optional.empty();
    }
}
