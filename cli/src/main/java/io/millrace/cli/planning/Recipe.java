package io.millrace.cli.planning;

import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.SidePool;
import io.millrace.reconciler.OfflineRenders;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * A unit's inputs, and the way to render them. To find the inputs costs far less than a render.
 *
 * @param inputs equal for two recipes only if their renders are, chance apart
 * @param doubts what the render has to do without
 * @param notes what else a reader should know if the unit changes
 * @param variables the names of those that the checkout sets for it
 * @param chart the chart that it releases, if that is packaged from a source's files
 */
record Recipe(
        String inputs,
        Mentions mentions,
        List<String> doubts,
        List<String> notes,
        Set<String> variables,
        Optional<ReleaseRecipes.Packaged> chart,
        SidePool.Task<OfflineRenders.Rendered> render) {

    /** What is lacking is not in the checkout, and nothing need be wrong. */
    static final class OutOfReach extends IOException {
        private static final long serialVersionUID = 1L;

        OutOfReach(String why) {
            super(why);
        }
    }

    /** The recipe of a unit whose inputs cannot all be found. {@code known} stands for those that can. */
    static Recipe failing(String known, Mentions mentions, Exception why) {
        return new Recipe(
                Digests.of(known + Texts.describe(why)),
                mentions,
                List.of(),
                List.of(),
                Set.of(),
                Optional.empty(),
                () -> {
                    if (why instanceof OutOfReach far) {
                        throw far;
                    }
                    throw new Refusal(Texts.describe(why));
                });
    }

    /** A render whose failure is out of reach if {@code excuses} gives any for its message. */
    static SidePool.Task<OfflineRenders.Rendered> excusing(
            Function<String, List<String>> excuses, SidePool.Task<OfflineRenders.Rendered> render) {
        return () -> {
            try {
                return render.call();
            } catch (Refusal e) {
                List<String> found = excuses.apply(Texts.describe(e));
                if (found.isEmpty()) {
                    throw e;
                }
                throw new OutOfReach(Texts.describe(e) + " (" + String.join("; ", found) + ")");
            }
        };
    }
}
