package io.millrace.reconciler.gate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.NamespaceGate;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WindowsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            in winter           | {kind: Allow, cron: 0 9 * * 1-4, duration: 8h}   | 2027-03-25T07:59:59Z | 2027-03-25T08:00:00Z
            at its start        | {kind: Allow, cron: 0 9 * * 1-4, duration: 8h}   | 2027-03-25T08:00:00Z | open
            into summer         | {kind: Allow, cron: 0 9 * * 1-4, duration: 8h}   | 2027-03-25T16:00:00Z | 2027-03-29T07:00:00Z
            by day names        | {kind: Allow, cron: 0 9 * * MON-THU, duration: 8h} | 2027-03-26T10:00:00Z | 2027-03-29T07:00:00Z
            a short weekend     | {kind: Deny, cron: 0 0 * * 6, duration: 48h}     | 2027-03-27T12:00:00Z | 2027-03-28T22:00:00Z
            a long weekend      | {kind: Deny, cron: 0 0 * * 6, duration: 48h}     | 2027-10-30T12:00:00Z | 2027-10-31T23:00:00Z
            Sunday as 7         | {kind: Deny, cron: 0 0 * * 7, duration: 24h}     | 2027-10-31T22:30:00Z | 2027-10-31T23:00:00Z
            a skipped start     | {kind: Allow, cron: 30 2 * * *, duration: 1h}    | 2027-03-28T01:10:00Z | 2027-03-28T01:30:00Z
            in a skipped span   | {kind: Allow, cron: 30 2 * * *, duration: 1h}    | 2027-03-28T02:29:00Z | open
            a repeated hour     | {kind: Deny, cron: 30 2 * * *, duration: 1h}     | 2027-10-31T01:15:00Z | 2027-10-31T02:30:00Z
            local times         | {kind: Deny, from: 2027-07-01 00:00, until: 2027-07-02T00:00:00} | 2027-07-01T12:00:00Z | 2027-07-01T22:00:00Z
            an offset           | {kind: Deny, until: "2027-07-02T00:00:00-05:00"} | 2027-07-01T12:00:00Z | 2027-07-02T05:00:00Z
            Deny wins           | {kind: Allow, cron: 0 9 * * *, duration: 8h}, {kind: Deny, until: "2027-01-03T16:00:00Z"} | 2027-01-01T12:00:00Z | 2027-01-04T08:00:00Z
            with no end         | {kind: Deny, from: "2027-01-01T00:00:00Z"}       | 2027-07-01T12:00:00Z | never
            all the time        | {kind: Deny, cron: "* * * * *", duration: 1h}    | 2027-07-01T12:00:00Z | never
            after the only one  | {kind: Allow, until: "2027-01-01T00:00:00Z"}     | 2027-07-01T12:00:00Z | never
            """)
    void aGateInBerlinOpens(String name, String windows, Instant now, String opening) throws Exception {
        GateRules gate = gate("windows: [" + windows.replace("}", ", timeZone: Europe/Berlin}") + "]");
        assertThat(gate.problem()).isEmpty();
        assertThat(gate.windows()
                        .at(now)
                        .map(closed -> closed.opens() ? closed.until().toString() : "never")
                        .orElse("open"))
                .isEqualTo(opening);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            window: []                                                       | there is no field spec.window
            windows: [{kind: Deny, cron: 0 9 * *, duration: 1h}]             | spec.windows[0]: cron '0 9 * *'
            windows: [{kind: Deny, cron: 0 0 30 2 *, duration: 1h}]          | no day fits it
            windows: [{kind: Deny, cron: 0 9 * * *}]                         | either cron and duration
            windows: [{kind: Deny, cron: 0 9 * * *, duration: 2d}]           | duration '2d' is not
            windows: [{kind: Deny, until: "2027-01-01"}]                     | until '2027-01-01' is not a time
            windows: [{kind: Deny, until: "2027-01-01T00:00", timeZone: Berlin}] | timeZone 'Berlin'
            windows: [{kind: Deny, until: "2027-01-01T00:00", timezone: UTC}] | spec.windows[0].timezone
            approval: {count: 0}                                             | less than 1
            after: {units: [staging]}                                        | 'staging' is not Kustomization/namespace/name
            selector: {tier: prod}                                           | spec.selector.tier
            namespaceSelector: {}                                            | only a ClusterGate
            """)
    void aGateThatCannotBeReadSaysWhy(String spec, String problem) throws Exception {
        assertThat(gate(spec).problem().orElseThrow()).contains(problem);
    }

    private static GateRules gate(String spec) throws Exception {
        String yaml = "{apiVersion: millrace.io/v1alpha1, kind: Gate, metadata: {name: g, namespace: apps}, spec: {"
                + spec + "}}";
        return new GateRules(Json.parse(
                YamlReader.read(yaml.getBytes(UTF_8), "").get(0).content().toString(), NamespaceGate.class));
    }
}
