package io.millrace.platform.resource;

import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;

/** Holds the changes of units in any namespace, and of Bundles. */
@Group(ChangeGate.GROUP)
@Version(ChangeGate.VERSION)
@AdditionalPrinterColumn(name = "Author", jsonPath = ".spec.author")
@AdditionalPrinterColumn(name = "Reason", jsonPath = ".spec.reason")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class ClusterGate extends CustomResource<GateSpec, Void> implements ChangeGate {
    private static final long serialVersionUID = 1L;

    @Override
    @Required
    public GateSpec getSpec() {
        return super.getSpec();
    }
}
