package io.millrace.sourcewatcher.decide;

import io.millrace.events.Commit;
import io.millrace.events.RevisionChanged;
import io.millrace.events.SourceChanged;
import io.millrace.events.SourceFailed;
import io.millrace.events.SourceRecovered;
import io.millrace.events.SourceRemoved;
import io.millrace.events.UnitChange;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Change;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.Causes;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns one fetch into a status edit. The events that it calls for ride in that edit's ledger, so that they are
 * published after a crash too, with the same ids.
 */
public final class SourceStatusUpdate {
    static final String ARTIFACT_IN_STORAGE = "ArtifactInStorage";
    private static final int FAILURE_BYTES = 2048;

    /** With the events' subjects, the ledger must fit in the 32 KiB that Flux's CRDs allow a condition. */
    private static final int STORED_CHARACTERS = 14_000;

    /**
     * What led to a fetch.
     *
     * @param editor the field manager that last wrote the spec
     * @param change the change with which a unit wrote that spec
     * @param upstreamEvent the RevisionChanged of the source that this one is made from
     * @param upstreamRevision that revision in words, if it can be what breaks this one
     */
    public record Background(
            Optional<String> editor,
            Optional<Change> change,
            Optional<String> upstreamEvent,
            Optional<String> upstreamRevision) {

        public static final Background NONE =
                new Background(Optional.empty(), Optional.empty(), Optional.empty(), Optional.empty());

        /** Whether a field manager is that of a Kustomization or a HelmRelease. */
        public static boolean isAUnit(String manager) {
            return manager.endsWith("-controller");
        }
    }

    private final Source source;
    private final SourceLedger ledger;
    private final String logId;
    private final String cluster;
    private final Instant now;
    private final StatusEdit edit;
    private final List<Event> events = new ArrayList<>();
    private boolean suspended;
    private boolean edited;
    private @Nullable Change newest;
    private @Nullable Change blamed;
    private @Nullable Change retargeted;
    private Background background = Background.NONE;

    public SourceStatusUpdate(Source source, String logId, String cluster, Instant now) {
        this.source = source;
        this.ledger = SourceLedger.of(source);
        this.logId = logId;
        this.cluster = cluster;
        this.now = now;
        this.edit = new StatusEdit(source, source.generation(), now);
        this.suspended = ledger.suspended();
        this.newest = ledger.newest();
        this.blamed = ledger.blamed();
        this.retargeted = ledger.retargeted();
    }

    /** Whether the source is new, or has been edited since status was last written. */
    public static boolean hasNewSpec(Source source) {
        SourceLedger known = SourceLedger.of(source);
        return known.spec().isEmpty()
                ? source.condition(Conditions.READY).isEmpty()
                : known.generation() != source.generation() && !known.spec().equals(digestOfSpec(source));
    }

    private static String digestOfSpec(Source source) {
        return Digests.brief(((ObjectNode) Json.tree(source).path("spec"))
                .remove(List.of("suspend", "interval"))
                .toString());
    }

    public SourceStatusUpdate against(Background known) {
        background = known;
        return this;
    }

    /** The events of the edit. Status may have had room for less of them. */
    public List<Event> events() {
        return events;
    }

    /** {@code restored} is this instance's copy of the last good artifact, after a fetch that brought none. */
    public StatusEdit edit(FetchResult fetched, Optional<FetchResult.ArtifactFile> restored) {
        restored.ifPresent(archive -> source.artifact().ifPresent(old -> move(old, archive)));
        boolean newLog = !ledger.log().isEmpty() && !ledger.log().equals(logId);
        if (hasNewSpec(source)) {
            newSpec();
        }
        if (source.suspended() != suspended || (suspended && newLog)) {
            suspended = source.suspended();
            addChange(suspended ? UnitChange.SUSPENDED : UnitChange.RESUMED);
        }
        if (!events.isEmpty() || ledger.generation() != source.generation()) {
            // A source that is resumed must still restate its revision in a new log.
            edit.ledger(nextLedger(newLog && suspended ? "" : ledger.log(), ledger.failure()));
        }
        if (fetched instanceof FetchResult.Stored stored) {
            stored(stored);
        } else if (fetched instanceof FetchResult.Failed failed) {
            failed(failed);
        } else if (fetched instanceof FetchResult.Static settled) {
            recover(settled.details().message(), "");
            settled.details().fields().forEach(this::field);
            List.of("artifact", "url").forEach(name -> field(name, Json.tree(null)));
            edit.ready(Conditions.SUCCEEDED, settled.details().message())
                    .remove(ARTIFACT_IN_STORAGE)
                    .ledger(nextLedger(logId, ""));
        }
        return fetched instanceof FetchResult.Suspended ? edit.suspended() : edit.handled(source.openRequest());
    }

