package io.millrace.sandbox.kube;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PodStatusesTest {
    @ParameterizedTest
    @CsvSource({
        "shop:1.0, Always, Running",
        "shop:1.1-broken, Always, Pending",
        "broken.example:5000/broken, Always, Running",
        "shop:1.0, Never, Succeeded",
        "shop:broken, OnFailure, Failed"
    })
    void onlyATagThatSaysBrokenFails(String image, String restartPolicy, String phase) {
        Pod pod = new PodBuilder()
                .withNewSpec()
                .withRestartPolicy(restartPolicy)
                .addNewContainer()
                .withName("app")
                .withImage(image)
                .endContainer()
                .endSpec()
                .withNewStatus()
                .withPhase("Pending")
                .endStatus()
                .build();

        pod.setStatus(PodStatuses.next(pod, Instant.EPOCH).orElseThrow());

        assertThat(pod.getStatus().getPhase()).isEqualTo(phase);
        assertThat(PodStatuses.next(pod, Instant.EPOCH)).isEmpty();
    }
}
