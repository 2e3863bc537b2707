package io.millrace.reconciler.unit;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.Inventory;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Keeps a run from beginning whose status etcd could not store. */
public final class StatusSize {
    /** What etcd takes in one request, unless it is set otherwise. */
    private static final int ETCD_BYTES = 1536 << 10;

    /** For the conditions and the history that the end of a run adds. */
    private static final int SPARE_BYTES = 128 << 10;

    /** Fewer entries than these cannot come near the limit. */
    private static final int FEW = 1000;

    private static final Pattern REFUSAL =
            Pattern.compile("request is too large|message larger than max|entity too large", Pattern.CASE_INSENSITIVE);

    private StatusSize() {}

    /** A unit that is already larger shows that its etcd takes more, and is left to that one's word. */
    public static void check(Unit unit, List<ObjectId> objects) throws RunFailure {
        Set<ObjectId> listed = Set.copyOf(unit.inventory());
        List<ObjectId> added =
                objects.stream().filter(id -> !listed.contains(id)).toList();
        if (added.isEmpty() || listed.size() + added.size() < FEW) {
            return;
        }
        int now = Json.write(unit).length();
        int then = now + Json.write(Inventory.of(added)).length();
        if (now <= ETCD_BYTES && then > ETCD_BYTES - SPARE_BYTES) {
            throw failure(
                    unit,
                    "with " + (listed.size() + added.size())
                            + " objects, counting those that await their prune, it takes " + (then >> 10)
                            + " KiB, and the limit is " + ((ETCD_BYTES - SPARE_BYTES) >> 10) + " KiB");
        }
    }

    static boolean isRefusal(ApiException error) {
        return error.status() == 413 || REFUSAL.matcher(Texts.describe(error)).find();
    }

    static RunFailure failure(Unit unit, String why) {
        return new RunFailure(
                Result.RECONCILIATION_FAILED,
                "the status of " + unit.key() + " would be too large for etcd: " + why
                        + ". Split the unit, or rename its objects a part at a time",
                Result.Retry.AT_INTERVAL);
    }
}