    /** The last event of a source. It needs no ledger, since nothing follows it. */
    public Event removal() {
        return add(new SourceRemoved("Deleted", source.key() + " was deleted"));
    }

    private void newSpec() {
        edited = !ledger.spec().isEmpty();
        String id = edited ? addChange(UnitChange.SPEC_EDITED).id() : source.uid();
        Change change = background
                .change()
                .orElseGet(() -> Change.other((edited ? "an edit of " : "the creation of ")
                                + source.key()
                                + background.editor().map(name -> " by " + name).orElse(""))
                        .named(id, now));
        // One who edits a source in an outage has not caused that.
        if (ledger.failure().isEmpty() || blamed != null) {
            blamed = blamed == null ? change : change.and(blamed);
        }
    }

    private Event addChange(UnitChange change) {
        return add(new SourceChanged(
                change, source.generation(), background.editor().orElse(null)));
    }

    private void stored(FetchResult.Stored stored) {
        FetchResult.ArtifactFile archive = stored.archive();
        ArtifactDetails details = stored.details();
        Optional<Artifact> old = source.artifact();
        if (blamed != null
                && blamed.commits().isEmpty()
                && background.editor().filter(Background::isAUnit).isEmpty()
                && old.filter(artifact -> !artifact.revision().equals(stored.revision()))
                        .isPresent()) {
            retargeted = blamed.named(blamed.id(), now);
        }
        recover(details.message(), stored.revision());
        boolean same = old.filter(artifact -> artifact.revision().equals(stored.revision())
                        && artifact.digest().equals(archive.digest()))
                .isPresent();
        if (same && ledger.log().equals(logId)) {
            move(old.orElseThrow(), archive);
        } else {
            String previous = same ? null : old.map(Artifact::revision).orElse(null);
            String origin = details.metadata().get(Artifact.ORIGIN_REVISION);
            Event changed = add(
                    new RevisionChanged(
                            previous,
                            stored.revision(),
                            archive.digest(),
                            same ? firstSeen(old.orElseThrow()) : now,
                            stored.commits().list(),
                            stored.commits().truncated(),
                            origin == null ? null : Texts.cap(origin, 512),
                            !stored.commits().removed().isEmpty(),
                            stored.commits().removed()),
                    background.upstreamEvent().orElse(null));
            if (!same) {
                newest = stored.commits().list().stream()
                        .findFirst()
                        .map(newest -> Change.by(List.of(Change.Commit.of(Causes.refTo(newest))), false)
                                .named(changed.id(), now))
                        .orElse(null);
            }
            String time = same
                    ? old.orElseThrow().lastUpdateTime()
                    : now.truncatedTo(ChronoUnit.SECONDS).toString();
            Map<String, String> metadata = new TreeMap<>(details.metadata());
            metadata.put(Artifact.EVENT_ID, changed.id());
            artifact(archive, stored.revision(), time, metadata);
        }
        details.fields().forEach(this::field);
        edit.ready(details.reason(), details.message())
                .set(ARTIFACT_IN_STORAGE, "True", details.reason(), details.message())
                .ledger(nextLedger(logId, ""));
        if (details.verified().isEmpty()) {
            edit.remove(FailureReason.ConditionType.VERIFIED.type);
        } else {
            edit.set(FailureReason.ConditionType.VERIFIED.type, "True", Conditions.SUCCEEDED, details.verified());
        }
    }

    /** A baseline is told from news by a time of first sight before its own. */
    private Instant firstSeen(Artifact artifact) {
        return artifact.updated().orElse(now);
    }

    private void recover(String message, String revision) {
        if (!ledger.failure().isEmpty()) {
            add(new SourceRecovered(Conditions.SUCCEEDED, message, revision));
        }
        blamed = null;
        clearFailures(null);
    }

