package io.millrace.reconciler.plan;

import static java.util.stream.Collectors.joining;

import io.millrace.events.Action;
import io.millrace.platform.resource.ObjectId;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What one run of a unit of any kind would do. Making it writes nothing.
 *
 * @param writes what it would change in the cluster
 * @param inventory the objects that join the unit's inventory with the claim, so that no crash can orphan one
 * @param replaceable the objects that it may delete in order to make them anew
 * @param prune the deletes that the gates are asked about; empty for a run that only takes back its own failure
 * @param idle whether it has nothing to write and nothing to tell the log, and so needs no claim
 * @param digest names the render, and gives away no secret; empty if there is none
 * @param action what it does beside writing objects, such as making a Helm revision; empty for nothing
 * @param compares false if it takes the objects as they are, and leaves it to the next run to compare them
 */
public record Plan(
        List<Write> writes,
        List<ObjectId> inventory,
        List<ObjectId> replaceable,
        Optional<Prune> prune,
        boolean idle,
        String digest,
        String action,
        boolean compares) {
    private static final int MAX_FIELDS = 8;

    public static final Plan IDLE = of(List.of()).idleIf(true);

    /** One object's change. {@code fields} are the paths that differ, if it exists and stays. */
    public record Write(ObjectId id, Action action, List<String> fields) {
        /** Whether the render asks for it, and not drift. */
        public boolean isChange() {
            return action == Action.CREATED || action == Action.CONFIGURED || action == Action.DELETED;
        }

        public static Write delete(ObjectId id) {
            return new Write(id, Action.DELETED, List.of());
        }
    }

    public static Plan of(List<Write> writes) {
        return new Plan(writes, List.of(), List.of(), Optional.empty(), false, "", "", true);
    }

    public Plan adding(List<ObjectId> objects) {
        return new Plan(writes, objects, replaceable, prune, idle, digest, action, compares);
    }

    public Plan replacing(List<ObjectId> objects) {
        return new Plan(writes, inventory, objects, prune, idle, digest, action, compares);
    }

    public Plan pruning(Prune deletes) {
        return new Plan(writes, inventory, replaceable, Optional.of(deletes), idle, digest, action, compares);
    }

    public Plan idleIf(boolean nothing) {
        return new Plan(writes, inventory, replaceable, prune, nothing, digest, action, compares);
    }

    public Plan named(String render) {
        return new Plan(writes, inventory, replaceable, prune, idle, render, action, compares);
    }

    public Plan doing(String what) {
        return new Plan(writes, inventory, replaceable, prune, idle, digest, what, compares);
    }

    public Plan comparing(boolean compared) {
        return new Plan(writes, inventory, replaceable, prune, idle, digest, action, compared);
    }

    public List<ObjectId> deletes() {
        return writes.stream()
                .filter(write -> write.action() == Action.DELETED)
                .map(Write::id)
                .toList();
    }

    /** The objects that a late request of this run could delete. */
    public List<ObjectId> endangered() {
        return Stream.concat(deletes().stream(), replaceable.stream()).toList();
    }

    /** A line for each thing that it would do. It names fields, and gives none of their values. */
    public List<String> describe() {
        return Stream.concat(
                        Stream.of(action).filter(what -> !what.isEmpty()),
                        writes.stream().map(Plan::line))
                .toList();
    }

    private static String line(Write write) {
        String fields = write.fields().stream().limit(MAX_FIELDS).collect(joining(", "))
                + (write.fields().size() > MAX_FIELDS ? ", ..." : "");
        return write.id()
                + switch (write.action()) {
                    case CREATED -> " would be created";
                    case DELETED -> " would be deleted";
                    default -> " would be written" + (fields.isEmpty() ? "" : ": " + fields);
                };
    }
}
