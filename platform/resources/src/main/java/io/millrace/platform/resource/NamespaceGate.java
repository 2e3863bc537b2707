package io.millrace.platform.resource;

import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Version;

/** The kind Gate, which holds the changes of units in its own namespace. */
@Group(ChangeGate.GROUP)
@Version(ChangeGate.VERSION)
@Kind("Gate")
@AdditionalPrinterColumn(name = "Author", jsonPath = ".spec.author")
@AdditionalPrinterColumn(name = "Reason", jsonPath = ".spec.reason")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
public final class NamespaceGate extends CustomResource<GateSpec, Void> implements Namespaced, ChangeGate {
    private static final long serialVersionUID = 1L;

    @Override
    @Required
    public GateSpec getSpec() {
        return super.getSpec();
    }
}
