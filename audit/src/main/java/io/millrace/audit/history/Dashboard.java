package io.millrace.audit.history;

import static java.util.Objects.requireNonNullElse;

import io.millrace.audit.Summaries;
import io.millrace.events.Action;
import io.millrace.events.Delivered;
import io.millrace.events.DeliveryAbandoned;
import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.events.SourceFailed;
import io.millrace.events.SourceRemoved;
import io.millrace.events.UnitWarned;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** All that the web page shows. It keeps the latest of each thing, so its size does not grow with history. */
public final class Dashboard implements Consumer<Event> {
    private static final int ENTRIES_KEPT = 60;
    private static final int REVISIONS_KEPT = 100;
    private static final int CHANGES_KEPT = 200;
    private static final int FIELDS_KEPT = 30;

    /** One line of a subject's timeline. {@code tone} is good, bad or plain. {@code more} says that fields were left out. */
    public record Entry(
            Instant time, String subject, String type, String tone, String summary, List<Field> fields, boolean more) {}

    /** {@code manager} is the one that had the field before. */
    public record Field(
            String path,
            @Nullable String before,
            @Nullable String after,
            @Nullable String manager) {}

    /** One commit of a revision. */
    public record CommitSummary(String id, String author, Instant time, String subject) {}

    /** A revision of a source, and how many units stand where with it. */
    public record Revision(
            String source, String revision, Instant seen, List<CommitSummary> commits, Map<String, Long> states) {}

    /** The units come without their objects. */
    public record Overview(
            String cluster,
            @Nullable Instant first,
            List<UnitState> units,
            List<SubjectStates.SourceState> sources,
            List<Revision> revisions) {}

    /** {@code unit} is null for a source, and for a unit that does not exist. */
    public record SubjectPage(@Nullable UnitState unit, List<Entry> entries) {}

    /** {@code changes} are the first that the revision caused. */
    public record RevisionPage(Revision revision, List<Rollout.Stages> rollouts, List<Entry> changes) {}

    private record RevisionProgress(FetchedRevision fetched, Map<SubjectKey, Rollout> rollouts, List<Entry> changes) {}

    private final SubjectStates subjects = new SubjectStates();
    private final RolloutTracker rollouts = new RolloutTracker(ended -> {});
    private final Map<SubjectKey, Deque<Entry>> entries = new HashMap<>();
    private final Map<List<String>, RevisionProgress> progressByRevision = new LinkedHashMap<>();
    private String cluster = "";
    private @Nullable Instant first;

    @Override
    public synchronized void accept(Event event) {
        first = requireNonNullElse(first, event.time());
        cluster = event.cluster();
        subjects.accept(event);
        rollouts.accept(event);
        Optional<Entry> entry = lineOf(event);
        entry.ifPresent(line -> {
            Deque<Entry> timeline = entries.computeIfAbsent(event.key(), key -> new ArrayDeque<>());
            timeline.addFirst(line);
            if (timeline.size() > ENTRIES_KEPT) {
                timeline.removeLast();
            }
        });
        if (event.payload() instanceof RevisionChanged changed) {
            arrived(FetchedRevision.of(event, changed));
        } else if (event.payload() instanceof SourceRemoved
                || (event.topic() != Topic.REVISIONS
                        && event.topic() != Topic.DELIVERIES
                        && subjects.health(event.key()).isEmpty())) {
            entries.remove(event.key());
        } else if (event.topic() == Topic.APPLIES) {
            rollouts.of(event.key())
                    .filter(rollout -> rollout.applied == null)
                    .ifPresent(rollout ->
                            advanced(rollout, entry.filter(line -> event.payload() instanceof ObjectChanged)));
        }
    }

    public synchronized Overview overview() {
        List<Revision> revisions = new ArrayList<>(
                progressByRevision.values().stream().map(Dashboard::revision).toList());
        Collections.reverse(revisions);
        return new Overview(
                cluster,
                first,
                subjects.units().stream().map(UnitState::withoutObjects).toList(),
                subjects.sources(),
                revisions);
    }

    public synchronized SubjectPage subject(SubjectKey key) {
        return new SubjectPage(
                subjects.unit(key).orElse(null), List.copyOf(entries.getOrDefault(key, new ArrayDeque<>())));
    }

