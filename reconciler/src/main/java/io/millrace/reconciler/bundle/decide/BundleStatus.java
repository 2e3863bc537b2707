package io.millrace.reconciler.bundle.decide;

import io.millrace.events.Action;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.Trigger;
import java.util.Set;

/** Says why a Bundle runs, and words its status as trust-manager does. */
public final class BundleStatus {
    public static final String SYNCED = "Synced";

    private BundleStatus() {}

    /** A watch says only that something has changed, so the plan tells what. {@code actions} is what it does to targets. */
    public static Trigger trigger(Bundle bundle, Trigger asked, boolean newCertificates, Set<Action> actions) {
        if (asked == Trigger.DELETION || asked == Trigger.SPEC) {
            return asked;
        } else if (newCertificates) {
            return Trigger.REVISION;
        } else if (asked == Trigger.TAKEOVER) {
            return asked;
        } else if (actions.contains(Action.DRIFT_CORRECTED) || actions.contains(Action.DRIFT_SEEN)) {
            return Trigger.DRIFT;
        }
        return UnitLedger.of(bundle).run().phase() == UnitLedger.Phase.READY ? Trigger.INPUT : Trigger.RETRY;
    }

    public static StatusEdit finished(StatusEdit edit, Bundle bundle, Result result) {
        if (result instanceof Result.Failed failed) {
            return edit.set(SYNCED, "False", failed.reason(), failed.message());
        } else if (result instanceof Result.Held held) {
            return edit.set(SYNCED, "False", Hold.PRUNE_HELD, held.hold().summary());
        } else if (result instanceof Result.Overtaken) {
            return edit;
        }
        String selector = bundle.namespaceSelector().query();
        return bundle.isMarkedForDeletion()
                ? edit.remove(SYNCED)
                : edit.set(
                        SYNCED,
                        "True",
                        SYNCED,
                        "Successfully synced Bundle to "
                                + (selector.isEmpty()
                                        ? "all namespaces"
                                        : "namespaces that match this label selector: " + selector));
    }
}
