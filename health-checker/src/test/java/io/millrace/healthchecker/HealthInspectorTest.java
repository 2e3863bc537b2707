package io.millrace.healthchecker;

import static io.millrace.healthchecker.SampleUnits.START;
import static io.millrace.healthchecker.SampleUnits.unit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.healthchecker.HealthInspector.ObjectHealth;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** The cluster is a list of objects. */
class HealthInspectorTest implements ObjectReader {
    private static final ObjectId WEB = ObjectId.of("apps/v1", "Deployment", "shop", "web");
    private static final ObjectId JOB = ObjectId.of("batch/v1", "Job", "shop", "once");
    private static final String SELECTOR = "'spec': {'selector': {'matchLabels': {'app': 'web'}}}";

    private final List<JsonNode> objects = new ArrayList<>();
    private Optional<ApiException> refusal = Optional.empty();
    private String spec = "'wait': true,";

    @Test
    void aMissingObjectIsToldFromAMissingKind() throws Exception {
        assertThat(inspect(WEB).health()).isEqualTo(new Health(Health.Status.NOT_FOUND, "Resource not found"));
        assertThat(inspect(ObjectId.of("example.com/v1", "Unserved", "shop", "a"))
                        .health()
                        .message())
                .isEqualTo("The cluster has no such kind in example.com/v1");
    }

    @Test
    void aPodThatCannotStartIsNamed() throws Exception {
        put(WEB, "", SELECTOR);
        String stuck = "'status': {'containerStatuses': [{'state': {'waiting': {'reason': 'ImagePullBackOff'}}}]}";
        String owned =
                ", 'labels': {'pod-template-hash': 'abc'}, 'ownerReferences': [{'kind': 'ReplicaSet', 'name': '%s-abc'}]";
        put(ObjectId.of("v1", "Pod", "shop", "web-0"), owned.formatted("web-canary"), stuck);
        assertThat(inspect(WEB).stuck()).isFalse();

        put(ObjectId.of("v1", "Pod", "shop", "web-1"), owned.formatted("web"), stuck);
        assertThat(inspect(WEB).stuck()).isTrue();
        assertThat(inspect(WEB).health().message()).startsWith("pod web-1 cannot start: ImagePullBackOff (");
    }

    @Test
    void anObjectThatIsLeftAloneCountsOnlyIfACheckNamesIt() throws Exception {
        put(WEB, ", 'annotations': {'kustomize.toolkit.fluxcd.io/reconcile': 'disabled'}", SELECTOR);
        assertThat(inspect(WEB).health()).isEqualTo(Health.current("Skipped"));
        spec = "'healthChecks': [{'kind': 'Deployment', 'name': 'web'}],";
        assertThat(inspect(WEB).health().status()).isEqualTo(Health.Status.IN_PROGRESS);
    }

    @Test
    void aFailedJobThatIsBeingDeletedHasFailed() throws Exception {
        put(
                JOB,
                ", 'deletionTimestamp': '2026-01-06T10:00:00Z'",
                "'status': {'conditions': [{'type': 'Failed', 'status': 'True'}]}");
        assertThat(inspect(JOB).health().status()).isEqualTo(Health.Status.FAILED);
    }

    @ParameterizedTest
    @CsvSource({"1, FAILED", "2, CURRENT", "3, IN_PROGRESS"})
    void theUnitsExpressionsJudgeTheirKind(int value, Health.Status expected) throws Exception {
        spec =
                "'healthCheckExprs': [{'apiVersion': 'apps/v1', 'kind': 'Deployment', 'failed': 'status.n == 1', 'current': 'status.n == 2'}],";
        put(WEB, "", "'status': {'n': " + value + "}");
        assertThat(inspect(WEB).health().status()).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(ints = {403, 500})
    void aRefusalMakesTheObjectUnknown(int status) throws Exception {
        refusal = Optional.of(new ApiException(status, "refused"));
        assertThat(inspect(WEB).health()).isEqualTo(new Health(Health.Status.UNKNOWN, "refused"));
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 429})
    void aClusterThatDoesNotAnswerSaysNothingOfTheObject(int status) {
        refusal = Optional.of(new ApiException(status, "busy"));
        assertThatThrownBy(() -> inspect(WEB)).isInstanceOf(ApiException.class);
    }

    @Override
    public Optional<Boolean> namespaced(ObjectId id) {
        return id.kind().equals("Unserved") ? Optional.empty() : Optional.of(true);
    }

    @Override
    public Optional<JsonNode> get(ObjectId id) throws ApiException {
        if (refusal.isPresent()) {
            throw refusal.get();
        }
        return objects.stream()
                .filter(object -> ObjectId.of(object).equals(id))
                .findFirst()
                .map(JsonNode::deepCopy);
    }

    @Override
    public List<JsonNode> list(ObjectId kind, String labelSelector) {
        return objects.stream()
                .filter(object -> ObjectId.of(object).kind().equals(kind.kind()))
                .toList();
    }

    @Override
    public Optional<String> apiVersionOf(String kind, String group) {
        return objects.stream()
                .map(ObjectId::of)
                .filter(id -> id.kind().equals(kind))
                .map(ObjectId::apiVersion)
                .findFirst();
    }

    @Override
    public Optional<JsonNode> getAtAnyVersion(ObjectId id) throws ApiException {
        return get(id);
    }

    private void put(ObjectId id, String metadata, String rest) {
        objects.add(
                Json.parse("{'apiVersion': '%s', 'kind': '%s', 'metadata': {'namespace': 'shop', 'name': '%s'%s}, %s}"
                        .formatted(id.apiVersion(), id.kind(), id.name(), metadata, rest)
                        .replace('\'', '"')));
    }

    private ObjectHealth inspect(ObjectId id) throws Exception {
        return new HealthInspector(this, unit(1, UnitLedger.Phase.CHECKING, spec.replace('\'', '"')), () -> START)
                .at(id, true);
    }
}
