package io.millrace.platform.resource;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The CRDs that the build generates from the types in this package. */
public final class Crds {
    private static final List<Class<? extends HasMetadata>> TYPES = List.of(
            GitRepository.class,
            Bucket.class,
            OCIRepository.class,
            HelmRepository.class,
            HelmChart.class,
            ExternalArtifact.class,
            ArtifactGenerator.class,
            Receiver.class,
            Kustomization.class,
            HelmRelease.class,
            Bundle.class,
            Provider.class,
            Alert.class,
            NamespaceGate.class,
            ClusterGate.class,
            Approval.class,
            Pin.class);

    private Crds() {}

    public static List<Class<? extends HasMetadata>> types() {
        return TYPES;
    }

    public static List<ObjectNode> all() {
        return TYPES.stream().map(Crds::load).toList();
    }

    /** Those that neither Flux nor trust-manager has. */
    public static List<ObjectNode> own() {
        return TYPES.stream()
                .filter(type -> HasMetadata.getGroup(type).equals(ChangeGate.GROUP))
                .map(Crds::load)
                .toList();
    }

    private static ObjectNode withOlderVersions(ObjectNode crd, Class<?> type) {
        AlsoServed older = type.getAnnotation(AlsoServed.class);
        ArrayNode versions = crd.withArray("/spec/versions");
        for (String version : older == null ? new String[0] : older.value()) {
            versions.add(((ObjectNode) versions.get(0))
                    .deepCopy()
                    .put("name", version)
                    .put("storage", false));
        }
        return crd;
    }

    private static ObjectNode load(Class<? extends HasMetadata> type) {
        String name = "/io/millrace/crds/" + HasMetadata.getFullResourceName(type) + "-v1.yml";
        try (InputStream in = requireNonNull(Crds.class.getResourceAsStream(name), name)) {
            return withOlderVersions(
                    (ObjectNode) YamlReader.read(in.readAllBytes(), name).get(0).content(), type);
        } catch (IOException | YamlException e) {
            throw new IllegalStateException("the build left a broken " + name, e);
        }
    }
}
