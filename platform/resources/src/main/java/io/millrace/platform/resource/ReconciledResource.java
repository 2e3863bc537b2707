package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonIgnore;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import org.jspecify.annotations.Nullable;

/**
 * What the CRDs of Flux's reconciled kinds share: a required spec, a status that starts out unobserved, and the last
 * three columns of {@code kubectl get}.
 */
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@AdditionalPrinterColumn(name = "Ready", jsonPath = Conditions.READY_COLUMN)
@AdditionalPrinterColumn(name = "Status", jsonPath = Conditions.STATUS_COLUMN)
public abstract class ReconciledResource<S, T> extends CustomResource<S, T> implements Namespaced {
    private static final long serialVersionUID = 1L;

    @JsonIgnore
    transient volatile UnitDefaults defaults = UnitDefaults.NONE;

    @Override
    @Required
    public S getSpec() {
        return super.getSpec();
    }

    @Override
    @Default(Conditions.UNOBSERVED_STATUS)
    public @Nullable T getStatus() {
        return super.getStatus();
    }
}
