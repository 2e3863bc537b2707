package io.millrace.reconciler.cause;

import io.millrace.platform.fields.Owners;
import io.millrace.platform.resource.Change;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.ChangeLedger.Position;
import io.millrace.platform.resource.ChangeLedger.Seen;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PassedOn;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.schemas.SubjectKey;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Compares the inputs that one run has read with those in the unit's {@link ChangeLedger}. */
final class Comparison {

    private static final int MAX_REFERENCES = 100;

    private static final Seen UNSEEN = new Seen("", "");

    private final Attributor attributor;
    private final Unit unit;
    private final Attributor.Finding finding;
    private final ChangeLedger before;
    private final FileChanges commits;
    private final Map<String, Position> positions;
    private final Map<String, Seen> objects;

    /** Stands for the render, or for why there is none. */
    private final String render;

    private String spec;
    private String files;
    private Change found = Change.NONE;
    private Optional<String> causedBy = Optional.empty();

    Comparison(Attributor attributor, Unit unit, Attributor.Finding finding) {
        this.attributor = attributor;
        this.unit = unit;
        this.finding = finding;
        this.before = ChangeLedger.of(unit).orElseGet(() -> baseline(unit));
        this.commits = new FileChanges(finding.reads().files());
        this.positions = new HashMap<>(before.origins());
        this.objects = new HashMap<>(before.objects());
        this.spec = before.spec();
        this.files = before.files();
        boolean read = finding.reads().files().isKnown()
                || !finding.reads().references().isEmpty()
                || !unit.hasSource();
        this.render = read
                ? Digests.brief(
                        finding.render().isEmpty()
                                ? finding.failure().orElse("")
                                : finding.reads().content().orElse(finding.render()))
                : before.render();
    }

    /** A unit that ran before it had this ledger, under Millrace or under Flux, has not changed by getting one. */
    private static ChangeLedger baseline(Unit unit) {
        UnitLedger.Attempt run = UnitLedger.of(unit).run();
        long generation = run.sequence() > 0
                ? run.generation()
                : Json.tree(unit.getStatus()).path("observedGeneration").asLong(0);
        return new ChangeLedger(
                null,
                true,
                generation == unit.generation() ? digestOfSpec(unit) : "",
                "",
                "",
                run.sources().stream()
                        .collect(Collectors.toMap(
                                UnitLedger.Revision::key, source -> new Position(source.revision(), run.started()))),
                generation > 0
                        ? Map.of(PassedOn.nameOf(unit.key()), new Seen(Long.toString(generation), ""))
                        : Map.of());
    }

    Attribution of(List<Origin> origins) throws InterruptedException {
        compareSpec();
        boolean newSpec = found.hasParts();
        compareReferences();
        if (finding.reads().files().isKnown()) {
            compareFiles(origins, newSpec);
        }
        if (!found.hasParts() && !unit.hasSource() && hasNewRender()) {
            found = Change.other("a change in its sources");
        }
        Change last = before.last();
        boolean judged = before.judged() || isJudged(UnitLedger.of(unit).run().phase());
        // A build that still fails for the same commits is the same change, whatever else has been touched since.
        boolean changed = found.hasParts()
                && !(last != null
                        && finding.failure().isPresent()
                        && !newSpec
                        && found.others().isEmpty()
                        && found.commits().equals(last.commits()));
        if (changed) {
            // Nobody can tell which of two changes is at fault, if the second came before the first was judged.
            last = (last == null || judged || unit.isMarkedForDeletion() ? found : found.and(commits.leftOf(last)))
                    .named(finding.id(), finding.now());
        }
        // What an earlier change brought has been written, unless its run was blocked or cut short.
        boolean written = List.of(UnitLedger.Phase.CHECKING, UnitLedger.Phase.WAITING, UnitLedger.Phase.HELD)
                .contains(UnitLedger.of(unit).run().phase());
        Change unwritten = last == null ? Change.NONE : changed && written ? found.named(last.id(), last.time()) : last;
        return new Attribution(
                unit,
                new ChangeLedger(last, judged && !changed, spec, files, render, positions, objects),
                changed,
                unwritten,
                causedBy,
                commits,
                finding.reads());
    }

