package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.UnitWarned;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A release holds what plain helm would install, and a warning names what it does not. */
@OnRig
@Slow
class HelmAgainstPlainHelmTest {

    /** The data of ConfigMaps, each in a form that some reader or writer of YAML gets wrong. */
    private static final List<String> AWKWARD = List.of(
            "  run: >\n\n    start \\\n      --first\n    done\n",
            "  run: >-\n    one\n\n      two\n    three\n",
            "  keep: |+\n    text\n\n\n  next: x\n",
            "  z: |+\n    last\n\n",
            "  z: |2\n      indented\n    less\n  a: |\n\n    after a blank line\n",
            "  tab: \"\\tfirst\\nsecond \\n\"\n  dashes: |\n    ---\n    # Source: no\n",
            "  <<: {a: merged, b: merged}\n  b: own\n",
            "  a: &shared text\n  b: *shared\n  a: repeated\n",
            "  a: !!str 010\n  b: 'on'\n  c: 2026-01-06\n  d: '1e3'\n  e: '<<'\n  f: \"\\u00e9\\U0001F600\\u2028\"\n  g: '12:30'\n  h: '='\n",
            "  long: " + "word ".repeat(40) + " end\n  bin: !!binary aGk=\n");

    @Test
    void awkwardYamlGivesTheSameObjects(Rig rig, Team team, Team plain) throws Exception {
        Map<String, String> templates =
                new HashMap<>(Map.of("twice.yaml", configMap("twice", "1"), "again.yaml", configMap("twice", "1")));
        for (int i = 0; i < AWKWARD.size(); i++) {
            String map = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  annotations: {%s}\ndata:\n";
            templates.put(i + ".yaml", map.formatted("map-" + i, "") + AWKWARD.get(i));
            templates.put(i + "-hook.yaml", map.formatted("hook-" + i, "helm.sh/hook: pre-install") + AWKWARD.get(i));
        }
        GitChart chart = new GitChart(team, templates);
        try (Charts helm = new Charts(rig, plain)) {
            helm.helm("install", "app", team.git.path().toString());
        }

        chart.release("driftDetection: {mode: enabled}");
        chart.awaitReady();

        assertThat(data(team)).hasSize(2 * AWKWARD.size() + 1).isEqualTo(data(plain));
        team.edit("ConfigMap", "twice", "person", "{data: {key: edited}}");
        eventually(() -> assertThat(team.changes().stream().filter(change -> change.startsWith("DRIFT")))
                .containsExactly("DRIFT_CORRECTED twice"));
    }

    @Test
    void whatIsLeftOutIsNamedAndAReleaseThatWasUninstalledComesBack(Rig rig, Team team) throws Exception {
        String needs =
                "{apiVersion: v2, name: %s, version: 1.0.0, dependencies: [{name: %s, version: 1.0.0, repository: 'file://../%2$s'}]}";
        team.chart("leaf", configMap("leaf", "1"))
                .write("mid/Chart.yaml", needs.formatted("mid", "leaf"))
                .write("web/Chart.yaml", needs.formatted("web", "mid"))
                .write("web/charts/vendored/Chart.yaml", needs.formatted("vendored", "absent"))
                .write("web/crds/other.yaml", configMap("stowaway", "1"))
                .write("root/web.yaml", team.childRelease("web", ""));
        team.deploy("path: root, wait: true");
        assertThat(team.value("leaf")).isEqualTo("1");
        eventually(() -> assertThat(team.events(UnitWarned.class).toString())
                .contains("vendored needs absent", "ConfigMap/stowaway")
                .doesNotContain("mid needs"));

        try (Charts helm = new Charts(rig, team)) {
            helm.helm("uninstall", "web", "--keep-history");
            helm.reconcile("web", "");
            eventually(() -> assertThat(team.value("leaf")).isEqualTo("1"));
        }
    }

    private static Map<String, JsonNode> data(Team team) throws Exception {
        return team.api.list(ObjectId.of("v1", "ConfigMap", team.namespace, ""), "").stream()
                .filter(map -> !Json.text(map, "/metadata/name").startsWith("kube-"))
                .collect(Collectors.toMap(map -> Json.text(map, "/metadata/name"), map -> map.path("data")));
    }
}
