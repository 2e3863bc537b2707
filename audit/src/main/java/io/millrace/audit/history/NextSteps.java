package io.millrace.audit.history;

import static java.util.stream.Collectors.joining;

import io.millrace.events.Cause;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The commands that a person would run next. */
public final class NextSteps {
    /** A command for a POSIX shell, and what it is for. */
    public record Step(String purpose, String command) {}

    private static final Map<String, String> KINDS = Map.of(
            "GitRepository",
            "source git",
            "OCIRepository",
            "source oci",
            "Bucket",
            "source bucket",
            "HelmRepository",
            "source helm",
            "HelmChart",
            "source chart",
            "Kustomization",
            "kustomization",
            "HelmRelease",
            "helmrelease",
            "ArtifactGenerator",
            "artifact generator",
            "Bundle",
            "bundle");

    private NextSteps() {}

    static List<Step> of(SourceState source) {
        if (source.suspended()) {
            return List.of(resume(source.subject()));
        }
        return source.health() != UnitHealth.FAILED
                ? List.of()
                : Stream.concat(
                                look(source.cause()),
                                Stream.of(new Step(
                                        "Fetch again, once it is mended", millrace("reconcile", source.subject()))))
                        .toList();
    }

    /** For something that a unit waits for, and that has no trouble of its own. */
    static List<Step> forAwaited(String subject, boolean exists) {
        SubjectKey key = SubjectKey.parse(subject);
        return List.of(
                exists
                        ? resume(subject)
                        : new Step(
                                "Create " + subject + ", or correct the name. See what there is",
                                "kubectl get " + word(key.kind().toLowerCase(Locale.ROOT))
                                        + namespace(key.namespace())));
    }

    static List<Step> of(UnitState unit, List<String> holdbacks, boolean wasHealthy) {
        if (unit.suspended()) {
            return List.of(resume(unit.subject()));
        }
        if (unit.reason().equals("TakeoverHeld")) {
            return List.of(new Step("Let the takeover go ahead", millrace("approve", unit.subject())));
        }
        if (unit.reason().equals("PruneHeld")) {
            return List.of(new Step(
                    unit.deleting() ? "Let the deletion go ahead" : "Let the prune go ahead",
                    millrace("approve-prune", unit.subject())));
        }
        List<Step> steps = new ArrayList<>();
        if (isInCycle(unit)) {
            SubjectKey key = SubjectKey.parse(unit.subject());
            steps.add(new Step(
                    "Take one dependsOn out of the cycle. See this unit's",
                    "kubectl get " + word(key.kind().toLowerCase(Locale.ROOT) + "/" + key.name())
                            + namespace(key.namespace()) + " -o yaml"));
        }
        holdbacks.stream()
                .findFirst()
                .map(name -> name.split("/", -1))
                .ifPresent(parts -> steps.add(new Step(
                        "See why it is not healthy",
                        "kubectl describe " + word(parts[0].toLowerCase(Locale.ROOT) + "/" + parts[parts.length - 1])
                                + namespace(parts.length > 2 ? parts[1] : ""))));
        if (unit.health().isFailure() || unit.health() == UnitHealth.BLOCKED) {
            look(wasHealthy ? null : unit.cause()).forEach(steps::add);
            if (steps.isEmpty()) {
                steps.add(new Step("Try again, once it is mended", millrace("reconcile", unit.subject())));
            }
        }
        return steps;
    }

    /** What would end a unit's hold, or show what does. */
    static Optional<Step> forHold(UnitState unit) {
        return Optional.ofNullable(unit.hold()).map(hold -> switch (hold.reason()) {
            case "ApprovalNeeded" -> new Step("Approve its change", millrace("approve", unit.subject()));
            case "Pinned" -> new Step("Let it follow its source again", millrace("unpin", unit.subject()));
            case "RolledBack" ->
                new Step("See the change that failed, and mend it", "millrace audit log -s " + word(unit.subject()));
            default ->
                new Step(
                        "See the gates",
                        "millrace get gates"
                                + namespace(SubjectKey.parse(unit.subject()).namespace()));
        });
    }

    static boolean isInCycle(UnitState unit) {
        return unit.health() == UnitHealth.BLOCKED && unit.reason().equals("DependencyCycle");
    }

    private static Stream<Step> look(@Nullable Cause cause) {
        if (cause == null || cause.getCommits().isEmpty()) {
            return Stream.empty();
        }
        String hashes = cause.getCommits().stream()
                .map(commit -> word(
                        commit.getId().substring(0, Math.min(12, commit.getId().length()))))
                .collect(joining(" "));
        return Stream.of(
                cause.getCommits().size() == 1
                                && !cause.getTruncated()
                                && cause.getOthers().isEmpty()
                        ? new Step("Mend the commit, or undo it", "git revert " + hashes)
                        : new Step("Find the commit at fault", "git show " + hashes));
    }

    private static Step resume(String subject) {
        return new Step("Let it run again", millrace("resume", subject));
    }

    private static String millrace(String verb, String subject) {
        SubjectKey key = SubjectKey.parse(subject);
        return "millrace " + verb + " " + KINDS.getOrDefault(key.kind(), word(key.kind())) + " " + word(key.name())
                + namespace(key.namespace());
    }

    private static String namespace(String name) {
        return name.isEmpty() ? "" : " -n " + word(name);
    }

    private static String word(String text) {
        return text.matches("\\w[\\w./:@-]*") ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
