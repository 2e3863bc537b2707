package io.millrace.sourcewatcher.receiver;

import io.millrace.platform.cel.Expression;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.LocalRef;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.Receiver;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Predicate;

/** Publishes a Receiver's path in its status, or says why it has none. */
public final class ReceiverWorker implements Shard.Worker {
    private static final Duration RETRY = Duration.ofSeconds(2);

    private final ResourceCache<Receiver> receivers;
    private final SourceLookup lookup;
    private final boolean ownNamespaceOnly;
    private final Clock clock;

    public ReceiverWorker(
            ResourceCache<Receiver> receivers, SourceLookup lookup, boolean ownNamespaceOnly, Clock clock) {
        this.ownNamespaceOnly = ownNamespaceOnly;
        this.receivers = receivers;
        this.lookup = lookup;
        this.clock = clock;
    }

    /** Empty when the Secret or its {@code token} is missing. */
    static Optional<String> token(Receiver receiver, SourceLookup lookup) throws IOException, InterruptedException {
        LocalRef ref = receiver.getSpec().secretRef();
        return ref == null
                ? Optional.empty()
                : lookup.secret(receiver.key().namespace(), ref.name())
                        .map(secret -> secret.get("token"))
                        .filter(token -> !token.isEmpty());
    }

    static String path(Receiver receiver, String token) {
        return Digests.of(token + receiver.key().name() + receiver.key().namespace())
                .replace("sha256:", "/hook/");
    }

    @Override
    public Optional<Duration> handle(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        Receiver receiver = receivers.get(key).orElse(null);
        if (receiver != null && receiver.isMarkedForDeletion() && receiver.hasFinalizer(Managed.FINALIZER)) {
            receivers.setFinalizer(receiver, false);
        }
        if (receiver == null || receiver.isMarkedForDeletion()) {
            return Optional.empty();
        }
        if (receiver.suspended()) {
            receivers.writeStatus(
                    receiver, new StatusEdit(receiver, receiver.generation(), clock.instant()).suspended());
            return Optional.empty();
        }
        StatusEdit edit =
                new StatusEdit(receiver, receiver.generation(), clock.instant()).handled(receiver.openRequest());
        if (stalls(receiver, ownNamespaceOnly, edit)) {
            receivers.writeStatus(receiver, edit);
            return Optional.empty();
        }
        Optional<String> path = token(receiver, lookup).map(token -> path(receiver, token));
        path.ifPresentOrElse(
                found -> edit.ready(Conditions.SUCCEEDED, "Receiver initialized for path: " + found),
                () -> edit.retrying("TokenNotFound", "spec.secretRef must name a Secret with the key 'token'"));
        receivers.writeStatus(receiver, edit.field("webhookPath", path.orElse("")));
        return Optional.of(path.isPresent() ? receiver.interval() : RETRY);
    }

    /** Says in the edit why the Receiver cannot work under its present spec. */
    static boolean stalls(Receiver receiver, boolean ownNamespaceOnly, StatusEdit edit) {
        if (ownNamespaceOnly
                && receiver.getSpec().resources().stream()
                        .anyMatch(target -> !ReceiverTargets.namespace(receiver, target)
                                .equals(receiver.key().namespace()))) {
            edit.stalled(
                    "AccessDenied",
                    "spec.resources names another namespace, and cross-namespace references are not allowed");
            return true;
        }
        Optional<String> unsupported = receiver.unsupported()
                .or(() -> receiver.getSpec().resources().stream()
                        .flatMap(target -> ReceiverTargets.problem(target).stream())
                        .findFirst()
                        .map(problem -> "spec.resources: " + problem));
        unsupported.ifPresent(why -> edit.stalled(Conditions.UNSUPPORTED, why));
        try {
            for (Receiver.Target target : receiver.getSpec().resources()) {
                ReceiverTargets.filters(receiver.getSpec(), target);
            }
        } catch (Expression.Failure e) {
            edit.stalled("InvalidCELExpression", Texts.describe(e));
            return true;
        }
        return unsupported.isPresent();
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {}
}
