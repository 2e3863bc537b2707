package io.millrace.cli.resources;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.resource.Inputs;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.service.Refusal;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the version that a rollback goes to. */
final class RollbackTargets {
    private static final int MIN_HASH = 4;

    private RollbackTargets() {}

    /** The last healthy version before the unit's present inputs, or the newest that {@code wanted} names. */
    static UnitVersion choose(ObjectId unit, Versions versions, UnitLedger.Attempt last, @Nullable String wanted) {
        // Inputs that could not even be planned are no version, and the one before them is still live.
        Optional<UnitVersion> live = versions.admitted()
                .filter(version -> version.healthy()
                        && last.phase() == UnitLedger.Phase.FAILED
                        && !version.inputs()
                                .equals(new Inputs(
                                        last.generation(),
                                        last.sources(),
                                        last.rendered().digest())));
        if (wanted == null && live.isPresent()) {
            return live.get();
        }
        List<UnitVersion> earlier = versions.earlier();
        if (wanted == null) {
            return earlier.stream()
                    .findFirst()
                    .orElseThrow(() -> new Refusal(unit + " has no earlier healthy version to return to"));
        }
        // The present one comes last, since a change of values alone leaves two versions with one revision.
        List<UnitVersion> all = Stream.concat(
                        earlier.stream(), versions.admitted().filter(UnitVersion::healthy).stream())
                .toList();
        Optional<UnitVersion> exact = all.stream()
                .filter(version ->
                        version.id().equals(wanted) || version.revisions().contains(wanted))
                .findFirst();
        if (exact.isPresent()) {
            return exact.get();
        }
        List<String> named = all.stream()
                .flatMap(version -> version.revisions().stream())
                .filter(revision -> abbreviates(wanted, revision))
                .distinct()
                .toList();
        List<UnitVersion> meant = named.stream()
                .flatMap(revision -> all.stream()
                        .filter(version -> version.revisions().contains(revision))
                        .limit(1))
                .distinct()
                .toList();
        if (meant.size() == 1) {
            return meant.get(0);
        }
        throw new Refusal("'" + wanted + "' names " + (meant.isEmpty() ? "no healthy version" : "several versions")
                + " of " + unit
                + (earlier.isEmpty()
                        ? ". There is none to return to"
                        : ". It can return to:"
                                + earlier.stream()
                                        .map(version -> "\n  " + String.join(", ", version.revisions()) + " (version "
                                                + version.id() + ")")
                                        .collect(joining())));
    }

    /** A revision is {@code name@algorithm:hash}, or a chart's {@code version+hash}. Either part names it, and a hash may be cut. */
    private static boolean abbreviates(String wanted, String revision) {
        int hash = Math.max(revision.lastIndexOf(':'), revision.lastIndexOf('+')) + 1;
        return revision.replaceFirst("[@+][^@+]*$", "").equals(wanted)
                || (hash > 0
                        && IntStream.of(0, revision.lastIndexOf('@') + 1, hash)
                                .anyMatch(start -> revision.startsWith(wanted, start)
                                        && start + wanted.length() >= hash + MIN_HASH))
                // A chart's version has only the start of its commit's hash.
                || (revision.contains("+")
                        && revision.length() >= hash + MIN_HASH
                        && wanted.matches("[0-9a-f]+")
                        && wanted.startsWith(revision.substring(hash)));
    }
}