    private void compareSpec() throws InterruptedException {
        String name = PassedOn.nameOf(unit.key());
        String version = unit.isMarkedForDeletion() ? "deleted" : Long.toString(unit.generation());
        Seen seen = objects.getOrDefault(name, UNSEEN);
        if (seen.version().equals(version)) {
            return;
        }
        Optional<PassedOn.Entry> passed = take(name, version, attributor.passedTo(unit, finding.editor()));
        spec = digestOfSpec(unit);
        if (unit.isMarkedForDeletion()) {
            add(passed, "the deletion of " + unit.key());
        } else if (!spec.equals(before.spec())) {
            add(
                    passed,
                    (seen.equals(UNSEEN) ? "the creation of " : "an edit of ")
                            + unit.key()
                            + by(finding.editor().stream().toList()));
        }
    }

    private void compareReferences() throws InterruptedException {
        Set<String> wanted = new HashSet<>(Set.of(PassedOn.nameOf(unit.key())));
        for (Map.Entry<ObjectId, Optional<JsonNode>> reference : finding.reads().references().entrySet().stream()
                .limit(MAX_REFERENCES)
                .toList()) {
            SubjectKey key = Lineage.keyOf(reference.getKey());
            String name = PassedOn.nameOf(key);
            JsonNode metadata = reference.getValue().orElse(Json.object());
            String version = Json.text(metadata, "/resourceVersion");
            Seen seen = objects.get(name);
            wanted.add(name);
            if (seen != null && seen.version().equals(version)) {
                continue;
            }
            List<String> editors = lastEditors(metadata);
            Map<String, String> labels = metadata.path("labels")
                    .propertyStream()
                    .collect(Collectors.toMap(
                            Map.Entry::getKey, label -> label.getValue().asString("")));
            Optional<PassedOn.Entry> passed = take(name, version, attributor.passedTo(key, labels, editors));
            // Many units may read one ConfigMap, and each only some of it.
            if (seen != null && hasNewRender()) {
                add(
                        passed.map(entry ->
                                new PassedOn.Entry(entry.event(), entry.change().through(key), false, List.of())),
                        version.isEmpty() ? "the deletion of " + key : "an edit of " + key + by(editors));
            }
        }
        if (finding.failure().isEmpty() && !render.equals(before.render())) {
            sourcesOfTheUnit().forEach(source -> wanted.add(PassedOn.nameOf(source.key())));
            objects.keySet().retainAll(wanted);
        }
    }

    private void compareFiles(List<Origin> origins, boolean newSpec) throws InterruptedException {
        FileSet read = finding.reads().files();
        boolean same = !read.digest().isEmpty() && read.digest().equals(before.files());
        boolean unseen = same
                && hasNewRender()
                && finding.writes()
                && !found.hasParts()
                && UnitLedger.of(unit).run().phase().applied();
        boolean failing = finding.failure().isPresent()
                || List.of(UnitLedger.Phase.FAILED, UnitLedger.Phase.UNHEALTHY, UnitLedger.Phase.DEGRADED)
                        .contains(UnitLedger.of(unit).run().phase());
        boolean moved = false;
        Change byHand = Change.NONE;
        for (Origin origin : origins) {
            Position from = positions.get(origin.name());
            if (from != null && from.revision().equals(origin.revision())) {
                continue;
            }
            moved = true;
            Change edit = SourceLedger.of(origin.source()).retargeted();
            if (from != null && edit != null && edit.time().isAfter(from.time())) {
                byHand = byHand.and(edit);
            }
            if (from != null && (!same || failing || (unseen && read.isOpen()))) {
                if (origin.hasCommits()) {
                    commits.add(origin, attributor.revisions().between(origin.source(), from, origin.revision()));
                } else {
                    commits.addUnexplained(origin);
                }
            }
            if (from == null || finding.failure().isEmpty()) {
                positions.put(origin.name(), new Position(origin.revision(), finding.now()));
            }
        }
        if (!origins.isEmpty()) {
            positions.keySet().retainAll(origins.stream().map(Origin::name).toList());
        }
        String current =
                !read.digest().isEmpty() ? read.digest() : commits.mark().isEmpty() ? files : commits.mark();
        // A comment or a rename changes nothing, and must not take a failure over from the commit that caused it.
        boolean idle = render.equals(before.render());
        files = idle && finding.failure().isPresent() ? files : current;
        if (!moved
                && !found.hasParts()
                && !before.files().isEmpty()
                && UnitLedger.of(unit).run().phase() == UnitLedger.Phase.FAILED) {
            // A failed render leaves the position behind, and the branch may since have been reset to it.
            origins.stream().filter(Origin::hasCommits).findFirst().ifPresent(commits::addUnexplained);
        }
        Change touched = commits.change(finding.failure());
        // A force push may put another commit with the same fault in the place of the one that is blamed.
        Change last = before.last();
        boolean replaced = failing
                && last != null
                && !commits.leftOf(last).equals(last)
                && !touched.commits().isEmpty();
        Change own = replaced || !(idle || files.equals(before.files())) ? touched : Change.NONE;
        Change retargeted = moved ? compareSources().and(byHand) : Change.NONE;
        if (unseen) {
            found = read.isOpen() && commits.anyCommit().hasParts()
                    ? commits.anyCommit()
                    : read.isRemote() ? Change.other("a change in a remote base") : found;
        } else if (own.hasParts()) {
            // A new revision needs no words of its own where a new spec has asked for it.
            boolean asked = own.commits().isEmpty() && (retargeted.hasParts() || newSpec);
            found = found.and(retargeted).and(asked ? Change.NONE : own);
        }
    }

