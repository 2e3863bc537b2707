package io.millrace.cli.resources;

import io.millrace.platform.resource.HeldReasons;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Pin;
import io.millrace.platform.resource.UnitRef;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The commands that take a unit back to an earlier version, and let it go on. */
public final class PinCommands {
    private PinCommands() {}

    /** {@code millrace rollback}. */
    @Command(
            name = "rollback",
            description = "Return a unit to its last healthy version, and pin it there.",
            sortOptions = false,
            footer = {
                "%nExamples:",
                "  millrace rollback kustomization app --reason 'Checkout fails'",
                "  millrace rollback helmrelease podinfo -n apps --to 6.5.4"
            })
    public static final class Rollback implements Callable<Integer> {
        @Mixin
        private Selection selection = new Selection();

        @Option(
                names = "--to",
                paramLabel = "REVISION",
                description =
                        "A revision, a short hash or a chart's version (default: the last healthy one before the present).")
        private @Nullable String to;

        @Option(names = "--reason", paramLabel = "TEXT", description = "Why. Alerts and the audit show it.")
        private String reason = "";

        @Override
        public Integer call() throws IOException, InterruptedException {
            return selection.forEach(this::rollBack);
        }

        private void rollBack(Connection cluster, JsonNode unit) throws IOException, InterruptedException {
            ObjectId id = ObjectId.of(unit);
            List<JsonNode> older = pinsOf(cluster, id);
            ResourceStatus status = ResourceStatus.of(unit);
            if (status.suspended()) {
                throw new Refusal(id + " is suspended; resume it first");
            }
            UnitVersion target = RollbackTargets.choose(
                    id, status.versions(), status.ledger().run(), to);
            Pin.Spec spec = new Pin.Spec(
                    new UnitRef(id.kind(), id.name()),
                    target.id(),
                    Caller.of(cluster).name(),
                    Reasons.read(reason).orElse(null));
            Console.say("► rolling back " + Console.place(id) + " to " + target.title());
            String pin = Json.text(
                    OwnKind.PIN.create(cluster, OwnKind.PIN.draftFor(unit, id.namespace(), spec)), "/metadata/uid");
            // Only now, so that the unit is never without a pin.
            for (JsonNode old : older) {
                cluster.api().deleteAsItIs(old);
            }
            Console.say("✔ " + id.kind() + " pinned");
            awaitPin(cluster, status, pin);
            Console.say("✔ rolled back to revision " + target.title() + "; it stays there until millrace unpin");
        }
    }

    /** {@code millrace unpin}. */
    @Command(
            name = "unpin",
            description = "Let a unit that was rolled back follow its source again.",
            sortOptions = false,
            footer = "%nExample: millrace unpin kustomization app")
    public static final class Unpin implements Callable<Integer> {
        @Mixin
        private Selection selection = new Selection();

        @Override
        public Integer call() throws IOException, InterruptedException {
            return selection.forEach((cluster, unit) -> {
                ObjectId id = ObjectId.of(unit);
                List<JsonNode> pins = pinsOf(cluster, id);
                for (JsonNode pin : pins) {
                    cluster.api().deleteAsItIs(pin);
                }
                if (!pins.isEmpty()) {
                    Console.say("✔ " + id + " unpinned");
                } else if (!selection.isAll()) {
                    throw new Refusal(id + " is not pinned"
                            + (ResourceStatus.of(unit).heldReason().equals(HeldReasons.ROLLED_BACK)
                                    ? ". It rolled back by itself, and goes on when its inputs change"
                                    : ""));
                }
            });
        }
    }

    /** One status write records a rollback and its hold. So a new hold without the rollback says that it has failed. */
    private static void awaitPin(Connection cluster, ResourceStatus before, String pin)
            throws IOException, InterruptedException {
        ObjectId id = ObjectId.of(before.resource());
        Predicate<ResourceStatus> taken =
                now -> Optional.ofNullable(now.versions().back())
                        .filter(back -> back.pin().equals(pin))
                        .isPresent();
        ResourceStatus end = cluster.await(
                id,
                now -> taken.test(now)
                        || (now.heldReason().equals(HeldReasons.PINNED)
                                && !now.held().equals(before.held())),
                now -> now.isReady() || !taken.test(now));
        if (!taken.test(end)) {
            throw new Refusal(id + " was not rolled back: " + end.message());
        }
    }

    private static List<JsonNode> pinsOf(Connection cluster, ObjectId unit) throws IOException, InterruptedException {
        if (!unit.isUnit()) {
            throw new Refusal(
                    unit + " is of a kind that cannot be rolled back; only a Kustomization or a HelmRelease can");
        }
        return OwnKind.PIN.list(cluster, unit.namespace(), "").stream()
                .filter(pin -> Json.text(pin, "/spec/unit/kind").equals(unit.kind())
                        && Json.text(pin, "/spec/unit/name").equals(unit.name()))
                .toList();
    }
}
