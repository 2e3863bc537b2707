package io.millrace.cli.planning;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.flux.Repository;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** A plan that starts from the wrong place is an error. */
class PlanRootTest {
    private final ObjectNode root = Repository.unit("flux-system", "flux-system", "./clusters/prod");

    @Test
    void aSourceThatNothingNamesIsRefused() {
        List<PlannedUnit> units = List.of(new PlannedUnit("", root, Optional.empty()));
        NamedSources.check(List.of("flux-system", "flux-system/flux-system"), units, false);

        assertThatThrownBy(() -> NamedSources.check(List.of("flet"), units, false))
                .hasMessage("--source flet matches no source; the cluster has flux-system/flux-system");
    }

    @Test
    void aFolderThatHoldsTheRootOfAnotherIsRefused() {
        try (RenderPool pool = new RenderPool()) {
            for (String path : List.of("clusters", "clusters/prod/flux-system")) {
                Roots roots = new Roots(path, List.of("flux-system/flux-system"), pool);
                assertThatThrownBy(() -> roots.refuseOtherFolder(List.of(root)))
                        .hasMessageEndingWith("builds clusters/prod, so plan that folder");
            }
        }
    }

    @Test
    void aRootThatCannotBePlannedIsAnErrorEvenAsInTheBase() {
        PlannedUnit unit = new PlannedUnit("", root, Optional.empty());
        unit.follow(Recipe.failing("", Mentions.ANYTHING, new Recipe.OutOfReach("remote")));
        unit.end(unit.rendered(), Optional.of(new PlannedUnit.Failure("remote", false)));

        assertThat(new Report("0".repeat(40), 1, List.of(), UnitFindings.of(Optional.of(unit), unit, false)).exitCode())
                .isEqualTo(2);
    }
}
