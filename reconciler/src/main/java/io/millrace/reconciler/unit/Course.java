package io.millrace.reconciler.unit;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Inputs;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.PendingChange.Waiting;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.cause.Attribution;
import io.millrace.reconciler.plan.Result;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;

/** What {@link Steering} has decided for one run, as status and the log are to tell it. */
final class Course {
    private static final int MAX_TOLD = 50;

    /** An event. {@code name} is the same for a repeat, and {@code passing} says that it is true only once the plan goes ahead. */
    record Notice(String name, SpecificRecord payload, boolean passing) {}

    private record Held(String reason, String message) {}

    private final Unit unit;
    private final PendingChange before;
    private final List<Notice> notices = new ArrayList<>();
    private Versions standing;
    private Optional<Versions> next = Optional.empty();
    private List<Waiting> waiting;
    private Optional<List<Waiting>> left = Optional.empty();
    private List<PendingChange.Proposal> proposals = List.of();
    private String approvalNamespace = "";
    private Optional<Held> held = Optional.empty();
    private Optional<Inputs> wanted = Optional.empty();
    private Optional<Instant> until = Optional.empty();
    private Optional<Attribution> attribution = Optional.empty();
    private boolean passed;

    Course(Unit unit) {
        this.unit = unit;
        this.before = PendingChange.of(unit);
        this.standing = Versions.of(unit);
        this.waiting = before.waiting();
    }

    /** As they are unless the plan goes ahead. */
    Versions versions() {
        return standing;
    }

    List<Waiting> waiting() {
        return waiting;
    }

    /** Whatever becomes of the plan, the unit no longer counts as rolled back. */
    void forward() {
        standing = standing.being(null);
    }

    /** The unit has these versions once the plan goes ahead. */
    void admit(Versions versions) {
        next = Optional.of(versions);
    }

    void queue(List<Waiting> versions) {
        waiting = List.copyOf(versions);
    }

    /** These are left to wait if the plan goes ahead. */
    void queueOncePassed(List<Waiting> versions) {
        left = Optional.of(List.copyOf(versions));
    }

    void propose(List<PendingChange.Proposal> plans, String namespace) {
        proposals = plans;
        approvalNamespace = namespace;
    }

    void hold(String reason, String message) {
        held = Optional.of(new Held(reason, Texts.message(message)));
    }

    void want(Inputs inputs) {
        wanted = Optional.of(inputs);
    }

    void lookAgain(Instant time) {
        until = Optional.of(until.filter(time::isAfter).orElse(time));
    }

    /** When the unit is due again. The changes that wait behind one that has passed now start from it, and are named anew at once. */
    Optional<Instant> until() {
        return passed && !left.orElse(List.of()).isEmpty() ? Optional.of(Instant.EPOCH) : until;
    }

    /** The run is of another version than the wanted one, and so has a cause of its own. */
    void attribute(Attribution cause) {
        attribution = Optional.of(cause);
    }

    Optional<Attribution> attribution() {
        return attribution;
    }

    void tell(Notice notice) {
        notices.add(notice);
    }

    /** The other gates have let the plan through too. */
    void pass() {
        passed = true;
    }

    /** Whether the unit is held at the version that it had. */
    boolean stays() {
        return held.isPresent() && current().admissions() == standing.admissions();
    }

    boolean proposes() {
        return !proposals.isEmpty();
    }

    Optional<String> summary() {
        return held.flatMap(found -> found.message().lines().findFirst());
    }

    /** What the log has yet to hear. */
    List<Notice> news() {
        Set<String> told = new HashSet<>(before.told());
        List<Notice> news =
                new ArrayList<>(due().filter(notice -> told.add(notice.name())).toList());
        if (held.isEmpty() && unit.isHeldBack()) {
            news.add(Notices.released(unit));
        }
        return news;
    }

    /** For a claim, or a unit that does not run. */
    StatusEdit writeTo(StatusEdit edit) {
        return write(edit, current());
    }

    /** For the end of a run. {@code release} is the Helm revision that it has left. */
    StatusEdit writeTo(StatusEdit edit, UnitLedger.Phase phase, Result result, int release, Instant now) {
        Versions versions = current();
        if (passed && release > 0 && phase.applied() && versions.admitted().isPresent()) {
            versions = versions.amending(versions.admitted().get().releasedAs(release));
        }
        // A release is tested only after its workloads have been healthy.
        if (result instanceof Result.Failed failed
                && failed.reason().equals(Result.TEST_FAILED)
                && versions.admitted().isPresent()) {
            versions = versions.amending(versions.admitted().get().unproven());
        }
        return write(edit, passed || !phase.applied() ? versions.after(phase, now) : versions);
    }

    private StatusEdit write(StatusEdit edit, Versions versions) {
        held.ifPresentOrElse(
                found -> edit.set(Conditions.HELD, "True", found.reason(), found.message()),
                () -> edit.remove(Conditions.HELD));
        wanted.filter(inputs -> held.isPresent() && !inputs.sources().isEmpty()).ifPresent(edit::wanting);
        List<String> told = due().filter(notice -> !notice.passing())
                .map(Notice::name)
                .limit(MAX_TOLD)
                .toList();
        return new PendingChange(left.filter(unused -> passed).orElse(waiting), proposals, approvalNamespace, told)
                .writeTo(versions.writeTo(edit));
    }

    private Versions current() {
        return next.filter(unused -> passed).orElse(standing);
    }

    private Stream<Notice> due() {
        return notices.stream().filter(notice -> passed || !notice.passing());
    }
}
