package io.millrace.reconciler.unit;

import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.gate.SelectedGates;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** Adds the wanted version to those that a unit keeps. */
record VersionKeeper(Unit unit, Drafts<?> drafts, Course course, Steering.Parts parts) {
    /** Where the saved render of a version that waits has the change behind it. */
    static final String CHANGE = "change";

    Choice admit(Wanted wanted, SelectedGates selected) throws RunFailure, IOException, InterruptedException {
        Plan plan = wanted.orElseThrow();
        Versions versions = course.versions().being(null);
        Optional<UnitVersion> known = versions.find(wanted.version().id());
        UnitVersion version = known.map(old -> old.givenBy(wanted.version())).orElse(wanted.version());
        boolean same = known.isPresent() && known.equals(versions.admitted());
        boolean renamed = known.isEmpty()
                && parts.digestKey().isEmpty()
                && !wanted.isGated()
                && versions.admitted().isPresent();
        if (version.saved() == null
                && !unit.isMarkedForDeletion()
                && !(drafts.storesItsOwn() && selected.gates().isEmpty())) {
            version = save(version, Optional.empty());
        }
        course.admit(same || renamed ? versions.amending(version) : versions.admitting(version.unproven()));
        course.queueOncePassed(List.of());
        return new Choice.Go(plan);
    }

    UnitVersion save(UnitVersion version, Optional<ChangeLedger> change)
            throws RunFailure, IOException, InterruptedException {
        ObjectNode render = drafts.run().save().orElse(null);
        if (render == null) {
            return version;
        }
        change.ifPresent(ledger -> render.set(CHANGE, Json.tree(ledger)));
        // One that waits may be kept from an earlier time too, and must not take that render's place.
        return version.savedAs(parts.store()
                .save(
                        unit,
                        version.id()
                                + (change.isPresent() ? " " + course.versions().admissions() : ""),
                        render));
    }
}
