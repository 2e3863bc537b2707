package io.millrace.cli.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.resource.Inputs;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.resource.Versions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RollbackTargetsTest {
    private static final ObjectId UNIT = Kind.KUSTOMIZATION.id("shop", "app");
    private static final Versions VERSIONS = new Versions(
            5,
            List.of(
                    version("now", "2.0.0"),
                    version("values", "2.0.0"),
                    version("chart", "1.0.0+0123456789ab"),
                    version("git", "main@sha1:aaaa1" + "0".repeat(35), "main@sha1:bbbb" + "0".repeat(36)),
                    version("tag", "v1.2@sha1:aaaa2" + "0".repeat(35))),
            null,
            null);

    @ParameterizedTest
    @CsvSource({
        ", values",
        "2.0.0, values",
        "1.0.0, chart",
        "0123456, chart",
        "0123456789abcdef, chart",
        "aaaa1, git",
        "bbbb, git",
        "main@sha1:bbbb0000, git",
        "sha1:bbbb, git",
        "v1.2, tag",
        "now, now"
    })
    void aRevisionIsNamedAsPeopleSeeIt(String wanted, String id) {
        assertThat(RollbackTargets.choose(UNIT, VERSIONS, UnitLedger.NONE.run(), wanted)
                        .id())
                .isEqualTo(id);
    }

    @ParameterizedTest
    @CsvSource({"aaaa, several versions", "bbb, no healthy version", "1.0, no healthy version", "'', no healthy version"
    })
    void aRefusalListsWhatCanBeReturnedTo(String wanted, String why) {
        assertThatThrownBy(() -> RollbackTargets.choose(UNIT, VERSIONS, UnitLedger.NONE.run(), wanted))
                .hasMessageContainingAll(why, "Kustomization/shop/app", "1.0.0+0123456789ab (version chart)");
    }

    @Test
    void afterACommitThatDoesNotBuildTheLiveVersionIsTheLastHealthyOne() {
        UnitLedger.Attempt failed = UnitLedger.NONE
                .run()
                .in(UnitLedger.Phase.FAILED)
                .from("revision", List.of(new UnitLedger.Revision("git", "broken", "")));
        assertThat(RollbackTargets.choose(UNIT, VERSIONS, failed, null).id()).isEqualTo("now");
    }

    @Test
    void aFirstVersionHasNothingBeforeIt() {
        assertThatThrownBy(() -> RollbackTargets.choose(
                        UNIT, Versions.NONE.admitting(version("first", "1")), UnitLedger.NONE.run(), null))
                .hasMessageContaining("no earlier healthy version");
    }

    private static UnitVersion version(String id, String... revisions) {
        return new UnitVersion(id, new Inputs(1, List.of(), id), List.of(revisions), "", null, 0, true);
    }
}
