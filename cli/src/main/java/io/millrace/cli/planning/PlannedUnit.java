package io.millrace.cli.planning;

import static java.util.Objects.requireNonNull;

import io.millrace.cli.local.LocalBuilder;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.OfflineRenders;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** One unit on one side of a plan. It has a recipe once its references are known, and objects once it has been rendered. */
final class PlannedUnit {
    /** Why it has no render. {@code certain} means that the cluster would fail too. */
    record Failure(String why, boolean certain) {}

    final Placement placement;
    final ObjectNode object;

    /** The unit that renders it; empty for the root. */
    final Optional<PlannedUnit> parent;

    private volatile @Nullable Recipe recipe;
    private OfflineRenders.@Nullable Rendered rendered;
    private Optional<Failure> failure = Optional.empty();

    PlannedUnit(String cluster, ObjectNode given, Optional<PlannedUnit> parent) {
        this.object = given.deepCopy();
        this.parent = parent;
        ObjectNode metadata = object.withObjectProperty("metadata").put("uid", "local");
        if (ObjectId.of(given).namespace().isEmpty()) {
            metadata.put("namespace", parent.isEmpty() ? Roots.namespaceOf(given) : "flux-system");
        }
        this.placement = new Placement(cluster, ObjectId.of(object));
    }

    /** The cluster that its objects go to. */
    String target() {
        String secret = Json.text(object, "/spec/kubeConfig/secretRef/name");
        return secret.isEmpty()
                ? placement.cluster()
                : (placement.cluster().isEmpty() ? "" : placement.cluster() + ", ") + "Secret/"
                        + placement.id().namespace() + "/" + secret;
    }

    boolean isRelease() {
        return placement.id().kind().equals("HelmRelease");
    }

    boolean suspended() {
        return object.at("/spec/suspend").asBoolean(false);
    }

    /** Empty for a ResourceSet, and for a spec that cannot be read. */
    Optional<Unit> unit() {
        try {
            return !placement.id().isUnit()
                    ? Optional.empty()
                    : Optional.of(isRelease() ? LocalBuilder.parseRelease(object, "") : LocalBuilder.parse(object, ""));
        } catch (Refusal e) {
            return Optional.empty();
        }
    }

    Recipe recipe() {
        return requireNonNull(recipe);
    }

    void follow(Recipe found) {
        recipe = found;
    }

    boolean awaitsRender() {
        return recipe != null && rendered == null;
    }

    /** Nothing until it has been rendered. */
    OfflineRenders.Rendered rendered() {
        return rendered == null ? OfflineRenders.Rendered.of(List.of()) : rendered;
    }

    /** Its objects, with its chart's CRDs. */
    Stream<ObjectNode> objects() {
        return Stream.concat(rendered().crds().stream(), rendered().objects().stream());
    }

    Optional<Failure> failure() {
        return failure;
    }

    void end(OfflineRenders.Rendered objects, Optional<Failure> failed) {
        rendered = objects;
        failure = failed;
    }
}
