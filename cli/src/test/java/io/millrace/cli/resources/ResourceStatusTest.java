package io.millrace.cli.resources;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResourceStatusTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "DependencyNotReady | dependency 'a/b' is not ready | false",
                "ArtifactFailed | Source artifact not found, waiting for GitRepository/a/b | false",
                "SourceNotReady | HelmChart 'a/b' is not ready: latest generation of object has not been reconciled | false",
                "ArtifactFailed | Source artifact not found, waiting for GitRepository/a/b: no route | true",
                "SourceNotReady | HelmChart 'a/b' is not ready: no chart version found | true"
            })
    void aWaitIsNoFailure(String reason, String message, boolean failed) {
        Map<String, String> ready = Map.of("type", "Ready", "status", "False", "reason", reason, "message", message);

        assertThat(ResourceStatus.of(Json.tree(Map.of("status", Map.of("conditions", List.of(ready)))))
                        .hasFailed())
                .isEqualTo(failed);
    }
}
