package io.millrace.platform.resource;

import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One person's consent to one change of one unit. That of a Bundle is in Millrace's own namespace. */
@Group(ChangeGate.GROUP)
@Version(ChangeGate.VERSION)
@AdditionalPrinterColumn(name = "Unit", jsonPath = ".spec.unit.name")
@AdditionalPrinterColumn(name = "Approver", jsonPath = ".spec.approver")
@AdditionalPrinterColumn(name = "Change", jsonPath = ".spec.change")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class Approval extends CustomResource<Approval.Spec, Void> implements Namespaced {
    private static final long serialVersionUID = 1L;

    /**
     * The admission policy binds {@code approver} and {@code groups} to the caller, and keeps all of it from changing.
     *
     * @param change as {@link PendingChange.Proposal} names it
     * @param override whether it passes every gate
     */
    public record Spec(
            @Required UnitRef unit,
            @Required String change,
            @Required String approver,
            List<String> groups,
            @Nullable String reason,
            @Nullable Boolean override) {
        public Spec {
            groups = Specs.orEmpty(groups);
        }
    }

    @Override
    @Required
    public Spec getSpec() {
        return super.getSpec();
    }
}
