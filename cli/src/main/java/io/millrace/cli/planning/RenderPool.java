package io.millrace.cli.planning;

import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Memo;
import io.millrace.platform.work.Threads;
import io.millrace.reconciler.OfflineRenders;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Renders recipes on all cores. Equal inputs are rendered once, whichever side asks. */
final class RenderPool implements AutoCloseable {
    /** What a render gave, or else why it failed. */
    record Outcome(Optional<OfflineRenders.Rendered> rendered, Optional<PlannedUnit.Failure> failure) {}

    interface Work<T, R> {
        R on(T item) throws IOException, InterruptedException;
    }

    private final Memo<OfflineRenders.Rendered> renders = new Memo<>();
    private final ExecutorService threads = Executors.newFixedThreadPool(
            Math.max(2, Runtime.getRuntime().availableProcessors()), Threads.named("plan"));

    /** The results, in the order of the items. */
    <T, R> List<R> map(List<T> items, Work<T, R> work) throws IOException, InterruptedException {
        List<Future<R>> futures =
                items.stream().map(item -> threads.submit(() -> work.on(item))).toList();
        List<R> results = new ArrayList<>();
        for (Future<R> future : futures) {
            results.add(Memo.resultOf(future));
        }
        return results;
    }

    Outcome render(Recipe recipe) throws InterruptedException {
        try {
            return new Outcome(Optional.of(renders.get(recipe.inputs(), recipe.render())), Optional.empty());
        } catch (IOException | Refusal e) {
            String why = Texts.describe(e);
            return new Outcome(
                    Optional.empty(),
                    Optional.of(new PlannedUnit.Failure(
                            why, !(e instanceof Recipe.OutOfReach) && !Placeholders.areIn(Json.tree(why)))));
        }
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
