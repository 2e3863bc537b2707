package io.millrace.reconciler.unit;

import static java.util.Objects.requireNonNull;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.events.UnitWarned;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.apply.UnprovenForms;
import io.millrace.reconciler.cause.Attribution;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The claim and the events of one run. Until it has started, it refuses all that needs either. */
final class RunJournal<T extends Unit> implements Journal {
    /** How long a change waits for others to go to the log with. */
    private static final Duration LINGER = Duration.ofMillis(250);

    private final List<Event> unsent = new ArrayList<>();
    private final Overtaking overtaking;
    private final UnprovenForms unproven;
    private final RunEvents events;
    private @Nullable Claim<T> claim;
    private final T unit;
    private final Attempt attempt;
    private final Attribution attribution;
    private final ObjectRecords records;
    private final RunLog log;
    private final UnitEvents kubeEvents;
    private final Clock clock;

    RunJournal(
            T unit,
            Attempt attempt,
            Attribution attribution,
            ObjectRecords records,
            Overtaking overtaking,
            RunLog log,
            UnitEvents kubeEvents,
            Clock clock) {
        this.unit = unit;
        this.attempt = attempt;
        this.attribution = attribution;
        this.records = records;
        this.overtaking = overtaking;
        this.log = log;
        this.kubeEvents = kubeEvents;
        this.clock = clock;
        this.unproven = new UnprovenForms(unit);
        this.events = new RunEvents(unit, attempt, attribution.cause(), log.cluster(), clock);
    }

    /** Takes the claim with this status, and returns once the log has the start of the run. */
    void start(ResourceCache<T> units, StatusEdit claimed, List<Event> started)
            throws IOException, InterruptedException {
        claim = new Claim<>(units, clock, unit, attempt, claimed);
        log.publish(started);
    }

    /** Writes any status under the claim. {@code status} is given the unit as it then is. */
    T write(Function<T, StatusEdit> status) throws IOException, InterruptedException {
        return claim().write(status);
    }

    Attribution attribution() {
        return attribution;
    }

    RunEvents events() {
        return events;
    }

    @Override
    public boolean holds() throws ApiException, InterruptedException {
        return claim().holds();
    }

    @Override
    public boolean renew() throws ApiException, InterruptedException {
        return claim().renew();
    }

    @Override
    public boolean isOvertaken() throws IOException, InterruptedException {
        return !renew() || overtaking.isDue();
    }

    @Override
    public void amend(UnaryOperator<StatusEdit> status) throws IOException, InterruptedException {
        write(current -> status.apply(new StatusEdit(current, attempt.generation(), clock.instant())));
    }

    @Override
    public String runId() {
        return events.runId();
    }

    @Override
    public ObjectRecords records() {
        return records;
    }

    @Override
    public UnprovenForms unproven() {
        return unproven;
    }

    @Override
    public void record(ObjectChanged change) throws IOException, InterruptedException {
        claim();
        unsent.add(events.changed(attributed(change)));
        if (unsent.size() >= Lanes.BATCH
                || clock.instant().isAfter(unsent.get(0).time().plus(LINGER))) {
            send(List.of());
        }
    }

    @Override
    public void publish(List<ObjectChanged> changes) throws IOException, InterruptedException {
        send(changes.stream().map(this::attributed).map(events::changed).toList());
    }

    @Override
    public void note(List<Note> notes) throws IOException, InterruptedException {
        send(notes.stream().map(events::noted).toList());
        for (Note note : notes) {
            if (note.payload() instanceof UnitWarned warned) {
                kubeEvents.tell(unit, true, warned.getReason(), warned.getMessage());
            }
        }
    }

    @Override
    public boolean wrote() {
        return events.wrote();
    }

    private ObjectChanged attributed(ObjectChanged change) {
        List<String> commits = change.getAction() == Action.CREATED || change.getAction() == Action.CONFIGURED
                ? attribution.commitsOf(ObjectId.of(change.getObject()))
                : List.of();
        return commits.isEmpty()
                ? change
                : ObjectChanged.newBuilder(change).setCommits(commits).build();
    }

    /** Returns once the log has these, and all that was recorded before. */
    void send(List<Event> news) throws IOException, InterruptedException {
        List<Event> all = Stream.concat(unsent.stream(), news.stream()).toList();
        unsent.clear();
        if (!all.isEmpty()) {
            claim();
            log.publish(all);
        }
    }

    private Claim<T> claim() {
        return requireNonNull(claim, "a plan that says it is idle may neither write nor publish");
    }
}
