package io.millrace.cli.audit;

import io.millrace.audit.PlainJson;
import io.millrace.audit.Summaries;
import io.millrace.audit.history.Decided;
import io.millrace.audit.history.Diagnosis;
import io.millrace.audit.history.Entry;
import io.millrace.audit.history.UnitHealth;
import io.millrace.audit.history.Why;
import io.millrace.events.Cause;
import io.millrace.events.Commit;
import io.millrace.events.CommitRef;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.Causes;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The answer to {@code audit why}, in one screen. Text from a commit or a cluster cannot steer the terminal. */
final class WhyText {
    private static final int MAX_MESSAGE_LINES = 5;
    private static final int MAX_COMMITS = 3;
    private static final int MAX_CHANGE_LINES = 8;
    private static final int MAX_HELD = 10;
    private static final int MAX_VALUE_BYTES = 60;

    private final Why why;
    private final Instant now;
    private final List<String> lines = new ArrayList<>();

    WhyText(Why why, Instant now) {
        this.why = why;
        this.now = now;
    }

    List<String> lines() {
        Diagnosis found = why.diagnosis();
        lines.add(Texts.oneLine(found.subject() + " is " + found.health() + (found.suspended() ? ", and suspended" : "")
                + (found.hold() == null ? "" : ", and " + found.hold().decision())
                + (found.deleting() ? ", and being deleted" : "")));
        add(
                "Reason",
                Stream.concat(Stream.of(found.reason()), found.message().lines())
                        .filter(line -> !line.isBlank())
                        .map(line -> Texts.cap(line, 400))
                        .toList(),
                MAX_MESSAGE_LINES + 1);
        add("Since", List.of(when(found.since())), 1);
        add(
                "Revision",
                Stream.ofNullable(found.revision()).map(Summaries::shortened).toList(),
                1);
        Decided hold = found.hold();
        if (hold != null) {
            add(
                    "Hold",
                    Stream.concat(
                                    Stream.of(hold.reason() + ", " + hold.summary() + ", " + when(hold.time())),
                                    hold.message().lines())
                            .map(line -> Texts.cap(line, 400))
                            .toList(),
                    MAX_MESSAGE_LINES + 1);
        }
        add(
                "Waits for",
                found.waitsFor().isEmpty() ? List.of() : List.of(String.join(", which waits for ", found.waitsFor())),
                1);
        Cause cause = found.cause();
        boolean trouble = found.health() != UnitHealth.READY;
        if (cause == null) {
            add("Cause", trouble ? List.of("no change is on record for it") : List.of(), 1);
        } else {
            add(
                    trouble && !found.wasHealthy() ? "Cause" : "Last change",
                    describe(cause, found.wasHealthy()),
                    Integer.MAX_VALUE);
            add("Through", cause.getVia().isEmpty() ? List.of() : List.of(String.join(", ", cause.getVia())), 1);
        }
        add(
                "Decided",
                found.decisions().stream()
                        .map(decided -> decided.summary() + ", " + when(decided.time()))
                        .toList(),
                MAX_HELD);
        Cause first = found.brokenBy();
        Instant failingSince = found.failingSince();
        if (first != null && failingSince != null) {
            add("First failed", List.of(when(failingSince), "after " + Causes.describe(first)), 2);
        }
        add("Changed", why.changes().stream().flatMap(WhyText::describe).toList(), MAX_CHANGE_LINES);
        add(
                found.subject().matches("(Kustomization|HelmRelease|Bundle)/.*") ? "Holds back" : "Affects",
                found.holdsBack(),
                MAX_HELD);
        add(
                "Next",
                found.next().stream()
                        .map(step -> step.command() + "    # " + step.purpose())
                        .toList(),
                Integer.MAX_VALUE);
        return lines;
    }

    private List<String> describe(Cause cause, boolean wasHealthy) {
        List<String> said = new ArrayList<>();
        for (CommitRef commit : cause.getCommits().stream().limit(MAX_COMMITS).toList()) {
            said.add(commit.getId().substring(0, Math.min(12, commit.getId().length())) + " " + commit.getSubject());
            said.add("  by " + Causes.person(commit.getAuthor(), commit.getAuthorEmail()) + ", "
                    + when(commit.getTime()));
            why.commits().stream()
                    .filter(whole -> whole.getId().equals(commit.getId()))
                    .map(WhyText::details)
                    .filter(details -> !details.isEmpty())
                    .forEach(details -> said.add("  " + details));
        }
        if (cause.getCommits().size() > MAX_COMMITS) {
            said.add("and " + (cause.getCommits().size() - MAX_COMMITS) + " earlier commits; -o json lists them");
        }
        said.addAll(cause.getOthers());
        if (cause.getTruncated() && !cause.getCommits().isEmpty()) {
            said.add("Other commits may be behind it too: the log does not list all, or history was rewritten.");
        } else if (Causes.lacksCommits(cause)) {
            said.add("No commit is known for it: history was rewritten, or the log lacks its commits.");
        }
        if (wasHealthy) {
            said.add("It was healthy after this change, so the cause may lie elsewhere.");
        }
        return said;
    }

    private static String details(Commit commit) {
        List<String> details = new ArrayList<>();
        if (!commit.getCommitter().isEmpty() && !commit.getCommitter().equals(commit.getAuthor())) {
            details.add("committed by " + Causes.person(commit.getCommitter(), commit.getCommitterEmail()));
        }
        if (commit.getVerified()) {
            details.add("signature verified");
        }
        details.addAll(commit.getTrailers());
        return String.join("; ", details);
    }

    private static Stream<String> describe(Entry change) {
        return Stream.concat(
                Stream.of(change.summary()),
                change.fields().stream()
                        .map(field ->
                                "  " + field.path() + ": " + value(field.before()) + " -> " + value(field.after())));
    }

    private static String value(@Nullable String json) {
        return json == null ? "(none)" : Texts.cap(json, MAX_VALUE_BYTES);
    }

    private String when(Instant time) {
        Duration age = Duration.between(time, now);
        String ago = age.toDays() > 1 ? age.toDays() + " days" : Durations.format(age.truncatedTo(ChronoUnit.SECONDS));
        return PlainJson.time(time) + (age.isNegative() ? "" : " (" + ago + " ago)");
    }

    private void add(String label, List<String> values, int most) {
        for (int i = 0; i < values.size() && i <= most; i++) {
            String value = i == most ? "and " + (values.size() - most) + " more; -o json has them" : values.get(i);
            lines.add(String.format(Locale.ROOT, "  %-13s %s", i == 0 ? label : "", Texts.oneLine(value)));
        }
    }
}
