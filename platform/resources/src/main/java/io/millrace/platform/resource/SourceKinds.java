package io.millrace.platform.resource;

import io.fabric8.kubernetes.api.model.HasMetadata;
import java.util.List;
import java.util.stream.Stream;

/** The kinds of source. */
public final class SourceKinds {
    /** Those whose artifact a Kustomization can build. */
    public static final List<Class<? extends Source>> FOR_UNITS =
            List.of(GitRepository.class, Bucket.class, OCIRepository.class, ExternalArtifact.class);

    public static final List<Class<? extends Source>> ALL = Stream.concat(
                    FOR_UNITS.stream(), Stream.of(HelmRepository.class, HelmChart.class, ArtifactGenerator.class))
            .toList();

    private SourceKinds() {}

    static boolean servesUnits(String kind) {
        return FOR_UNITS.stream().map(HasMetadata::getKind).anyMatch(kind::equals);
    }
}
