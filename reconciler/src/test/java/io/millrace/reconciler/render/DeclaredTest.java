package io.millrace.reconciler.render;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.Programs;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeclaredTest {
    @TempDir
    Path folder;

    @Test
    void anOverlayThatDoesNotBuildStillSpellsOutItsBase() throws Exception {
        Programs.write(folder, "prod/kustomization.yaml", "namespace: live\r\nresources: [../base, tpyo.yaml]\r\n");
        Programs.write(
                folder,
                "base/claim.yaml",
                "\uFEFFkind: PersistentVolumeClaim\r\nmetadata:\r\n  name: 'data'\r\n---\r\n{kind: ConfigMap, metadata: {name: flow}}");
        Programs.write(folder, "other/map.yaml", "kind: ConfigMap\nmetadata:\n  name: elsewhere\n");

        assertThat(Declared.in(folder, "./prod"))
                .isEqualTo(new Declared(Set.of("PersistentVolumeClaim/data", "ConfigMap/flow"), Optional.of("live")));
        assertThat(Declared.in(folder.resolve("base"), "../other")).isEqualTo(Declared.NOTHING);
    }

    @ParameterizedTest
    @CsvSource({
        "web-data, other, true",
        "web-data, web-x-data, false",
        "web-logs, other, false",
        "db-data, other, false",
        "web, web-other, true"
    })
    void aTemplateMayGiveANameThatHoldsTheReleases(String name, String made, boolean may) throws Exception {
        Programs.write(
                folder,
                "templates/map.yaml",
                "kind: ConfigMap\nmetadata:\n  name: {{ include \"web.fullname\" . }}-data\n");
        Programs.write(folder, "templates/own.yaml", "kind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\n");

        assertThat(Declared.in(folder, ".").mayTemplate(map(name), "web", List.of(map(made))))
                .isEqualTo(may);
    }

    private static ObjectId map(String name) {
        return ObjectId.of("v1", "ConfigMap", "shop", name);
    }
}