    private void failed(FetchResult.Failed failed) {
        String reason = failed.reason().text();
        String message = Texts.cap(failed.message(), FAILURE_BYTES);
        String failure = logId + " " + reason;
        boolean ofFiles = List.of(FailureReason.GENERATOR_BUILD, FailureReason.GENERATOR_SPEC)
                .contains(failed.reason());
        if (ofFiles && blamed == null && ledger.failure().isEmpty()) {
            blamed = background
                    .upstreamRevision()
                    .map(words ->
                            Change.other(words).named(background.upstreamEvent().orElse(words), now))
                    .orElse(null);
        }
        if (edited || !ledger.failure().equals(failure)) {
            add(
                    new SourceFailed(
                            reason,
                            message,
                            !message.equals(failed.message()),
                            blamed == null ? null : blamed.toCause()),
                    ofFiles ? background.upstreamEvent().orElse(null) : null);
        }
        FailureReason.ConditionType conditionType = failed.reason().conditionType;
        edit.set(conditionType.type, conditionType.failing, reason, message).ledger(nextLedger(ledger.log(), failure));
        clearFailures(conditionType);
        if (failed.retry()) {
            edit.retrying(reason, message);
        } else {
            edit.stalled(reason, message);
        }
    }

    /** A signature's verdict stands until the next one. Flux may have left ArtifactOutdated. */
    private void clearFailures(FailureReason.@Nullable ConditionType kept) {
        Stream.of(FailureReason.ConditionType.values())
                .filter(conditionType -> conditionType != kept && conditionType != FailureReason.ConditionType.VERIFIED)
                .forEach(conditionType -> edit.remove(conditionType.type));
        edit.remove("ArtifactOutdated");
    }

    private void move(Artifact old, FetchResult.ArtifactFile archive) {
        artifact(archive, old.revision(), old.lastUpdateTime(), old.metadata());
    }

    private void artifact(FetchResult.ArtifactFile archive, String revision, String time, Map<String, String> given) {
        Map<String, String> metadata = new TreeMap<>(given);
        metadata.compute(Artifact.PIECES, (key, old) -> archive.pieces().isEmpty() ? null : archive.pieces());
        field(
                "artifact",
                Json.tree(new Artifact(
                        archive.path(), archive.url(), revision, archive.digest(), time, archive.size(), metadata)));
        if (!(source instanceof GitRepository)) {
            edit.field("url", archive.url());
        }
    }

    private void field(String name, JsonNode value) {
        JsonNode old = Json.tree(source.getStatus()).path(name);
        if (!value.isNull() || !old.isMissingNode()) {
            edit.field(name, replacing(old, value));
        }
    }

    /** A merge patch keeps the members that it does not name. */
    private static JsonNode replacing(JsonNode old, JsonNode value) {
        if (!old.isObject() || !value.isObject()) {
            return value;
        }
        ObjectNode patch = Json.object();
        old.propertyNames().forEach(patch::putNull);
        value.properties()
                .forEach(member -> patch.set(member.getKey(), replacing(old.path(member.getKey()), member.getValue())));
        return patch;
    }

    private Event add(SpecificRecord payload) {
        return add(payload, null);
    }

    private Event add(SpecificRecord payload, @Nullable String causedBy) {
        Event event = Event.of(
                source.uid() + "." + (ledger.sequence() + events.size() + 1),
                now,
                cluster,
                source.subject(),
                causedBy,
                payload);
        events.add(event);
        return event;
    }

    private SourceLedger nextLedger(String log, String failure) {
        return new SourceLedger(
                ledger.sequence() + events.size(),
                log,
                failure,
                events.stream().map(SourceStatusUpdate::stored).toList(),
                suspended,
                newest,
                blamed,
                retargeted,
                source.generation(),
                digestOfSpec(source));
    }

    /** What is published after a crash. Where there is no room, a revision loses its commits' paths, and then its oldest commits. */
    private static String stored(Event event) {
        String text = StoredEvent.write(event);
        if (text.length() <= STORED_CHARACTERS
                || !(event.payload() instanceof RevisionChanged changed)
                || changed.getCommits().isEmpty()) {
            return text;
        }
        List<Commit> commits = changed.getCommits();
        RevisionChanged.Builder less = RevisionChanged.newBuilder(changed);
        if (commits.stream().anyMatch(commit -> commit.getPaths() != null)) {
            less.setCommits(commits.stream()
                    .map(commit -> Commit.newBuilder(commit).setPaths(null).build())
                    .toList());
        } else {
            less.setCommits(commits.subList(0, commits.size() / 2)).setTruncated(true);
        }
        return stored(
                Event.of(event.id(), event.time(), event.cluster(), event.subject(), event.causedBy(), less.build()));
    }
}
