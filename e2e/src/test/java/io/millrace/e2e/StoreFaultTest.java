package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.RevisionChanged;
import io.millrace.platform.files.Folders;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.io.InputStream;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;

/** The source-watcher's disk. */
@Tag("faults")
@ExtendWith(Replicas.Shared.class)
class StoreFaultTest {
    @Test
    void aWipedStoreGivesTheSameDigestAsSoonAsTheArtifactIsAskedFor(Replicas replicas) throws Exception {
        Team team = replicas.deployed(Map.of("a.yaml", configMap("a", "1")), "");
        Invariants.await(team);
        JsonNode artifact = team.get("GitRepository", "app").at("/status/artifact");
        Path store = replicas.owner("source-watcher", team.key("GitRepository")).store;

        for (Path entry : Folders.list(store)) {
            Folders.delete(entry);
        }

        eventually(() -> requireServed(team));
        assertThat(team.get("GitRepository", "app").at("/status/artifact")).isEqualTo(artifact);
        team.git.write("a.yaml", configMap("a", "2"));
        team.awaitReady("app", team.push("Next"));
        Invariants.await(team);
        assertThat(team.events(RevisionChanged.class)).hasSize(2);
    }

    @Test
    void aFullDiskKeepsTheLastArtifactAndServesNoPartOfTheNext(Replicas replicas) throws Exception {
        Team team = replicas.deployed(Map.of("a.yaml", configMap("a", "1")), "");
        JsonNode artifact = team.get("GitRepository", "app").at("/status/artifact");
        Replica owner = replicas.owner("source-watcher", team.key("GitRepository"));
        byte[] noise = new byte[150_000];
        new Random(1).nextBytes(noise);
        // Git holds the copies once, so the fetch fits and the archive does not.
        for (int copy = 0; copy < 20; copy++) {
            team.git.write("noise-" + copy + ".txt", Base64.getEncoder().encodeToString(noise));
        }
        team.git.write("a.yaml", configMap("a", "2"));
        String next;
        owner.limitFiles("500000");
        try {
            next = team.push("Grow");
            team.awaitFailure("GitRepository", "app", "ArchiveOperationFailed", "File too large");

            assertThat(team.get("GitRepository", "app").at("/status/artifact")).isEqualTo(artifact);
            requireServed(team);
            assertThat(Rig.fetch(
                            Json.text(artifact, "/url").replaceFirst("[0-9a-f]{40}", next.replaceFirst(".*:", ""))))
                    .startsWith("404");
            assertThat(team.value("a")).isEqualTo("1");
        } finally {
            owner.limitFiles("unlimited");
        }

        team.awaitReady("app", next);
        requireServed(team);
        assertThat(Folders.list(owner.store
                        .resolve("artifacts")
                        .resolve(Json.text(artifact, "/path"))
                        .getParent()))
                .allMatch(file -> file.toString().endsWith(".pieces"));
        Invariants.await(team);
    }

    /** The URL in the source's status gives the digest in its status. */
    static void requireServed(Team team) throws Exception {
        JsonNode artifact = team.get("GitRepository", "app").at("/status/artifact");
        try (InputStream in = URI.create(Json.text(artifact, "/url"))
                .toURL()
                .openConnection(Proxy.NO_PROXY)
                .getInputStream()) {
            MessageDigest digest = Digests.sha256();
            digest.update(in.readAllBytes());
            assertThat(Digests.finish(digest)).isEqualTo(Json.text(artifact, "/digest"));
        }
    }
}
