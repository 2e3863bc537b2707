package io.millrace.platform.resource;

import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import org.jspecify.annotations.Nullable;

/** Takes a unit back to a version that it has run, and keeps it there. No unit renders it, so no parent undoes it. */
@Group(ChangeGate.GROUP)
@Version(ChangeGate.VERSION)
@AdditionalPrinterColumn(name = "Unit", jsonPath = ".spec.unit.name")
@AdditionalPrinterColumn(name = "Author", jsonPath = ".spec.author")
@AdditionalPrinterColumn(name = "Version", jsonPath = ".spec.version")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class Pin extends CustomResource<Pin.Spec, Void> implements Namespaced {
    private static final long serialVersionUID = 1L;

    /**
     * The admission policy binds {@code author} to the caller, and keeps all of it from changing.
     *
     * @param version the id of one of the unit's {@link Versions}
     */
    public record Spec(
            @Required UnitRef unit,
            @Required String version,
            @Required String author,
            @Nullable String reason) {}

    @Override
    @Required
    public Spec getSpec() {
        return super.getSpec();
    }
}
