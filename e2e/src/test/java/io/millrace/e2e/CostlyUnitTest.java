package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** A unit that takes too much memory, or takes the reconciler down, costs only itself. */
@OnRig
@Alone
@EnabledOnOs(OS.LINUX)
class CostlyUnitTest {
    @AfterEach
    void restore(Rig rig) throws Exception {
        rig.restart("reconciler");
    }

    @Test
    void unitsThatNeedTooMuchMemoryFailAndTheOthersGoOn(Rig rig, Team team) throws Exception {
        rig.process("reconciler").terminate();
        rig.startWithJvmOptions("reconciler", "-XX:MaxRAM=640m -Xmx256m");
        team.git.write("one/a.yaml", rows("a", 700_000)).write("good/a.yaml", configMap("a", "1"));
        for (int file = 0; file < 30; file++) {
            team.git.write("many/" + file + ".yaml", rows("m" + file, 20_000));
        }
        String revision = team.git.commit("Dense");
        team.source();
        List<String> dense = List.of("one-1", "one-2", "one-3", "many-1", "many-2", "many-3");
        for (String name : dense) {
            team.unit(name, "path: " + name.replaceFirst("-.*", ""));
        }
        team.unit("good", "path: good");

        for (String name : dense) {
            team.awaitFailure(
                    "Kustomization",
                    name,
                    "BuildFailed",
                    ".yaml: parsing would take more than the limit of",
                    "MiB of memory");
            team.delete("Kustomization", name);
        }
        team.awaitReady("good", revision);
        team.delete("Kustomization", "good");

        team.git.delete("one").delete("many");
        new GitChart(team, Map.of("loop.yaml", "{{ range until 300000000 }}{{ end }}")).release("");
        team.awaitFailure("HelmRelease", "app", "InstallFailed", "helm was ended, because it needs more memory");
        team.delete("HelmRelease", "app");
    }

    @Test
    void aUnitThatRanAtTwoCrashesIsSetAsideUntilItChanges(Rig rig, Team team) throws Exception {
        GitChart chart = new GitChart(
                team,
                Map.of(
                        "a.yaml",
                        configMap("a", "1"),
                        "loop.yaml",
                        "{{ if .Values.loop }}{{ $all := until 100000 }}{{ range $all }}{{ range $all }}{{ end }}{{ end }}{{ end }}"));
        team.apply(
                "{apiVersion: notification.toolkit.fluxcd.io/v1beta3, kind: Alert, metadata: {name: releases}, spec: {providerRef: {name: hook}, eventSources: [{kind: HelmRelease, name: '*'}]}}");
        chart.release("values: {loop: true}");

        for (int crash = 0; crash < 2; crash++) {
            eventually(() -> assertThat(rig.process("reconciler").handle().descendants())
                    .anyMatch(tool -> tool.info().commandLine().orElse("").contains(team.namespace)));
            rig.start("reconciler");
        }

        team.awaitFailure("HelmRelease", "app", "SetAside", "last 2 runs");
        eventually(() -> assertThat(team.alerts("SetAside")).hasSize(1));
        chart.release("values: {loop: false}");
        chart.awaitReady();
        assertThat(team.value("a")).isEqualTo("1");
    }

    private static String rows(String name, int count) {
        return configMap(name, "1") + "rows:\n" + "- {a: 1, b: x}\n".repeat(count);
    }
}
