package io.millrace.reconciler.apply;

import io.millrace.platform.fields.Unproven;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** Keeps a unit's {@link Unproven} forms up to date through one run. */
public final class UnprovenForms {
    private final Unit unit;
    private final Map<String, String> forms;

    public UnprovenForms(Unit unit) {
        this.unit = unit;
        this.forms = new TreeMap<>(Unproven.of(unit).forms());
    }

    /** The run has applied an object, in a form that is {@code fresh} or as it was before. */
    public void written(JsonNode live, boolean fresh) {
        String name = Unproven.nameOf(ObjectId.of(live));
        if (forms.containsKey(name)
                || (fresh
                        && forms.size() < Unproven.MAX_FORMS
                        && !unit.healthTargets(List.of(ObjectId.of(live))).isEmpty())) {
            forms.put(
                    name,
                    fresh ? Unproven.formOf(live, unit) : Unproven.formOf(live, unit, forms.getOrDefault(name, "")));
        }
    }

    /** An object is as the unit renders it. A run that was cut short may have written it, and noted nothing. */
    public void found(JsonNode live) {
        if (live.has("kind")) {
            written(live, UnitLedger.of(unit).run().phase() == UnitLedger.Phase.INTERRUPTED);
        }
    }

    /** The source no longer asks for these to be healthy. */
    public void drop(List<ObjectId> objects) {
        objects.stream().map(Unproven::nameOf).forEach(forms::remove);
    }

    public StatusEdit note(StatusEdit edit) {
        return forms.isEmpty()
                ? edit.remove(Unproven.CONDITION)
                : edit.put(Unproven.CONDITION, "True", "Recorded", Json.write(Map.of("forms", forms)));
    }
}
