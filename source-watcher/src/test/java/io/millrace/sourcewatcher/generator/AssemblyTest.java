package io.millrace.sourcewatcher.generator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AssemblyTest {
    private static final Map<String, String> FILES = Map.of(
            "apps/Shop/a.yaml",
            "a: {x: 1, list: [1, 2]}",
            "apps/Shop/README.md",
            "",
            "apps/Shop/tests/t.yaml",
            "",
            "apps/mail/a.yaml",
            "a: {z: 2, list: [3]}",
            "apps/logo.png",
            "",
            "chart.tgz",
            "");

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "from: '@r/apps/mail/**', to: '@artifact/' | a.yaml",
                "from: '@r/apps/mail/', to: '@artifact/x/' | x/mail/a.yaml",
                "from: '@r/apps/mail/a.yaml', to: '@artifact/x/' | x/a.yaml",
                "from: '@r/apps/mail/a.yaml', to: '@artifact/b.yaml' | b.yaml",
                "from: '@r/apps/*/a.yam?', to: '@artifact/' | apps/Shop/a.yaml apps/mail/a.yaml",
                "from: '@r/apps/[a-z]*/*', to: '@artifact/' | apps/mail/a.yaml",
                "from: '@r/apps/**', to: '@artifact/', exclude: ['*.{md,txt}', '**/tests/**'] | Shop/a.yaml mail/a.yaml",
                "from: '@r/**', to: '@artifact/', exclude: [apps/Shop, '*.tgz'] | apps/mail/a.yaml",
                "from: '@r/apps/**', to: '@artifact/', exclude: ['Shop/*'] | mail/a.yaml",
                "from: '@r/**/*.tgz', to: '@artifact/x/', strategy: Extract | x/unpacked"
            })
    void aCopyPutsFilesWhereFluxDoes(String copy, String expected) throws Exception {
        assertThat(assemble("{" + copy + "}").files().paths())
                .filteredOn(path -> !path.endsWith("/"))
                .containsExactly(expected.split(" "));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "from: '@r/none/**', to: '@artifact/' | no files match",
                "from: '@r/none', to: '@artifact/' | does not exist",
                "from: '@r/apps/mail/*', to: '@artifact/', exclude: ['*'] | were excluded",
                "from: '@r/apps/[a', to: '@artifact/' | not a valid pattern",
                "from: '@r/../x', to: '@artifact/' | points outside",
                "from: '@r/apps', to: '@artifact/../x' | points outside",
                "from: '@r/apps', to: '@artifact/', strategy: Extract | not supported for directories"
            })
    void aCopyThatFindsNothingOrLeavesTheTreeFails(String copy, String cause) {
        assertThatThrownBy(() -> assemble("{" + copy + "}")).rootCause().hasMessageContaining(cause);
    }

    @Test
    void aMergeJoinsMappingsAndReplacesLists() throws Exception {
        Assembly merged = assemble(
                "{from: '@r/apps/Shop/a.yaml', to: '@artifact/'}, {from: '@r/apps/mail/a.yaml', to: '@artifact/a.yaml', strategy: Merge}");
        assertThat(merged.files().file("a.yaml").orElseThrow().open())
                .hasContent("a:\n  list:\n  - 3\n  x: 1\n  z: 2\n");
    }

    @Test
    void eachFolderOfAPatternGetsItsArtifactsWithItsCapturesAsLabels() throws Exception {
        assertThat(
                        outputs(
                                "pathPattern: '@r/apps/{app}', artifacts: [{name: 'app-{app}', copy: [{from: '@r/apps/{app}/**', to: '@artifact/'}]}]"))
                .map(wanted -> wanted.output().name() + " " + wanted.labels() + " "
                        + wanted.output().copy().get(0).from())
                .containsExactly("app-shop {app=shop} @r/apps/Shop/**", "app-mail {app=mail} @r/apps/mail/**");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "pathPattern: '@r/apps/{app}', artifacts: [{name: same}] | both give",
                "pathPattern: '@r/apps/{app}', artifacts: [{name: '{other}'}] | does not define",
                "pathPattern: '@r/apps/{app', artifacts: [] | a name in braces",
                "artifacts: [{name: a}, {name: a}] | duplicate artifact name",
                "artifacts: [{name: A_}] | not a valid Kubernetes object name",
                "artifacts: [{name: a, revision: '@x'}] | alias 'x' not found"
            })
    void aSpecThatCannotWorkIsRefused(String spec, String cause) {
        assertThatThrownBy(() -> outputs(spec)).hasMessageContaining(cause);
    }

    private static Assembly assemble(String copies) throws Exception {
        return new Assembly(
                outputs("artifacts: [{name: app, copy: [" + copies + "]}]")
                        .get(0)
                        .output(),
                Map.of("r", tree(FILES)),
                archive -> tree(Map.of("unpacked", "")));
    }

    private static List<Outputs.Wanted> outputs(String fields) throws Exception {
        ArtifactGenerator.Spec spec = Json.parse(
                YamlReader.read(("{sources: [{alias: r}], " + fields + "}").getBytes(UTF_8), "")
                        .get(0)
                        .content()
                        .toString(),
                ArtifactGenerator.Spec.class);
        Outputs.validate(spec);
        return Outputs.of(spec, Map.of("r", tree(FILES)));
    }

    private static FileTree tree(Map<String, String> files) throws IOException {
        FileTree tree = new FileTree();
        for (Map.Entry<String, String> file : files.entrySet()) {
            tree.put(file.getKey(), Blob.of(file.getValue()));
        }
        return tree;
    }
}
