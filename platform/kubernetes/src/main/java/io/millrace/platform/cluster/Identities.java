package io.millrace.platform.cluster;

import io.millrace.platform.resource.KubeConfig;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Gives each unit the access with which it is applied, pruned, finalized and checked. No other place chooses one. */
public final class Identities implements AutoCloseable {
    /** A program's token expires, and is asked for only when a connection is made. */
    private static final Duration EXEC_LIFETIME = Duration.ofMinutes(10);

    private record Place(String namespace, KubeConfig.SecretKey secret) {}

    private record Remote(ObjectNode kubeconfig, Cluster cluster, long madeAt) {}

    private final ObjectApi home;
    private final Function<String, Cluster> connect;
    private final Tenancy tenancy;
    private final Map<Place, Remote> remotes = new ConcurrentHashMap<>();
    private final Map<SubjectKey, Place> users = new HashMap<>();
    private final Map<SubjectKey, Set<Cluster>> lent = new HashMap<>();

    /** Replaced by a newer connection, and closed once no unit is in the middle of using them. */
    private final Set<Cluster> retired = new HashSet<>();

    public Identities(Cluster home, Vertx vertx, Tenancy tenancy) {
        this(home.asMillrace(), kubeconfig -> Cluster.fromScreened(kubeconfig, vertx), tenancy);
    }

    /** {@code connect} is given a remote cluster's kubeconfig, once that has been screened. */
    public Identities(ObjectApi home, Function<String, Cluster> connect, Tenancy tenancy) {
        this.home = home;
        this.connect = connect;
        this.tenancy = tenancy;
    }

    /**
     * The unit's access.
     *
     * @throws ApiException if its kubeconfig is missing or refused
     * @throws IllegalArgumentException for a stalled unit, which may ask for an identity that cannot be given
     */
    public ObjectApi as(Unit unit) throws ApiException, InterruptedException {
        if (isClusterScoped(unit)) {
            return home;
        }
        unit.unsupported().ifPresent(why -> {
            throw new IllegalArgumentException(unit.key() + " has no identity: " + why);
        });
        ObjectApi cluster = unit.kubeConfig().isEmpty()
                ? home
                : remote(
                                unit.key(),
                                new Place(
                                        unit.key().namespace(),
                                        unit.kubeConfig().get()))
                        .asMillrace();
        Optional<String> user = user(unit);
        return user.isPresent() ? cluster.impersonating(user.get()) : cluster;
    }

    /**
     * Names the cluster that the unit is applied to, with no request: empty for the home cluster, and otherwise its server's
     * address. Until a kubeconfig has been read, its Secret stands for that.
     */
    public String clusterOf(Unit unit) {
        return unit.kubeConfig()
                .map(secret -> new Place(unit.key().namespace(), secret))
                .map(place -> Optional.ofNullable(remotes.get(place))
                        .map(remote -> Json.text(remote.kubeconfig(), "/clusters/0/cluster/server"))
                        .filter(server -> !server.isEmpty())
                        .orElseGet(place::toString))
                .orElse("");
    }

    /** Whom the unit acts as, in the words of RunStarted. */
    public String describe(Unit unit) {
        return unit.kubeConfig()
                .map(secret -> "kubeconfig:" + unit.key().namespace() + ":" + secret.name()
                        + user(unit).map(user -> " as " + user).orElse(""))
                .or(() -> user(unit))
                .orElse("millrace");
    }

    /** The unit's service account, if it has one in the home cluster and that does not exist. */
    public Optional<ObjectId> missingAccount(Unit unit) throws ApiException, InterruptedException {
        Optional<ObjectId> account = account(unit)
                .filter(name -> unit.kubeConfig().isEmpty())
                .map(name -> ObjectId.of("v1", "ServiceAccount", unit.key().namespace(), name));
        return account.isPresent() && home.get(account.get()).isEmpty() ? account : Optional.empty();
    }

    /** The Secret of the unit's kubeconfig, if it has one and that does not exist. */
    public Optional<ObjectId> missingKubeconfig(Unit unit) throws ApiException, InterruptedException {
        Optional<ObjectId> secret = unit.kubeConfig()
                .map(named -> ObjectId.of("v1", "Secret", unit.key().namespace(), named.name()));
        return secret.isPresent() && home.get(secret.get()).isEmpty() ? secret : Optional.empty();
    }

    /** The unit's turn is over, and it no longer needs the access that it was given. */
    public synchronized void release(SubjectKey unit) {
        if (lent.remove(unit) != null) {
            closeRetired();
        }
    }

