package io.millrace.reconciler.gate;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.render.Declared;
import java.util.List;
import java.util.Optional;

/** What units that cannot run yet will want, as far as their files tell. */
public interface Forecasts {
    /** What a unit will render. {@code editsUnits} says that it will make or change other units or generators, whose objects cannot be told. */
    record Render(List<ObjectId> objects, boolean editsUnits) {}

    /** Empty unless it is a Kustomization that builds. */
    Optional<Render> of(Unit other) throws InterruptedException;

    /** Whether the release's chart gives one of these objects. One that does not render is judged by its text and its values. */
    boolean wants(HelmRelease release, List<ObjectId> objects) throws InterruptedException;

    /** What the text of a source's folder spells out. */
    Declared declaredIn(Source source, String folder) throws InterruptedException;
}
