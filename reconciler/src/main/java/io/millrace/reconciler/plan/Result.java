package io.millrace.reconciler.plan;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;

/** How a run ended. */
public sealed interface Result {
    String ARTIFACT_FAILED = "ArtifactFailed";
    String BUILD_FAILED = "BuildFailed";
    String RECONCILIATION_FAILED = "ReconciliationFailed";
    String PRUNE_FAILED = "PruneFailed";
    String TEST_FAILED = "TestFailed";
    String INVALID_CEL = "InvalidCELExpression";
    String INVALID_ANNOTATION = "InvalidAnnotation";

    /** When a failure is tried again. */
    enum Retry {
        NEVER,
        SOON,
        AT_INTERVAL,
        /** At once, since the next run does something else. */
        NOW
    }

    /** The cluster holds {@code inventory}. {@code wrote} says whether anything had to be written for that, and {@code pruned} that no delete is deferred. */
    record Done(List<ObjectId> inventory, List<ObjectId> skipped, boolean wrote, boolean pruned) implements Result {
        public Done(List<ObjectId> inventory, List<ObjectId> skipped, boolean wrote) {
            this(inventory, skipped, wrote, true);
        }

        /** The same, with objects that stay in the inventory until they can be deleted, and whose health does not count. */
        public Done deferring(List<ObjectId> objects) {
            return objects.isEmpty()
                    ? this
                    : new Done(
                            Stream.concat(inventory.stream(), objects.stream())
                                    .distinct()
                                    .toList(),
                            Stream.concat(skipped.stream(), objects.stream()).toList(),
                            wrote,
                            false);
        }

        /** What a share of the unit's objects is taken of from now on. */
        public int sizeAfter(Unit before) {
            return pruned ? inventory.size() : UnitLedger.of(before).sizeOf(before);
        }
    }

    /** It has applied what it renders, and its deletes must wait. */
    record Held(Hold hold, List<ObjectId> inventory) implements Result {}

    /** It failed. The message holds no secret. */
    record Failed(String reason, String message, Retry retry) implements Result {}

    /** It stopped halfway, because the inputs that it was applying are no longer the unit's. */
    record Overtaken() implements Result {}

    /** It did not start, and nothing was recorded. */
    record PutOff() implements Result {}

    /** A gate has kept the plan from starting, and is asked again at that time or when the inputs change. */
    record Gated(Instant until) implements Result {}
}
