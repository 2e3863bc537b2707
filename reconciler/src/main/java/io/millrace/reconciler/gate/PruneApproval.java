package io.millrace.reconciler.gate;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Digests;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Prune;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** How a held prune is shown to a person, and which deletes their approval covers. */
public final class PruneApproval {

    private static final int MAX_NAMED_OBJECTS = 100;
    private static final int LIST_BYTES = 5_000;

    private PruneApproval() {}

    public static boolean isAnnotated(Unit unit, String revision) {
        return Extensions.value(unit, Extensions.APPROVE_PRUNE).equals(Optional.of(revision));
    }

    /** An approval covers the objects that status listed for its revision, and no others. */
    public static boolean covers(Unit unit, Prune prune) {
        List<ObjectId> deletes = prune.objects();
        String revision = prune.revision();
        String shown =
                unit.condition(Conditions.PRUNE_HELD).map(Condition::getMessage).orElse("");
        return isAnnotated(unit, revision)
                && shown.lines().limit(1).anyMatch(first -> first.endsWith(Extensions.APPROVE_PRUNE + "=" + revision))
                && (shown.endsWith(list(deletes))
                        || Set.copyOf(Hold.listedBy(unit))
                                .containsAll(
                                        deletes.stream().map(ObjectId::toString).toList()));
    }

    static String invitation(String why, Prune prune) {
        return "Pruning is held: " + why + ". To approve it, annotate the unit with " + Extensions.APPROVE_PRUNE + "="
                + prune.revision() + list(prune.objects());
    }

    /** A digest stands for those that there is no room for. */
    static String list(List<ObjectId> deletes) {
        List<String> names = deletes.stream().map(ObjectId::toString).sorted().toList();
        StringBuilder list = new StringBuilder();
        int named = 0;
        while (named < Math.min(names.size(), MAX_NAMED_OBJECTS) && list.length() < LIST_BYTES) {
            list.append('\n').append(names.get(named++));
        }
        return named == names.size()
                ? list.toString()
                : list + "\nand " + (names.size() - named) + " more ("
                        + Digests.of(String.join("\n", names)).substring(0, 23) + ")";
    }
}
