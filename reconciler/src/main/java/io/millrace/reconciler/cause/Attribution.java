package io.millrace.reconciler.cause;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Action;
import io.millrace.events.Cause;
import io.millrace.platform.resource.Change;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PassedOn;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Plan;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The change that one run belongs to. */
public final class Attribution {
    /** The fields of a source that do not change what it holds. */
    private static final Pattern ONLY_WHEN = Pattern.compile("metadata\\..*|spec\\.(interval|timeout|suspend)");

    private final Unit unit;
    private final ChangeLedger ledger;
    private final boolean changed;

    /** The part of the last change that this run's writes can come from. */
    private final Change unwritten;

    private final Optional<String> causedBy;
    private final FileChanges commits;
    private final ReadSet reads;

    /** Whether status is to keep the ledger. */
    private boolean stored = true;

    Attribution(
            Unit unit,
            ChangeLedger ledger,
            boolean changed,
            Change unwritten,
            Optional<String> causedBy,
            FileChanges commits,
            ReadSet reads) {
        this.unit = unit;
        this.ledger = ledger;
        this.changed = changed;
        this.unwritten = unwritten;
        this.causedBy = causedBy;
        this.commits = commits;
        this.reads = reads;
    }

    /** One that no comparison has found. */
    static Attribution given(Unit unit, ChangeLedger ledger, boolean stored) {
        ReadSet reads = new ReadSet();
        Attribution given = new Attribution(
                unit,
                ledger,
                stored,
                requireNonNullElse(ledger.last(), Change.NONE),
                Optional.empty(),
                new FileChanges(reads.files()),
                reads);
        given.stored = stored;
        return given;
    }

    public ChangeLedger ledger() {
        return ledger;
    }

    /** Whether this run is the first to see the change. */
    public boolean isNew() {
        return changed;
    }

    public Optional<Cause> cause() {
        return Optional.ofNullable(ledger.last()).map(Change::toCause);
    }

    /** The run of another unit that passed the change on. */
    public Optional<String> causedBy() {
        return causedBy;
    }

    /** The hashes of the commits that concern an object; none where any of the change's may. */
    public List<String> commitsOf(ObjectId id) {
        Change part = partFor(id);
        return part.equals(requireNonNullElse(ledger.last(), Change.NONE))
                ? List.of()
                : part.commits().stream().map(Change.Commit::id).toList();
    }

    /** Whether status lacks what this run has read. That the change was judged can wait, since the run's phase says so too. */
    public boolean isOwed() {
        return stored
                && ChangeLedger.of(unit)
                        .filter(old -> old.objects().equals(ledger.objects())
                                && old.origins().equals(ledger.origins())
                                && old.render().equals(ledger.render()))
                        .isEmpty();
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return stored ? ledger.writeTo(edit) : edit;
    }

    /** Also notes the change for each unit whose input the plan writes. {@code event} is the run's RunStarted. */
    public StatusEdit writeTo(StatusEdit edit, Plan plan, String event, Peers peers) {
        Change change = ledger.last();
        if (change == null) {
            return writeTo(edit);
        }
        record Part(Change change, boolean deleted) {}
        Map<Part, List<String>> parts = new LinkedHashMap<>();
        for (Plan.Write write : plan.writes()) {
            if (write.isChange() && isInput(write, peers)) {
                parts.computeIfAbsent(
                                write.action() == Action.DELETED
                                        ? new Part(change, true)
                                        : new Part(partFor(write.id()), false),
                                unused -> new ArrayList<>())
                        .add(PassedOn.nameOf(Lineage.keyOf(write.id())));
            }
        }
        List<PassedOn.Entry> news = parts.entrySet().stream()
                .map(part -> new PassedOn.Entry(
                        event, part.getKey().change(), part.getKey().deleted(), part.getValue()))
                .toList();
        return writeTo(news.isEmpty() ? edit : PassedOn.of(unit).with(news).writeTo(edit));
    }

    private Change partFor(ObjectId id) {
        if (unwritten.commits().size() < 2) {
            return unwritten;
        }
        return reads.concerning(id)
                .map(concerned -> commits.among(unwritten.commits(), concerned))
                .filter(some -> !some.isEmpty())
                .map(unwritten::only)
                .orElse(unwritten);
    }

    private static boolean isInput(Plan.Write write, Peers peers) {
        ObjectId id = write.id();
        return id.group().equals(Source.GROUP)
                ? write.fields().isEmpty() || !write.fields().stream().allMatch(ONLY_WHEN.asMatchPredicate())
                : id.isUnit() || id.is("trust.cert-manager.io", "Bundle") || peers.isReferenced(id);
    }
}
