package io.millrace.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;

import io.millrace.platform.resource.ObjectId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Real manifests from github.com/stefanprodan/podinfo, which are not part of this repository. */
@ExtendWith(Rig.Shared.class)
class PodinfoTest {
    private static final Path PODINFO =
            Launched.ROOT.resolve(System.getProperty("podinfo", "../shared/samples/podinfo"));

    @BeforeAll
    static void needsTheSample() {
        if (!Files.isDirectory(PODINFO)) {
            String why = "Skipped: podinfo is not at " + PODINFO + "; name a checkout with -Dpodinfo=DIR";
            // Maven's output would count the skip and not give its reason.
            System.out.println(why);
            abort(why);
        }
    }

    @Test
    void theKustomizationBecomesReady(Team team) throws Exception {
        copy("kustomize", team);

        team.deploy("path: ./kustomize, wait: true");

        assertThat(team.get("Kustomization", "app").at("/status/inventory/entries"))
                .hasSize(3);
        assertThat(team.get("Deployment", "podinfo").at("/status/readyReplicas").asInt())
                .isPositive();
    }

    @Test
    void theTreeOfPlainManifestsIsApplied(Team team) throws Exception {
        copy("deploy/webapp", team);

        team.deploy("path: ./deploy/webapp, targetNamespace: ''");

        for (String name : List.of("frontend", "backend")) {
            assertThat(team.api.get(ObjectId.of("apps/v1", "Deployment", "webapp", name)))
                    .isPresent();
            assertThat(team.api.get(ObjectId.of("autoscaling/v2", "HorizontalPodAutoscaler", "webapp", name)))
                    .isPresent();
        }
        assertThat(team.api.get(ObjectId.of("rbac.authorization.k8s.io/v1", "RoleBinding", "webapp", "reconciler")))
                .isPresent();
    }

    private static void copy(String folder, Team team) throws IOException {
        try (Stream<Path> files = Files.walk(PODINFO.resolve(folder))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                team.git.write(PODINFO.relativize(file).toString(), Files.readString(file));
            }
        }
    }
}
