package io.millrace.reconciler.cause;

import io.millrace.events.Cause;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.fields.Owners;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Change;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.PassedOn;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SpecEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.peers.Peers;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Finds what has changed among a unit's inputs, and follows each change to the unit that passed it on. */
public record Attributor(Peers peers, ObjectReader home, RevisionHistory revisions) {
    /**
     * What a run, or an attempt at one, has found.
     *
     * @param id names the change, if there is one
     * @param editor the field manager that last wrote the unit's spec
     * @param artifact empty if the run does not read one
     * @param render the digest of the render; empty if there is none
     * @param failure why there is no plan
     * @param writes whether the plan changes an object for another reason than drift
     */
    public record Finding(
            String id,
            Instant now,
            Optional<String> editor,
            Optional<Artifact> artifact,
            ReadSet reads,
            String render,
            Optional<String> failure,
            boolean writes) {}

    public Attribution ofRun(Unit unit, Finding finding) throws InterruptedException {

        Source source = peers.source(unit.sourceKey()).orElse(null);
        if (source instanceof HelmChart chart && finding.artifact().isPresent()) {
            addFilesOf(chart, finding.reads().files());
        }
        return new Comparison(this, unit, finding)
                .of(
                        source == null || finding.artifact().isEmpty()
                                ? List.of()
                                : Origin.of(source, finding.artifact().get(), peers));
    }

    /** For a run that leaves the unit's inputs unread. {@code own} is its cause, if that is not the unit's last change. */
    public Attribution unchanged(Unit unit, Optional<Change> own) {
        ChangeLedger stored =
                ChangeLedger.of(unit).orElse(new ChangeLedger(null, true, "", "", "", Map.of(), Map.of()));
        return Attribution.given(unit, own.map(stored::having).orElse(stored), false);
    }

    /** For a run of inputs that have waited. {@code saved} is the ledger that they gave then, when fewer changes had been applied. */
    public Attribution resumed(Unit unit, JsonNode saved) {
        if (!saved.isObject()) {
            return unchanged(unit, Optional.empty());
        }
        ChangeLedger ledger = Json.parse(saved.toString(), ChangeLedger.class);
        List<Change.Commit> applied = ChangeLedger.of(unit)
                .map(ChangeLedger::last)
                .map(Change::commits)
                .orElse(List.of());
        Change change = ledger.last();
        return Attribution.given(
                unit,
                change == null
                        ? ledger
                        : ledger.having(change.only(change.commits().stream()
                                .takeWhile(commit -> !applied.contains(commit))
                                .toList())),
                true);
    }

    /** For a unit that cannot run. Of its files, it looks only at those of a chart that cannot be packaged. */
    public Attribution ofBlock(Unit unit, String id, Optional<String> editor, String message, Instant now)
            throws InterruptedException {
        ReadSet reads = new ReadSet();
        List<Origin> origins = new ArrayList<>();
        if (peers.source(unit.sourceKey()).orElse(null) instanceof HelmChart chart
                && chart.condition(Conditions.READY)
                        .filter(ready -> "False".equals(ready.getStatus()))
                        .isPresent()) {
            addFilesOf(chart, reads.files());
            Origin.repositoryOf(chart, peers)
                    .ifPresent(git ->
                            git.artifact().ifPresent(artifact -> origins.add(new Origin(git, artifact.revision()))));
        }
        return new Comparison(
                        this,
                        unit,
                        new Finding(id, now, editor, Optional.empty(), reads, "", Optional.of(message), false))
                .of(origins);
    }

    /** The change that closed a dependency cycle, which is the last among its units. One of them may have yet to record it. */
    public Optional<Cause> closerOf(Unit unit, Attribution own, List<SubjectKey> cycle, Instant now)
            throws InterruptedException {
        List<Cause> causes = new ArrayList<>(own.cause().stream().toList());
        for (SubjectKey key : cycle) {
            Unit other = key.equals(unit.key()) ? null : peers.find(key).orElse(null);
            if (other != null) {
                (ChangeLedger.isCurrent(other)
                                ? ChangeLedger.causeOf(other)
                                : ofBlock(
                                                other,
                                                other.uid() + ".g" + other.generation(),
                                                SpecEdit.of(other, null, now).manager(),
                                                "",
                                                now)
                                        .cause())
                        .ifPresent(causes::add);
            }
        }
        return causes.stream().max(Comparator.comparing(Cause::getTime));
    }

    /** The run in which another unit gave this one its present spec, or deleted it. */
    public Optional<String> eventBehind(Unit unit, Optional<String> editor) throws InterruptedException {
        String taken = ChangeLedger.of(unit)
                .map(ledger -> ledger.objects().get(PassedOn.nameOf(unit.key())))
                .map(ChangeLedger.Seen::event)
                .orElse("");
        return passedTo(unit, editor).map(PassedOn.Entry::event).filter(event -> !event.equals(taken));
    }

    Optional<PassedOn.Entry> passedTo(Unit unit, Optional<String> editor) throws InterruptedException {
        boolean deleted = unit.isMarkedForDeletion();
        return passedTo(
                        unit.key(),
                        unit.getMetadata().getLabels(),
                        deleted ? List.of() : editor.stream().toList())
                .filter(entry -> entry.deleted() == deleted);
    }

    /** What the unit that an object's labels name last wrote it for, unless others than that unit are its last {@code editors}. */
    Optional<PassedOn.Entry> passedTo(SubjectKey object, Map<String, String> labels, List<String> editors)
            throws InterruptedException {
        for (SubjectKey owner : Owners.in(labels)) {
            // One watch shows a kind's changes in order. That of another kind may lag.
            Unit parent =
                    (owner.kind().equals(object.kind()) ? peers.find(owner) : Owners.read(owner, home)).orElse(null);
            if (parent != null && (editors.isEmpty() || editors.contains(parent.fieldManager()))) {
                return PassedOn.of(parent)
                        .to(object)
                        .map(entry -> new PassedOn.Entry(
                                entry.event(), entry.change().through(owner), entry.deleted(), List.of()));
            }
        }
        return Optional.empty();
    }

    private static void addFilesOf(HelmChart chart, FileSet files) {
        files.addTree(chart.getSpec().chart());
        chart.getSpec().valuesFiles().forEach(files::addTree);
    }

    /** Whether the commits since a revision are all known, and none has touched the files that a run has read. The log is read from {@code from}'s time on. */
    public boolean leftAlone(Unit unit, ChangeLedger.Position from, Artifact artifact, ReadSet reads) {
        List<Origin> origins = peers.source(unit.sourceKey()).stream()
                .flatMap(source -> Origin.of(source, artifact, peers).stream())
                .filter(Origin::hasCommits)
                .toList();
        FileChanges changes = new FileChanges(reads.files());
        origins.forEach(origin -> changes.add(origin, revisions.between(origin.source(), from, origin.revision())));
        return !origins.isEmpty() && reads.files().isKnown() && changes.mark().isEmpty();
    }
}
