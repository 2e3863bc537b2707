package io.millrace.platform.resource;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One set of a unit's inputs, by what it renders. Commits that leave the unit alone share a version.
 *
 * <p>It is a stored format: fields may be added, and none may change its meaning.
 *
 * @param id names what the inputs give and where it goes, and gives away no secret
 * @param inputs the newest that gave it
 * @param revisions the first revision that gave it, and the latest few
 * @param cluster names the unit's kubeConfig; empty for the cluster that holds the unit
 * @param saved where its render is kept; null if it is not
 * @param release the number of the Helm revision that holds it; 0 for none
 * @param healthy whether it has passed a health check
 */
public record UnitVersion(
        String id,
        Inputs inputs,
        List<String> revisions,
        String cluster,
        @Nullable Saved saved,
        int release,
        boolean healthy) {
    private static final int MAX_REVISIONS = 6;

    /** A render that is kept in Secrets. The digest proves that nobody has changed it, and cannot be used to guess it. */
    public record Saved(String name, int parts, String digest) {}

    public UnitVersion {
        List<String> all = Specs.orEmpty(revisions).stream().distinct().toList();
        revisions = all.size() <= MAX_REVISIONS
                ? all
                : Stream.concat(Stream.of(all.get(0)), all.stream().skip(all.size() - MAX_REVISIONS + 1L))
                        .toList();
    }

    /** That of its newest inputs; empty if it has none. */
    public String revision() {
        return inputs.sources().isEmpty() ? "" : inputs.sources().get(0).revision();
    }

    /** Its revision, and for a release Helm's, since a change of values leaves the chart's version as it was. */
    public String title() {
        return revision() + (release > 0 ? " (Helm revision " + release + ")" : "");
    }

    /** The same version, which later inputs give too. */
    public UnitVersion givenBy(UnitVersion later) {
        return new UnitVersion(
                later.id,
                later.inputs,
                Stream.concat(revisions.stream(), later.revisions.stream()).toList(),
                later.cluster,
                saved,
                release,
                healthy);
    }

    public UnitVersion savedAs(@Nullable Saved place) {
        return new UnitVersion(id, inputs, revisions, cluster, place, release, healthy);
    }

    public UnitVersion releasedAs(int number) {
        return new UnitVersion(id, inputs, revisions, cluster, saved, number, healthy);
    }

    public UnitVersion proven() {
        return new UnitVersion(id, inputs, revisions, cluster, saved, release, true);
    }

    public UnitVersion unproven() {
        return new UnitVersion(id, inputs, revisions, cluster, saved, release, false);
    }
}
