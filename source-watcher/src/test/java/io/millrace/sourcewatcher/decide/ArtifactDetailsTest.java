package io.millrace.sourcewatcher.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ArtifactDetailsTest {
    private final ArtifactDetails details = ArtifactDetails.saying("stored");

    @Test
    void aRegistryCanNeitherBloatStatusNorSetTheEventId() {
        assertThat(details.annotated(Map.of(
                                "a",
                                "x".repeat(40_000),
                                "b",
                                "x".repeat(40_000),
                                "c",
                                "small",
                                Artifact.EVENT_ID,
                                "forged"))
                        .metadata())
                .containsOnlyKeys("a", "c");
    }

    @Test
    void anEmptyValueRemovesItsField() {
        assertThat(details.field("a", null)
                        .field("b", false)
                        .field("c", List.of())
                        .fields()
                        .values())
                .hasSize(3)
                .allMatch(JsonNode::isNull);
        assertThat(details.field("a", true).fields()).containsEntry("a", Json.tree(true));
    }
}
