package io.millrace.reconciler.apply;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.RunFinished;
import io.millrace.platform.cluster.ApiException;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.Request;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a run asks of the API server and of the log. */
class RequestsTest extends EngineTest {

    @Test
    void aNewObjectCostsOneDryRunAndOneWriteAndTheLogHearsInBatches() {
        commit(maps(320));
        unit("app", "", "");
        assertThat(count(Request.Verb.GET, "ConfigMap")).isZero();
        assertThat(count(Request.Verb.DRY_RUN, "ConfigMap")).isEqualTo(320);
        assertThat(count(Request.Verb.APPLY, "ConfigMap")).isEqualTo(320);
        assertThat(count(Request.Verb.PUBLISH, "")).isBetween(10L, 14L);
        assertThat(changes()).hasSize(320);
    }

    @Test
    void anObjectThatIsAlreadyThereIsNotTakenForNew() {
        harness.apply(Harness.configMap("m1", "by hand"));
        commit(maps(3));
        unit("app", "", "");
        assertThat(changes()).containsExactly("CREATED m0", "CONFIGURED m1", "CREATED m2");
    }

    @Test
    void aDeleteDoesNotReadTheUnit() {
        commit(maps(400));
        unit("app", "", "");
        requests.clear();
        commit(maps(1));
        assertThat(harness.configMaps()).hasSize(1);
        assertThat(count(Request.Verb.GET, "ConfigMap")).isEqualTo(399);
        assertThat(count(Request.Verb.GET, "Kustomization")).isLessThan(5);
    }

    @ParameterizedTest
    @CsvSource({"1, 0", "2, 2"})
    void onlyAWriteThatIsAloneHasNoDryRun(String second, long dryRuns) {
        commit("app/a", "app/b");
        unit("app", "", "");
        requests.clear();
        commit("app/a=2", "app/b=" + second);
        assertThat(count(Request.Verb.DRY_RUN, "ConfigMap")).isEqualTo(dryRuns);
        assertThat(field("a", "/data/value")).isEqualTo("2");
    }

    @Test
    void aRefusalOfAWriteThatIsAloneReadsAsItsRetryDoes() {
        commit("app/a", "app/b");
        unit("app", "", "");
        interceptor = request -> {
            if (request.id().equals(mapId("a")) && request.verb() != Request.Verb.GET) {
                throw new ApiException(422, "invalid");
            }
        };
        commit("app/a=2", "app/b");
        String first = ready("app");
        pass(Duration.ofHours(2));
        assertThat(ready("app")).contains("invalid").isEqualTo(first);
    }

    @Test
    void aStatusThatEtcdCouldNotStoreFailsBeforeAnyWrite() {
        commit(IntStream.range(0, 6_000)
                .mapToObj(at -> "app/" + "n".repeat(230) + at)
                .toArray(String[]::new));
        unit("app", "", "");
        assertThat(ready("app")).contains("too large for etcd", "6000 objects", "Split the unit");
        assertThat(count(Request.Verb.APPLY, "ConfigMap")).isZero();
        assertThat(harness.log.payloads(RunFinished.class)).last().asString().contains("too large for etcd");
    }

    @Test
    void anEtcdWithALowerLimitIsNamedToo() {
        commit("app/a");
        unit("app", "", "");
        AtomicBoolean refused = new AtomicBoolean();
        interceptor = request -> {
            if (request.verb() == Request.Verb.STATUS && !refused.getAndSet(true)) {
                throw new ApiException(500, "etcdserver: request is too large");
            }
        };
        commit("app/a", "app/b");
        assertThat(ready("app")).contains("too large for etcd");
        assertThat(harness.configMaps()).containsExactly("a");
    }

    private static String[] maps(int count) {
        return IntStream.range(0, count).mapToObj(at -> "app/m" + at).toArray(String[]::new);
    }

    private long count(Request.Verb verb, String kind) {
        return requests.stream()
                .filter(request -> request.verb() == verb && request.id().kind().equals(kind))
                .count();
    }
}
