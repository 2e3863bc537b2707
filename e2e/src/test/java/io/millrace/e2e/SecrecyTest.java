package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.events.SourceFailed;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Only what is known to be public reaches the log. */
@OnRig
class SecrecyTest {

    private static final List<String> TRANSFORMS = List.of(
            "b64enc",
            "b32enc",
            "urlquery",
            "upper",
            "lower",
            "swapcase",
            "sha1sum",
            "trunc 14",
            "substr 2 99",
            "printf \"%x\"",
            "printf \"db://app:%s@db\"",
            "splitList \"\" | reverse | join \"\"",
            "splitList \"\" | join \"-\"",
            "replace \"a\" \"4\"");
    private static final List<String> FORMS = List.of(
            "${PW}", "${PW^^}", "${PW,,}", "${PW:3}", "${PW:1:12}", "${PW//a/4}", "${PW#??}", "db://app:${PW}@db");

    /** Seeded chains of functions over a value from each way in which a secret can reach a template. */
    @Test
    @Slow
    void noTransformedSecretReachesAnEvent(Team team) throws Exception {
        Random random = new Random(Long.getLong("seed", 14));
        List<String> ways = List.of(
                ".Values.referred",
                ".Values.handed",
                ".Values.mapped",
                "(lookup \"v1\" \"Secret\" .Release.Namespace \"pw\" | dig \"data\" \"PW\" \"\" | b64dec)",
                "(randAlphaNum 24)");
        StringBuilder template = new StringBuilder(
                "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: made}\ndata:\n  plain: '{{ .Values.plain }}-{{ .Release.Name }}'\n  {{ .Values.referred | sha1sum }}: keyed\n");
        for (int i = 0; i < 60; i++) {
            String chain = random.ints(1 + random.nextInt(3), 0, TRANSFORMS.size())
                    .mapToObj(TRANSFORMS::get)
                    .collect(joining(" | "));
            template.append("  k")
                    .append(i)
                    .append(": {{ ")
                    .append(ways.get(i % ways.size()))
                    .append(" | ")
                    .append(chain)
                    .append(" | quote }}\n");
        }
        team.chart("made", template.toString())
                .write(
                        "root/forms.yaml",
                        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: forms}\ndata:\n  values.yaml: 'mapped: ${PW}'\n"
                                + IntStream.range(0, FORMS.size())
                                        .mapToObj(i -> "  k" + i + ": '" + FORMS.get(i) + "'\n")
                                        .collect(joining()));
        Set<String> secrets = new HashSet<>();
        for (String plain : List.of("first", "second", "third")) {
            String password = "Za" + Long.toHexString(random.nextLong()) + "/aQ@x";
            team.apply("{apiVersion: v1, kind: Secret, metadata: {name: pw}, stringData: {PW: '" + password + "'}}");
            team.git.write(
                    "root/release.yaml",
                    team.childRelease(
                            "made",
                            "values: {plain: " + plain
                                    + ", handed: '${PW}'}, valuesFrom: [{kind: ConfigMap, name: forms}, {kind: Secret, name: pw, valuesKey: PW, targetPath: referred}]"));
            team.awaitRelease(
                    "made", team.deploy("path: root, postBuild: {substituteFrom: [{kind: Secret, name: pw}]}"));
            eventually(() ->
                    assertThat(team.text("ConfigMap", "made", "/data/plain")).isEqualTo(plain + "-made"));
            for (String name : List.of("made", "forms")) {
                team.get("ConfigMap", name)
                        .path("data")
                        .propertyStream()
                        .filter(entry -> !entry.getKey().equals("plain"))
                        .forEach(entry -> secrets.add(
                                entry.getKey().length() > 20
                                        ? entry.getKey()
                                        : entry.getValue().asString()));
            }
        }

        eventually(() -> assertThat(fields(team))
                .contains(new FieldChange(
                        "data.plain", "\"second-made\"", "\"third-made\"", false, false, "helm-controller")));
        assertThat(secrets).hasSizeGreaterThan(150);
        assertThat(team.events().toString()).doesNotContain(secrets);
    }

    @Test
    void aTemplatesErrorKeepsTheChartsWordsAndNoValue(Team team) throws Exception {
        team.apply("{apiVersion: v1, kind: Secret, metadata: {name: pw}, stringData: {pw: correct-horse}}");
        new GitChart(team, Map.of("a.yaml", "{{ fail (printf \"too weak: %s\" (.Values.pw | upper)) }}"))
                .release("valuesFrom: [{kind: Secret, name: pw, valuesKey: pw, targetPath: pw}]");

        team.awaitFailure("HelmRelease", "app", "InstallFailed", "templates/a.yaml:1", "too weak: ***-***");
        team.delete("HelmRelease", "app");
    }

    @Test
    void whatIsTypedByHandIsRedactedAndWhatGitPutsBackIsShown(Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "unset"));
        team.deploy("");

        team.edit("ConfigMap", "a", "kubectl-edit", "{data: {key: t0ken-typed}}");

        eventually(() -> assertThat(fields(team))
                .containsExactly(new FieldChange("data.key", null, "\"unset\"", true, false, "kubectl-edit")));
    }

    private static List<FieldChange> fields(Team team) {
        return team.events(ObjectChanged.class).stream()
                .flatMap(change -> change.getFields().stream())
                .toList();
    }

    @Test
    void aTokenThatIsTypedIntoASourcesUrlStaysOutOfItsFailure(Rig rig, Team team) throws Exception {
        team.apply(
                "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: paid}, spec: {interval: 1h, url: '"
                        + rig.gitUrl + "/t0kenInPath/charts'}}");

        eventually(() -> assertThat(team.events(SourceFailed.class)).isNotEmpty());
        assertThat(team.events().toString()).contains("/***").doesNotContain("t0kenInPath");
    }

    @Test
    void aTokenThatAParentPutsIntoASourcesUrlStaysOutOfItsFailure(Rig rig, Team team) throws Exception {
        team.apply("{apiVersion: v1, kind: Secret, metadata: {name: pw}, stringData: {PW: t0kenInPath}}");
        team.git.write(
                "source.yaml",
                "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: paid}, spec: {interval: 1h, url: '"
                        + rig.gitUrl + "/${PW}/charts'}}");
        team.deploy("postBuild: {substituteFrom: [{kind: Secret, name: pw}]}");

        eventually(() -> assertThat(team.events(SourceFailed.class)).isNotEmpty());
        assertThat(team.events().toString()).doesNotContain("t0kenInPath");
        team.delete("Kustomization", "app");
    }
}
