package io.millrace.notifier.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Subject;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.events.UnitWarned;
import io.millrace.notifier.Samples;
import io.millrace.platform.resource.Alert;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoutingTest {
    private static final Instant NOW = Instant.parse("2026-01-06T10:00:00Z");
    private static final Subject UNIT = new Subject(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            "shop",
            "app",
            "u",
            Map.of("team", "a"),
            Map.of("env", "unit", "owner", "unit", "token", "t"),
            false);
    private static final Notice INFO =
            new Notice("info", "Progressing", "Deployment/shop/web configured", Map.of("revision", "A"));
    private static final String ALL = "eventSources: [{kind: Kustomization, name: '*'}]";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        true  | {kind: Kustomization, name: app}
        true  | {kind: Kustomization, name: '*', namespace: shop, matchLabels: {team: a}}
        false | {kind: Kustomization, name: '*', matchLabels: {team: b}}
        false | {kind: Kustomization, name: 'a*'}
        false | {kind: Kustomization, name: app, namespace: other}
        false | {kind: GitRepository, name: app}
        """)
    void sourcesSelectByKindNameNamespaceAndLabels(boolean matches, String source) {
        assertThat(matches(alert("eventSources: [" + source + "]"), INFO, NOW)).isEqualTo(matches);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        true  | inclusionList: [configured]
        false | inclusionList: [^configured]
        false | inclusionList: [configured], exclusionList: [shop/w.b]
        false | eventSeverity: error
        false | suspend: true
        """)
    void filtersApplyToTheMessageAndExclusionWins(boolean matches, String filter) {
        assertThat(matches(alert(ALL + ", " + filter), INFO, NOW)).isEqualTo(matches);
    }

    @Test
    void eitherSeverityHearsOfErrors() {
        Notice error = new Notice("error", "BuildFailed", "no", Map.of());

        assertThat(matches(alert(ALL + ", eventSeverity: info"), error, NOW)).isTrue();
        assertThat(matches(alert(ALL + ", eventSeverity: error"), error, NOW)).isTrue();
    }

    @Test
    void historyFromBeforeTheAlertOrPastTheMaximumAgeIsNotAnnounced() {
        Alert alert = alert(ALL);
        assertThat(matches(alert, INFO, NOW.minus(Duration.ofHours(23)))).isTrue();
        assertThat(matches(alert, INFO, NOW.minus(Duration.ofHours(25)))).isFalse();

        alert.getMetadata().setCreationTimestamp(NOW.toString());
        assertThat(matches(alert, INFO, NOW.minusSeconds(1))).isFalse();
    }

    @Test
    void metadataHasFluxsPrecedence() {
        Alert alert = alert(ALL + ", summary: hello, eventMetadata: {env: alert, summary: alert, revision: alert}");

        assertThat(Routing.addressed(INFO, event(NOW), alert).metadata())
                .isEqualTo(Map.of("owner", "unit", "env", "alert", "summary", "hello", "revision", "A"));
    }

    @Test
    void aBrokenAlertTakesTheEventSoThatItsFaultIsRecorded() {
        Alert alert = alert(ALL + ", inclusionList: ['(']");

        assertThat(matches(alert, INFO, NOW)).isTrue();
        assertThat(Routing.problem(alert).orElseThrow()).contains("inclusion or exclusion list is not valid");
    }

    @ParameterizedTest
    @CsvSource({
        "Bundle, '', shop, false, true",
        "Bundle, '', trust, true, false",
        "HelmRelease, other, shop, true, true",
        "HelmRelease, other, shop, false, false",
        "HelmRelease, shop, shop, false, true"
    })
    void anAlertReachesBeyondItsNamespaceOnlyWhereItMay(
            String kind, String namespace, String trustNamespace, boolean crossNamespace, boolean matches) {
        Alert alert = alert("eventSources: [{kind: %s, name: app, namespace: '%s'}]".formatted(kind, namespace));
        Routing routing = new Routing(Duration.ofHours(1), trustNamespace, crossNamespace);
        Event event =
                Event.of("u.1", NOW, "prod", Samples.subject(kind, namespace, "app"), null, new UnitWarned("R", "m"));
        assertThat(routing.matches(alert, event, INFO, NOW)).isEqualTo(matches);
        assertThat(routing.denial(alert).isEmpty()).isEqualTo(matches);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"((a{1000}){1000}){1000} | true", "(a{2,1000}){11,} | true", "([0-9a-f]{40}:){1,20}.{100} | false"
            })
    void aPatternThatWouldFillTheHeapIsRefused(String pattern, boolean refused) {
        assertThat(Routing.problem(alert(ALL + ", exclusionList: ['" + pattern + "']"))
                        .isPresent())
                .isEqualTo(refused);
    }

    @Test
    void aDeliveryThatAReleaseStoredIsStillRead() {
        String stored = """
                {"position":3,"key":"k","storedEvent":"e","namespace":"shop","alert":"a","alertUid":"u","provider":"p",
                 "notice":{"severity":"info","reason":"Progressing","message":"Deployment/shop/web configured","metadata":{"revision":"A"}}}
                """;

        assertThat(Json.parse(stored, Delivery.class))
                .isEqualTo(new Delivery(3, "k", "e", INFO, "shop", "a", "u", "p", null, null));
    }

    private static boolean matches(Alert alert, Notice notice, Instant time) {
        return new Routing(Duration.ofHours(24), "trust", true).matches(alert, event(time), notice, NOW);
    }

    private static Event event(Instant time) {
        return Event.of("u.1", time, "prod", UNIT, null, new UnitChanged(UnitChange.CREATED, 1L, null, false));
    }

    private static Alert alert(String spec) {
        return Samples.resource(Alert.class, "a", spec);
    }
}