    /** Empty for a revision that is not among the latest. */
    public synchronized Optional<RevisionPage> revision(String source, String revision) {
        return Optional.ofNullable(progressByRevision.get(List.of(source, revision)))
                .map(progress -> {
                    FetchedRevision fetched = progress.fetched();
                    boolean newest = subjects.sources().stream()
                            .anyMatch(known -> known.subject().equals(source) && revision.equals(known.revision()));
                    Stream<Rollout.Stages> waiting = subjects.units().stream()
                            .filter(unit -> newest
                                    && unit.sources().contains(source)
                                    && !progress.rollouts().containsKey(SubjectKey.parse(unit.subject())))
                            .map(unit -> Rollout.waiting(unit, fetched.committed(), fetched.seen()));
                    return new RevisionPage(
                            revision(progress),
                            Stream.concat(
                                            progress.rollouts().values().stream()
                                                    .map(rollout ->
                                                            rollout.stages(fetched.committed(), fetched.seen())),
                                            waiting)
                                    .toList(),
                            List.copyOf(progress.changes()));
                });
    }

    /** A chart repository's index changes often, and no unit applies it. */
    private void arrived(FetchedRevision fetched) {
        List<String> key = List.of(fetched.source(), fetched.revision());
        if (!fetched.source().startsWith("HelmRepository/")
                && !(fetched.revision().equals(fetched.previous()) && progressByRevision.containsKey(key))) {
            progressByRevision.remove(key);
            progressByRevision.put(key, new RevisionProgress(fetched, new LinkedHashMap<>(), new ArrayList<>()));
            if (progressByRevision.size() > REVISIONS_KEPT) {
                progressByRevision.remove(progressByRevision.keySet().iterator().next());
            }
        }
    }

    private void advanced(Rollout rollout, Optional<Entry> change) {
        RevisionProgress progress =
                progressByRevision.get(List.of(rollout.source.getKey(), rollout.source.getRevision()));
        if (progress != null) {
            progress.rollouts().put(rollout.unit, rollout);
            change.filter(any -> progress.changes().size() < CHANGES_KEPT).ifPresent(progress.changes()::add);
        }
    }

    private static Revision revision(RevisionProgress progress) {
        FetchedRevision fetched = progress.fetched();
        return new Revision(
                fetched.source(),
                fetched.revision(),
                fetched.seen(),
                fetched.commits().stream()
                        .map(commit -> new CommitSummary(
                                commit.getId(), commit.getAuthor(), commit.getTime(), commit.getSubject()))
                        .toList(),
                progress.rollouts().values().stream()
                        .collect(Collectors.groupingBy(
                                rollout -> rollout.state.toString(), TreeMap::new, Collectors.counting())));
    }

    /** Empty for the routine that would crowd out the rest. */
    private static Optional<Entry> lineOf(Event event) {
        SpecificRecord payload = event.payload();
        String tone = "plain";
        List<FieldChange> fields = List.of();
        boolean more = false;
        if (payload == null || payload instanceof RunStarted || payload instanceof Delivered) {
            return Optional.empty();
        } else if (payload instanceof ObjectChanged object) {
            if (object.getAction() == Action.ADOPTED) {
                return Optional.empty();
            }
            fields = object.getFields();
            more = object.getTruncated() || fields.size() > FIELDS_KEPT;
            tone = object.getAction() == Action.DRIFT_SEEN ? "bad" : tone;
        } else if (payload instanceof ReadinessChanged verdict) {
            if (verdict.getState() == Readiness.PROGRESSING || verdict.getState() == Readiness.SUPERSEDED) {
                return Optional.empty();
            }
            tone = verdict.getState() == Readiness.READY ? "good" : "bad";
        } else if (payload instanceof SourceFailed
                || payload instanceof UnitWarned
                || payload instanceof DeliveryAbandoned
                || (payload instanceof RunFinished run && run.getOutcome() == Outcome.FAILED)) {
            tone = "bad";
        }
        return Optional.of(new Entry(
                event.time(),
                event.key().toString(),
                event.type(),
                tone,
                payload instanceof ObjectChanged object ? Summaries.headline(object) : Summaries.of(event),
                fields.stream()
                        .limit(FIELDS_KEPT)
                        .map(field -> new Field(
                                field.getPath(), Summaries.before(field), Summaries.after(field), field.getManager()))
                        .toList(),
                more));
    }
}
