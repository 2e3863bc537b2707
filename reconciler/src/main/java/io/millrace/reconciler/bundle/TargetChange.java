package io.millrace.reconciler.bundle;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.apply.ApiFailure;
import io.millrace.reconciler.bundle.decide.Ca;
import io.millrace.reconciler.bundle.decide.Reasons;
import io.millrace.reconciler.bundle.decide.TargetForm;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.RunFailure;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** What a run does about one target. */
sealed interface TargetChange {
    ObjectId id();

    Action action();

    /** Nothing. */
    record Keep(ObjectId id) implements TargetChange {
        @Override
        public Action action() {
            return Action.UNKNOWN;
        }
    }

    /** Write the form. {@code before} is the outline of what is there, and {@code held} its certificates. */
    record Put(ObjectId id, Action action, TargetForm form, Optional<JsonNode> before, List<Ca> held)
            implements TargetChange {}

    /** Take the Bundle's keys away, and the object if it holds no others. */
    record Remove(ObjectId id) implements TargetChange {
        @Override
        public Action action() {
            return Action.DELETED;
        }
    }

    /** Tell the log of a target that needs no write. */
    record Adopt(ObjectId id, BundleMemory.Target target) implements TargetChange {
        @Override
        public Action action() {
            return Action.ADOPTED;
        }
    }

    /** Tell the log of a target that has gone, has left the Bundle, or is left as it is for now. */
    record Report(ObjectId id, Action action, String why) implements TargetChange {}

    /** It cannot be read, or its write would be refused again. */
    record Refused(ObjectId id, RunFailure failure) implements TargetChange {
        @Override
        public Action action() {
            return Action.UNKNOWN;
        }
    }

    default boolean writes() {
        return this instanceof Put || this instanceof Remove;
    }

    default boolean isNews() {
        return !(this instanceof Keep || this instanceof Refused);
    }

    /** What an error means. A namespace that has just begun to terminate is no failure. */
    static TargetChange after(ObjectId id, ApiException error) throws ApiException {
        String why = TargetApi.refusal(error);
        return error.status() == 404 || why.contains("because it is being terminated")
                ? new Keep(id)
                : new Refused(
                        id,
                        Reasons.refused(id, new Mask().hide(Texts.describe(ApiFailure.of("", id, "request", error)))));
    }
}
