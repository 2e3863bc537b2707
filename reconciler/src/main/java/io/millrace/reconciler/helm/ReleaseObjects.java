package io.millrace.reconciler.helm;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.apply.UnitClient;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The objects of one unit's release, as its revisions list them and as the cluster has them. */
record ReleaseObjects(
        HelmRelease unit, ResourceManager manager, Mask mask, Tracker tracker, Peers peers, boolean baselined) {

    UnitClient client() {
        return manager.client();
    }

    List<ObjectNode> of(Release release) throws RunFailure, ApiException, InterruptedException {
        return Manifests.of(release, client().api(), mask);
    }

    /** The release goes from a revision to {@code objects}. Whatever else is in {@code inventory} leaves the unit. */
    ReleaseChange change(Optional<Release> from, List<ObjectNode> objects, List<ObjectId> inventory)
            throws RunFailure, ApiException, InterruptedException {
        List<ObjectNode> old = from.isPresent() ? of(from.get()) : List.of();
        // helm deletes by one revision, and after one that has failed, the cluster has the objects of two.
        boolean mixed =
                from.filter(release -> !release.status().equals("deployed")).isPresent();
        return new ReleaseChange(
                new ReleaseChange.Revisions(from, old, objects),
                inventory,
                mixed ? inventory.stream().filter(id -> !id.isCrd()).toList() : leftovers(old),
                client(),
                tracker.of(unit),
                peers,
                mask);
    }

    /**
     * Another HelmRelease that names the release in this storage, as after a rename. One in another namespace counts
     * only once it has a revision, so that nobody can pin a release that they have no right to.
     */
    Optional<SubjectKey> heir(Release release, Storage storage) {
        return peers.all().stream()
                .filter(other -> other instanceof HelmRelease named
                        && !named.key().equals(unit.key())
                        && !named.isMarkedForDeletion()
                        && named.sharesCluster(unit)
                        && named.releaseName().equals(storage.release())
                        && named.storageNamespace().equals(storage.namespace())
                        && named.targetNamespace().equals(release.namespace())
                        && (named.key().namespace().equals(unit.key().namespace())
                                || named.holdsRelease(storage.namespace(), storage.release())))
                .map(Unit::key)
                .findFirst();
    }

    /** Whether the log has heard of this object as the unit's. */
    boolean isRecorded(ObjectId id) {
        return baselined && unit.inventory().contains(id);
    }

    /** What an upgrade has left in the inventory, to be deleted once other units have had their turn. */
    List<ObjectId> leftovers(List<ObjectNode> manifests) {
        Set<String> ids =
                Manifests.ids(manifests).stream().map(ObjectId::inventoryId).collect(Collectors.toSet());
        return unit.inventory().stream()
                .filter(id -> unit.condition(Conditions.PRUNE_HELD).isPresent()
                        && !ids.contains(id.inventoryId())
                        && !id.isCrd())
                .toList();
    }

    /** The inventory's CRDs that came from a chart's {@code crds} folders, and so are in no manifest. */
    List<ObjectId> crdsBeside(List<ObjectNode> manifests) {
        List<ObjectId> ids = Manifests.ids(manifests);
        return unit.inventory().stream()
                .filter(id -> id.isCrd() && !ids.contains(id))
                .toList();
    }

    /** The objects whose drift counts. */
    List<ObjectNode> guarded(List<ObjectNode> objects) {
        return objects.stream()
                .filter(object -> unit.detectsDrift()
                        && Stream.of("/metadata/labels", "/metadata/annotations")
                                .noneMatch(place -> object.at(place)
                                        .path(HelmRelease.GROUP + "/driftDetection")
                                        .asString("")
                                        .equals("disabled")))
                .toList();
    }

    /** Watches a release's objects from now on. One comparison makes up for what the watch has missed. */
    void guard(List<ObjectNode> objects, ReleaseStatus status) throws InterruptedException {
        List<ObjectId> ids = Manifests.ids(guarded(objects));
        manager.watch(ids);
        ids.forEach(id -> tracker.doubt(unit.key(), id));
        status.drift(List.of());
    }

    /** Takes the fields that Helm has set under another name or in another way, or applying would not remove them. */
    void takeOver(ObjectNode object, Optional<JsonNode> live) throws IOException, InterruptedException {
        ReleaseChange.takeOver(client(), peers, object, live);
    }
}
