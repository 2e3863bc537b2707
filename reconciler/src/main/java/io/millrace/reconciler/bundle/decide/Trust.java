package io.millrace.reconciler.bundle.decide;

import io.millrace.events.Action;
import io.millrace.events.UnitWarned;
import io.millrace.reconciler.plan.RunFailure;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a Bundle trusts at one time, and what is new in that.
 *
 * @param certificates in trust-manager's order
 * @param warnings by a name that is the same for a repeat
 * @param until when time alone changes any of this
 */
public record Trust(
        List<Ca> certificates,
        TrustLedger ledger,
        List<Move> moves,
        Map<String, UnitWarned> warnings,
        Optional<Instant> until) {
    /** That of a Bundle whose deletion is held. It has no news, so its ledger is never written. */
    public static final Trust UNCHANGED = new Trust(List.of(), TrustLedger.NONE, List.of(), Map.of(), Optional.empty());

    /** What happens to one certificate, with the words that say so. */
    public record Move(Action action, String id, String message) {}

    /**
     * What the sources hold.
     *
     * @param own those that are not only among the default CAs
     * @param origins the sources, in words
     */
    public record Offer(List<Ca> own, Optional<DefaultCas> defaults, List<String> origins) {
        public Stream<Ca> all() {
            return Stream.concat(own.stream(), defaults.stream().flatMap(given -> given.certificates().stream()));
        }
    }

    /**
     * Adds to the sources' certificates those whose grace has not run out.
     *
     * @param former by id, the ledger's certificates that could be found
     */
    public static Trust of(
            Offer offer, TrustLedger before, Map<String, Ca> former, Duration grace, TrustPolicy policy, Instant now)
            throws RunFailure {
        Map<String, Ca> trusted = new TreeMap<>();
        offer.all().filter(ca -> policy.admits(ca, now)).forEach(ca -> trusted.put(ca.id(), ca));
        if (trusted.isEmpty()) {
            throw Reasons.notFound("couldn't find any valid certificates in bundle, which is made of "
                    + String.join(", ", offer.origins()));
        }
        Map<String, Long> left = new TreeMap<>();
        List<Move> moves = new ArrayList<>();
        List<Instant> times = new ArrayList<>();
        trusted.forEach((id, ca) -> {
            left.put(id, 0L);
            if (!before.certificates().containsKey(id)) {
                moves.add(new Move(Action.CREATED, id, "Added " + ca));
            } else if (before.certificates().get(id) != 0) {
                moves.add(new Move(Action.CONFIGURED, id, "Keeping " + ca + ", which is in the sources again"));
            }
        });
        before.certificates().forEach((id, since) -> {
            Ca ca = former.get(id);
            long leftAt = since == 0 ? now.getEpochSecond() + 1 : since;
            Instant end = Instant.ofEpochSecond(leftAt).plus(grace);
            if (trusted.containsKey(id)) {
                return;
            }
            if (ca == null || grace.isZero() || !now.isBefore(end) || !policy.admits(ca, now)) {
                moves.add(removal(id, former));
                return;
            }
            trusted.put(id, ca);
            left.put(id, leftAt);
            times.add(end);
            if (since == 0) {
                moves.add(new Move(
                        Action.CONFIGURED, id, "Keeping " + ca + " until " + end + ", though it has left the sources"));
            }
        });
        if (trusted.size() > TrustLedger.MAX_CERTIFICATES) {
            throw Reasons.broken(String.join(", ", offer.origins()) + " make " + trusted.size()
                    + " certificates, and the limit is " + TrustLedger.MAX_CERTIFICATES);
        }
        trusted.values()
                .forEach(ca -> times.addAll(
                        List.of(ca.expiry().minus(policy.warning()), ca.expiry().plusSeconds(1))));
        TrustLedger ledger = new TrustLedger(left, now.plus(policy.warning()).getEpochSecond(), now.getEpochSecond());
        return new Trust(
                List.copyOf(trusted.values()),
                ledger,
                moves,
                policy.warning().isZero() ? Map.of() : warnings(offer, before, ledger),
                times.stream().filter(now::isBefore).min(Comparator.naturalOrder()));
    }

    /** That of a Bundle which is being deleted. */
    public static Trust none(TrustLedger before, Map<String, Ca> former) {
        return new Trust(
                List.of(),
                TrustLedger.NONE,
                before.certificates().keySet().stream()
                        .map(id -> removal(id, former))
                        .toList(),
                Map.of(),
                Optional.empty());
    }

    /** The same, for a log that may not have heard of the certificates that stay. */
    public Trust withBaseline() {
        Set<String> moved = moves.stream().map(Move::id).collect(Collectors.toSet());
        Stream<Move> adopted = certificates.stream()
                .filter(ca -> !moved.contains(ca.id()))
                .map(ca -> new Move(Action.ADOPTED, ca.id(), "Trusting " + ca));
        return new Trust(
                certificates, ledger, Stream.concat(adopted, moves.stream()).toList(), warnings, until);
    }

    public boolean hasNews() {
        return !moves.isEmpty() || !warnings.isEmpty();
    }

    private static Move removal(String id, Map<String, Ca> former) {
        return new Move(
                Action.DELETED,
                id,
                "Removed "
                        + (former.containsKey(id)
                                ? former.get(id)
                                : "the certificate whose SHA-256 starts with " + id
                                        + ", of which no target holds a copy"));
    }

    /** Public CAs come and go, and one in its grace has been replaced, so neither gets a warning. */
    private static Map<String, UnitWarned> warnings(Offer offer, TrustLedger before, TrustLedger now) {
        Map<String, UnitWarned> warnings = new TreeMap<>();
        for (Ca ca : offer.own()) {
            long expiry = ca.expiry().getEpochSecond();
            boolean fresh = before.certificates().getOrDefault(ca.id(), -1L) != 0;
            if (expiry < now.checkedAt()) {
                // One that the filter has just dropped is told of too.
                if (fresh ? now.certificates().containsKey(ca.id()) : expiry >= before.checkedAt()) {
                    warnings.put(
                            ca.id() + ".expired",
                            new UnitWarned("CertificateExpired", "The certificate " + ca + " has expired"));
                }
            } else if (now.certificates().containsKey(ca.id())
                    && expiry <= now.warnedUpTo()
                    && (fresh || expiry > before.warnedUpTo())) {
                warnings.put(
                        ca.id() + ".expiring",
                        new UnitWarned("CertificateExpiring", "The certificate " + ca + " is near its expiry"));
            }
        }
        return warnings;
    }
}
