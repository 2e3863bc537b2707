package io.millrace.platform.service;

import io.millrace.platform.cluster.FluxFlag;
import io.millrace.platform.resource.WatchScope;
import java.util.HashMap;
import java.util.Map;
import picocli.CommandLine.Option;

/** The flags with which every service takes the place of a Flux installation. Where Flux has one, the name is Flux's. */
public final class FluxOptions {
    @Option(
            names = "--watch-all-namespaces",
            arity = "0..1",
            fallbackValue = "true",
            description = "With false, work only on the resources in --flux-namespace (default: true).")
    private boolean allNamespaces = true;

    @Option(
            names = "--watch-label-selector",
            paramLabel = "SELECTOR",
            description = "Work only on the sources and units with these labels.")
    private String labelSelector = "";

    @Option(
            names = "--flux-namespace",
            paramLabel = "NAMESPACE",
            description = "The namespace that Flux ran in (default: flux-system).")
    private String namespace = "flux-system";

    @Option(
            names = "--allow-weaker-fences",
            paramLabel = "FLAG,...",
            description =
                    "Work even if Flux's Deployments have these flags and this service does not, such as watch-label-selector.")
    private String waived = "";

    public String namespace() {
        return namespace;
    }

    public WatchScope scope() {
        try {
            return new WatchScope(allNamespaces ? "" : namespace, labelSelector);
        } catch (IllegalArgumentException e) {
            throw new Refusal("--watch-label-selector: " + e.getMessage());
        }
    }

    /** A service's own fences and the scope, less those that may be weaker than Flux's. */
    Map<String, String> fences(Map<String, String> own) {
        Map<String, String> all = new HashMap<>(own);
        all.put(FluxFlag.ALL_NAMESPACES, allNamespaces ? "" : namespace);
        all.put(FluxFlag.LABEL_SELECTOR, labelSelector.strip());
        for (String entry : waived.split(",", -1)) {
            String name = entry.strip().replaceFirst("^--", "");
            if (!name.isEmpty() && !FluxFlag.FENCES.contains(name)) {
                throw new Refusal("--allow-weaker-fences: '" + name + "' is not one of " + FluxFlag.FENCES);
            }
            all.remove(name);
        }
        return all;
    }
}
