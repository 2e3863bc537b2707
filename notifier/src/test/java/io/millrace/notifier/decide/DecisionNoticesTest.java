package io.millrace.notifier.decide;

import static io.millrace.notifier.Samples.NOW;
import static io.millrace.notifier.Samples.alert;
import static io.millrace.notifier.Samples.event;
import static io.millrace.notifier.Samples.failed;
import static io.millrace.notifier.Samples.ready;
import static io.millrace.notifier.Samples.revision;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.ChangeDecided;
import io.millrace.events.Decision;
import io.millrace.schemas.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class DecisionNoticesTest {
    private final List<Subscription> subscriptions = new ArrayList<>();
    private final List<Delivery> sent = new ArrayList<>();
    private NotificationPolicy.SubjectState state = new NotificationPolicy.SubjectState(LastNotified.NOTHING, Map.of());

    @ParameterizedTest
    @CsvSource({
        "HELD, WindowClosed, info WindowClosed",
        "HELD, InvalidGate, error InvalidGate",
        "APPROVED, Any, info ChangeApproved",
        "OVERRIDDEN, Any, error GateOverridden",
        "RELEASED, Any, info ChangeReleased",
        "ROLLED_BACK, Pinned, info Pinned",
        "ROLLED_BACK, RolledBack, error RolledBack",
        "UNPINNED, Any, info Unpinned"
    })
    void eachDecisionIsSentWithItsPersonAndItsReason(Decision decision, String reason, String expected) {
        listen(ProviderType.SLACK);
        happen(decided(1, decision, reason, true));
        Notice notice = sent.get(0).notice();
        assertThat(notice.severity() + " " + notice.reason()).isEqualTo(expected);
        assertThat(notice.message()).isEqualTo("It was decided\nBy: ada\nReason: Incident 42");
        assertThat(notice.metadata())
                .isEqualTo(Map.of(
                        "person",
                        "ada",
                        "comment",
                        "Incident 42",
                        "change",
                        "c1",
                        "gates",
                        "Gate/shop/prod",
                        "revision",
                        revision(2)));
    }

    @Test
    void aNameThatNothingVouchesForIsMarked() {
        listen(ProviderType.GENERIC);
        happen(decided(1, Decision.ROLLED_BACK, "Pinned", false));
        assertThat(sent.get(0).notice().metadata()).containsEntry("person", "ada (unverified)");
    }

    @ParameterizedTest
    @EnumSource(names = {"PAGERDUTY", "ALERTMANAGER"})
    void aDecisionNeitherOpensNorEndsAnIncident(ProviderType pager) {
        listen(pager);
        happen(everyDecision());
        assertThat(state.open()).isEmpty();
        happen(failed(1, 1, "broken"));
        Map<String, Delivery> open = state.open();
        sent.clear();
        happen(everyDecision());
        happen(failed(3, 1, "still broken"));
        assertThat(state.open()).hasSize(1).isEqualTo(open);
        assertThat(sent).hasSize(Decision.values().length - 1).allMatch(delivery -> delivery.incident() == null);
    }

    @ParameterizedTest
    @EnumSource(names = {"GITHUB", "GITLAB"})
    void aDecisionSetsNoCommitStatus(ProviderType forge) {
        listen(forge);
        happen(everyDecision());
        happen(ready(3, 1));
        assertThat(sent)
                .map(delivery -> delivery.notice().metadata().get("revision"))
                .containsExactly(revision(1));
    }

    private static Event[] everyDecision() {
        return Stream.of(Decision.values())
                .map(decision -> decided(2, decision, "RolledBack", true))
                .toArray(Event[]::new);
    }

    private static Event decided(int run, Decision decision, String reason, boolean verified) {
        return event(
                run,
                decision.name(),
                new ChangeDecided(
                        decision,
                        "c1",
                        revision(2),
                        List.of("Gate/shop/prod"),
                        "ada",
                        verified,
                        "Incident 42",
                        reason,
                        "It was decided",
                        null));
    }

    private void listen(ProviderType type) {
        subscriptions.add(new Subscription(alert(type.toString(), ""), Optional.of(type)));
    }

    private void happen(Event... events) {
        for (Event event : events) {
            NotificationPolicy.Effects effects = new NotificationPolicy(
                            new Routing(Duration.ofHours(24), "cert-manager", true))
                    .decide(event, state, subscriptions, NOW);
            sent.addAll(effects.deliveries());
            state = effects.state();
        }
    }
}
