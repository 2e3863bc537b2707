package io.millrace.platform.resource;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonCreator;
import io.millrace.events.SourceRevision;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The reconciler's working memory of a unit, kept in its status. The health-checker reads it to learn which run is
 * current. It is a stored format: fields may be added, and none may change its meaning.
 *
 * @param seenGeneration the last generation that was announced
 * @param suspended whether the unit was suspended at that generation
 * @param log the id of the log that holds a baseline of the unit's objects; empty when one is owed
 * @param applied the digest of the last render that was applied in full; empty when none is known
 * @param size how many objects the unit had before any that unfinished runs have added; 0 when that is not known
 * @param aftermath what a run that was cut short may still do; null when there is nothing. The name is stored
 * @param wanted the newest inputs; null when they are the admitted ones
 * @param admitted the last inputs that the gates have let through; null when they are the latest run's
 * @param healthy the last inputs that were healthy; null when they are the latest run's, or there are none
 */
public record UnitLedger(
        long seenGeneration,
        boolean suspended,
        String log,
        Attempt run,
        String applied,
        int size,
        @Nullable LateWrites aftermath,
        @Nullable Inputs wanted,
        @Nullable Inputs admitted,
        @Nullable Inputs healthy) {

    public static final UnitLedger NONE = new UnitLedger(
            0,
            false,
            "",
            new Attempt(0, Phase.NONE, "", 0, List.of(), Instant.EPOCH, Instant.EPOCH, List.of(), Rendered.NONE),
            "",
            0,
            null,
            null,
            null,
            null);

    /** Where the latest run stands. */
    public enum Phase {
        NONE,
        /** Claimed, and not yet closed. */
        OPEN,
        /** Applied, and waiting for a verdict. */
        CHECKING,
        READY,
        /** Applied, and its health check failed. */
        UNHEALTHY,
        /** Was ready, and is no longer healthy. */
        DEGRADED,
        FAILED,
        BLOCKED,
        /** Applied, and its prune waits for other units on its source. */
        WAITING,
        /** Applied, and its prune waits for approval. */
        HELD,
        /** Deleted, and waiting until its objects are gone. */
        TERMINATING,
        INTERRUPTED;

        /** A later release's phase must not void the ledger, or ids would be used again. This one leads to a new run. */
        @JsonCreator
        static Phase read(String name) {
            return Arrays.stream(values())
                    .filter(phase -> phase.name().equals(name))
                    .findFirst()
                    .orElse(INTERRUPTED);
        }

        /** Whether the run applied all that it should, so that the health of its objects is what matters. */
        public boolean applied() {
            return this == CHECKING || this == READY || this == UNHEALTHY || this == DEGRADED;
        }
    }

    /**
     * The latest run.
     *
     * @param checkingSince when the health timeout began; a run that changes nothing keeps that of the run before
     * @param skipped the inventory ids of objects that the run left alone, whose health does not count
     */
    public record Attempt(
            long sequence,
            Phase phase,
            String trigger,
            long generation,
            List<Revision> sources,
            Instant started,
            Instant checkingSince,
            List<String> skipped,
            Rendered rendered) {
        public Attempt {
            skipped = Specs.orEmpty(skipped);
            rendered = requireNonNullElse(rendered, Rendered.NONE);

            requireNonNull(phase);
            sources = List.copyOf(sources);
        }

        /** The id of the run, from which the ids of its events come. */
        public String id(Managed unit) {
            return unit.uid() + "." + sequence;
        }

        /** The id of the run's RunFinished, however it ends. */
        public String finishedId(Managed unit) {
            return id(unit) + ".finished";
        }

        public Attempt in(Phase next) {
            return in(next, checkingSince);
        }

        public Attempt in(Phase next, Instant since) {
            return new Attempt(sequence, next, trigger, generation, sources, started, since, skipped, rendered);
        }

        public Attempt skipping(List<ObjectId> objects) {
            return new Attempt(
                    sequence, phase, trigger, generation, sources, started, checkingSince, bounded(objects), rendered);
        }

        public Attempt of(Rendered render) {
            return new Attempt(sequence, phase, trigger, generation, sources, started, checkingSince, skipped, render);
        }

        /** This run, as if it were {@code earlier} once more. */
        public Attempt repeating(Attempt earlier) {
            return new Attempt(
                    earlier.sequence,
                    phase,
                    earlier.trigger,
                    generation,
                    sources,
                    earlier.started,
                    checkingSince,
                    skipped,
                    rendered);
        }

        /** For a unit that learns why it runs, and from what, only by planning. */
        public Attempt from(String why, List<Revision> revisions) {
            return new Attempt(sequence, phase, why, generation, revisions, started, checkingSince, skipped, rendered);
        }

        /** Empty if the run had no source to go by, as when it was blocked or removed the unit. */
        private Optional<Inputs> inputs() {
            return Optional.of(new Inputs(generation, sources, rendered.digest()))
                    .filter(unused -> !sources.isEmpty());
        }

        private Optional<Inputs> healthyInputs() {
            return inputs().filter(unused -> phase == Phase.READY || phase == Phase.DEGRADED);
        }

        public Attempt actingAs(String identity) {
            return of(new Rendered(rendered.digest(), rendered.origin(), rendered.fleeting(), identity));
        }

        public Optional<String> revision() {
            return sources.stream().findFirst().map(Revision::revision);
        }

        public List<SourceRevision> sourceRevisions() {
            return sources.stream()
                    .map(source -> new SourceRevision(
                            source.key(),
                            source.revision(),
                            source.digest(),
                            rendered.origin().isEmpty() ? null : rendered.origin()))
                    .toList();
        }
    }

    /**
     * What a run rendered.
     *
     * @param digest names the render, and gives away no secret; empty if the run did not get so far
     * @param origin the revision that the artifact was made from; empty when it does not say
     * @param fleeting the inventory ids of Jobs that delete themselves when they have ended
     * @param identity whom the run acted as, and so whom its health must be checked as; empty when it does not say
     */
    public record Rendered(String digest, String origin, List<String> fleeting, String identity) {
        public static final Rendered NONE = new Rendered("", "", List.of(), "");
    }

    /** The ids of as many objects as there is room for: Flux's CRDs allow a condition's message 32 KiB. */
    public static List<String> bounded(List<ObjectId> objects) {
        List<String> ids = new ArrayList<>();
        int room = 12_000;
        for (ObjectId object : objects) {
            room -= object.inventoryId().length() + 3;
            if (room >= 0) {
                ids.add(object.inventoryId());
            }
        }
        return ids;
    }

    /** The state of one source, as the run used it. */
    public record Revision(String key, String revision, String digest) {}

    public UnitLedger {
        requireNonNull(log);
        requireNonNull(run);
        applied = Specs.or(applied, "");
    }

    public static UnitLedger of(Unit unit) {
        return unit.ledger();
    }

    /** The newest inputs that the unit has been given. */
    public Optional<Inputs> wantedInputs() {
        return Optional.ofNullable(wanted).or(this::admittedInputs);
    }

    /** The last inputs that the gates have let through, whatever became of their run. */
    public Optional<Inputs> admittedInputs() {
        return Optional.ofNullable(admitted).or(run::inputs);
    }

    /** The last inputs that passed their health check. */
    public Optional<Inputs> healthyInputs() {
        return Optional.ofNullable(healthy).or(run::healthyInputs);
    }

    /** The ledger with its latest run. Inputs are stored only where that run does not tell them. */
    public UnitLedger having(Attempt next) {
        boolean ran = next.inputs().isPresent();
        return new UnitLedger(
                seenGeneration,
                suspended,
                log,
                next,
                applied,
                size,
                aftermath,
                ran ? null : wanted,
                ran ? null : admittedInputs().orElse(null),
                next.healthyInputs().isPresent() ? null : healthyInputs().orElse(null));
    }

    /** A gate keeps these inputs from running. */
    public UnitLedger wanting(Inputs held) {
        boolean same = admittedInputs()
                .filter(last ->
                        last.generation() == held.generation() && last.sources().equals(held.sources()))
                .isPresent();
        return new UnitLedger(
                seenGeneration, suspended, log, run, applied, size, aftermath, same ? null : held, admitted, healthy);
    }

    public UnitLedger seen(Unit unit) {
        return new UnitLedger(
                unit.generation(),
                unit.suspended(),
                log,
                run,
                applied,
                sizeOf(unit),
                aftermath,
                wanted,
                admitted,
                healthy);
    }

    public UnitLedger baselinedIn(String logId) {
        return new UnitLedger(
                seenGeneration, suspended, logId, run, applied, size, aftermath, wanted, admitted, healthy);
    }

    public UnitLedger applying(String digest) {
        return new UnitLedger(seenGeneration, suspended, log, run, digest, size, aftermath, wanted, admitted, healthy);
    }

    public UnitLedger sized(int objects) {
        return new UnitLedger(
                seenGeneration, suspended, log, run, applied, objects, aftermath, wanted, admitted, healthy);
    }

    public LateWrites pending() {
        return requireNonNullElse(aftermath, LateWrites.NONE);
    }

    public UnitLedger leaving(LateWrites next) {
        return new UnitLedger(
                seenGeneration,
                suspended,
                log,
                run,
                applied,
                size,
                next.equals(LateWrites.NONE) ? null : next,
                wanted,
                admitted,
                healthy);
    }

    /** What a share of the unit's objects is taken of. The inventory grows while a prune is held. */
    public int sizeOf(Unit unit) {
        return size > 0 ? size : unit.inventory().size();
    }
}
