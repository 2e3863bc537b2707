package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.fields.PrivateFields;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Knows which fields of a release's revisions are private, tells the mask, and keeps that in status. */
final class PrivateValues {
    /** The revision that a run is about to make. */
    private static final String NEXT = "next";

    private final HelmRelease unit;
    private final Mask mask;
    private PrivateFields fields;
    private @Nullable Chart chart;
    private @Nullable Values values;
    private @Nullable PublicChart shown;

    PrivateValues(HelmRelease unit, Mask mask) {
        this.unit = unit;
        this.mask = mask;
        this.fields = PrivateFields.of(unit);
    }

    void goBy(Chart wanted, Values given) {
        chart = wanted;
        values = given;
    }

    PublicChart publicChart() throws RunFailure, IOException {
        if (shown == null) {
            shown = new PublicChart(unit, requireNonNull(chart), requireNonNull(values));
        }
        return shown;
    }

    /** Takes note of a stored revision, and returns its marks. {@code met} says that it is what the spec asks for. */
    Set<String> learn(Release release, List<ObjectNode> objects, boolean met) throws RunFailure, IOException {
        Optional<Set<String>> known = fields.form(nameOf(release));
        Set<String> marks = known.isPresent()
                ? known.get()
                : chart == null ? Set.of(PrivateFields.ALL) : publicChart().judge(objects, met, mask);
        if (known.isEmpty() && met) {
            fields = fields.with(nameOf(release), marks);
        }
        mask.disclosure().learn(objects, marks);
        return marks;
    }

    /** Status must have these before the first write, since a unit among the objects goes by them. */
    void releasing(Set<String> marks) {
        fields = fields.without(NEXT).with(NEXT, marks);
    }

    void made(Release release, Set<String> marks) {
        fields = fields.without(NEXT).with(nameOf(release), marks);
    }

    StatusEdit writeTo(StatusEdit edit) {
        return fields.writeTo(edit);
    }

    private static String nameOf(Release release) {
        return Digests.brief(Json.text(release.secret(), "/metadata/uid"));
    }
}
