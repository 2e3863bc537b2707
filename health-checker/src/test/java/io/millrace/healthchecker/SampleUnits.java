package io.millrace.healthchecker;

import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Json;
import io.millrace.schemas.AvroCodec;
import java.time.Instant;
import java.util.List;

/** Units for the health-checker's tests. */
public final class SampleUnits {
    public static final Instant START = Instant.parse("2026-01-06T10:00:00Z");

    static {
        AvroCodec.trustEventClasses();
    }

    private SampleUnits() {}

    /** It has an interval of ten minutes and a timeout of one, and its run began at {@link #START}. */
    public static Unit unit(long run, UnitLedger.Phase phase) {
        return unit(run, phase, "");
    }

    /** {@code spec} holds further JSON members, each with a comma after it. */
    public static Unit unit(long run, UnitLedger.Phase phase, String spec) {
        Kustomization unit = Json.parse("""
                {"metadata": {"namespace": "shop", "name": "app", "uid": "u", "generation": 1},
                 "spec": {%s"sourceRef": {"kind": "GitRepository", "name": "app"}, "interval": "10m", "timeout": "1m"}}
                """.formatted(spec), Kustomization.class);
        UnitLedger ledger = UnitLedger.NONE.having(new UnitLedger.Attempt(
                run, phase, "spec", 1, List.of(), START, START, List.of(), UnitLedger.Rendered.NONE));
        unit.setStatus(Json.parse(
                new StatusEdit(unit, 1, START).ledger(ledger).patch().toString(), Kustomization.Status.class));
        return unit;
    }
}
