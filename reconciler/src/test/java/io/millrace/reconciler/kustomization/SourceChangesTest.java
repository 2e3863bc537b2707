package io.millrace.reconciler.kustomization;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.platform.resource.Artifact;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SourceChangesTest {
    private static final SubjectKey SOURCE = new SubjectKey("GitRepository", "shop", "apps");
    private static final List<SubjectKey> UNITS = IntStream.range(0, 2 * SourceChanges.FEW)
            .mapToObj(number -> new SubjectKey("Kustomization", "shop", "app-" + number))
            .toList();
    private static final SubjectKey TOUCHED = UNITS.get(11);

    private final List<SubjectKey> woken = new CopyOnWriteArrayList<>();
    private volatile String revision = "1";

    @AutoClose
    private final SourceChanges arrivals = new SourceChanges(
            new SourceChanges.Units() {
                @Override
                public Optional<Artifact> artifactOf(SubjectKey source) {
                    return Optional.of(new Artifact("", "", revision, revision, "", null, Map.of()));
                }

                @Override
                public List<SubjectKey> on(SubjectKey source) {
                    return UNITS;
                }

                @Override
                public boolean hasKnownFiles(SubjectKey unit) {
                    return true;
                }

                @Override
                public boolean isBehind(SubjectKey unit) {
                    return false;
                }

                @Override
                public List<SubjectKey> touched(SubjectKey source, Artifact artifact, List<SubjectKey> units)
                        throws IOException {
                    if (artifact.revision().equals("lost")) {
                        throw new IOException("no download");
                    }
                    return List.of(TOUCHED);
                }
            },
            woken::add);

    @Test
    void theTouchedUnitGoesFirstAndTheRestFollowEvenIfItNeverEnds() {
        arrivals.changed(SOURCE);

        await().until(() -> woken.containsAll(UNITS));
        assertThat(woken).first().isEqualTo(TOUCHED);
    }

    @Test
    void allAreWokenWhenTheArtifactCannotBeRead() {
        revision = "lost";

        arrivals.changed(SOURCE);

        await().until(() -> woken.equals(UNITS));
    }

    @Test
    void eachNewArtifactWakesAllAgain() {
        for (String next : List.of("1", "2", "1")) {
            woken.clear();
            revision = next;
            arrivals.changed(SOURCE);
            await().until(() -> woken.size() == UNITS.size() + 1);
        }
    }
}
