package io.millrace.cli.create;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The flags that both kinds of unit have. */
final class UnitOptions {
    @Option(
            names = "--depends-on",
            split = ",",
            paramLabel = "[NAMESPACE/]NAME",
            description = "Units of its kind that must be ready first.")
    private List<String> dependsOn = new ArrayList<>();

    @Option(names = "--target-namespace", paramLabel = "NAMESPACE", description = "The namespace of its objects.")
    String targetNamespace = "";

    @Option(
            names = {"--service-account", "--sa-name"},
            paramLabel = "NAME",
            description = "The service account that it acts as.")
    private String serviceAccount = "";

    @Option(
            names = "--kubeconfig-secret-ref",
            paramLabel = "SECRET",
            description = "The Secret with the kubeconfig of another cluster.")
    private String kubeconfigSecret = "";

    SpecBuilder fields() {
        return new SpecBuilder()
                .set("dependsOn", SpecBuilder.dependencies(dependsOn))
                .set("targetNamespace", targetNamespace)
                .set("serviceAccountName", serviceAccount)
                .set("kubeConfig.secretRef.name", kubeconfigSecret);
    }
}