    /** The change that pointed a source at another revision. */
    private Change compareSources() throws InterruptedException {
        Change change = Change.NONE;
        for (Source source : sourcesOfTheUnit()) {
            String name = PassedOn.nameOf(source.key());
            String version = Json.text(Json.tree(source.getStatus()), "/observedGeneration");
            Seen seen = objects.get(name);
            if (seen == null || !seen.version().equals(version)) {
                Optional<PassedOn.Entry> passed = take(
                        name,
                        version,
                        attributor.passedTo(source.key(), source.getMetadata().getLabels(), List.of()));
                change = seen == null || passed.isEmpty()
                        ? change
                        : change.and(passed.get().change().through(source.key()));
            }
        }
        return change;
    }

    /** Less the chart that the unit itself describes, which changes with its spec. */
    private List<Source> sourcesOfTheUnit() {
        Peers peers = attributor.peers();
        return Stream.concat(peers.source(unit.sourceKey()).stream(), new Lineage(peers).origin(unit).stream())
                .filter(source -> !Owners.in(source.getMetadata().getLabels()).contains(unit.key())
                        || !(source instanceof HelmChart))
                .toList();
    }

    /** Notes an object's version, and returns the entry unless it has been taken into account before. */
    private Optional<PassedOn.Entry> take(String name, String version, Optional<PassedOn.Entry> entry) {
        String taken = objects.getOrDefault(name, UNSEEN).event();
        objects.put(name, new Seen(version, entry.map(PassedOn.Entry::event).orElse(taken)));
        return entry.filter(passed -> !passed.event().equals(taken));
    }

    private void add(Optional<PassedOn.Entry> passed, String otherwise) {
        found = found.and(passed.map(PassedOn.Entry::change).orElse(Change.other(otherwise)));
        causedBy = causedBy.or(() -> passed.map(PassedOn.Entry::event));
    }

    private boolean hasNewRender() {
        return !before.render().isEmpty() && !render.equals(before.render());
    }

    private static boolean isJudged(UnitLedger.Phase phase) {
        return phase == UnitLedger.Phase.FAILED || (phase.applied() && phase != UnitLedger.Phase.CHECKING);
    }

    private static String digestOfSpec(Unit unit) {
        return Digests.brief(unit.specInEffect());
    }

    /** Entries are timed to the second, so there may be several. */
    private static List<String> lastEditors(JsonNode metadata) {
        JsonNode entries = metadata.path("managedFields");
        String latest = entries.valueStream()
                .map(entry -> Json.text(entry, "/time"))
                .max(Comparator.naturalOrder())
                .orElse("");
        return entries.valueStream()
                .filter(entry -> Json.text(entry, "/time").equals(latest))
                .map(entry -> Json.text(entry, "/manager"))
                .distinct()
                .toList();
    }

    private static String by(List<String> managers) {
        return managers.isEmpty() ? "" : " by " + String.join(" or ", managers);
    }
}