    /** Closes the connections that only these units used. */
    public synchronized void forget(Predicate<SubjectKey> units) {
        lent.keySet().removeIf(units);
        if (users.keySet().removeIf(units)) {
            Set<Place> used = new HashSet<>(users.values());
            remotes.forEach((place, remote) -> {
                if (!used.contains(place)) {
                    retired.add(remote.cluster());
                }
            });
            remotes.keySet().retainAll(used);
            closeRetired();
        }
    }

    private void closeRetired() {
        List<Cluster> idle = retired.stream()
                .filter(cluster -> lent.values().stream().noneMatch(held -> held.contains(cluster)))
                .toList();
        idle.forEach(retired::remove);
        idle.forEach(Cluster::close);
    }

    /** Such a unit belongs to no tenant, and acts as Millrace. */
    private static boolean isClusterScoped(Unit unit) {
        return unit.key().namespace().isEmpty();
    }

    private Optional<String> account(Unit unit) {
        return unit.serviceAccount()
                .or(() -> Optional.of(tenancy.defaultServiceAccount()))
                .filter(name -> !name.isEmpty() && !isClusterScoped(unit));
    }

    private Optional<String> user(Unit unit) {
        return account(unit).map(name -> "system:serviceaccount:" + unit.key().namespace() + ":" + name);
    }

    private Cluster remote(SubjectKey unit, Place place) throws ApiException, InterruptedException {
        String name =
                "KubeConfig secret '" + place.namespace() + "/" + place.secret().name() + "'";
        JsonNode data = home.get(ObjectId.of(
                        "v1", "Secret", place.namespace(), place.secret().name()))
                .orElseThrow(() -> new ApiException(404, "unable to read " + name + ": not found"))
                .path("data");
        String key = Optional.ofNullable(place.secret().key())
                .filter(given -> !given.isEmpty())
                .orElse(!data.has("value") && data.has("value.yaml") ? "value.yaml" : "value");
        if (!data.has(key)) {
            throw new ApiException(404, name + " does not contain a '" + key + "' key with a kubeconfig");
        }

        try {
            ObjectNode kubeconfig = TenantKubeconfig.screen(
                    Base64.getDecoder().decode(data.get(key).asString("")), tenancy);
            return lend(unit, place, kubeconfig);
        } catch (IOException e) {
            throw new ApiException(403, name + ": " + Texts.describe(e));
        } catch (RuntimeException e) {
            // The client's own message may quote a credential.
            throw new ApiException(
                    400, name + ": its kubeconfig is not valid (" + e.getClass().getSimpleName() + ")");
        }
    }

    private static boolean isCurrent(Remote remote, ObjectNode kubeconfig) {
        return remote.kubeconfig().equals(kubeconfig)
                && (!kubeconfig.at("/users/0/user").has("exec")
                        || System.nanoTime() - remote.madeAt() < EXEC_LIFETIME.toNanos());
    }

    /** Connecting may run a program, so it holds no lock that other units need. */
    private Cluster lend(SubjectKey unit, Place place, ObjectNode kubeconfig) {
        return lendCurrent(unit, place, kubeconfig)
                .orElseGet(() -> lendNew(
                        unit, place, new Remote(kubeconfig, connect.apply(kubeconfig.toString()), System.nanoTime())));
    }

    private synchronized Optional<Cluster> lendCurrent(SubjectKey unit, Place place, ObjectNode kubeconfig) {
        return Optional.ofNullable(remotes.get(place))
                .filter(remote -> isCurrent(remote, kubeconfig))
                .map(remote -> noteLoan(unit, place, remote));
    }

    private synchronized Cluster lendNew(SubjectKey unit, Place place, Remote made) {
        // Another unit may have connected meanwhile.
        Optional<Cluster> other = lendCurrent(unit, place, made.kubeconfig());
        Optional.ofNullable(other.isPresent() ? made : remotes.put(place, made))
                .ifPresent(spare -> retired.add(spare.cluster()));
        closeRetired();
        return other.orElseGet(() -> noteLoan(unit, place, made));
    }

    private Cluster noteLoan(SubjectKey unit, Place place, Remote remote) {
        users.put(unit, place);
        lent.computeIfAbsent(unit, unused -> new HashSet<>()).add(remote.cluster());
        return remote.cluster();
    }

    @Override
    public void close() {
        forget(unit -> true);
    }
}
