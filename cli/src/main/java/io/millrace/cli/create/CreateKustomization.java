package io.millrace.cli.create;

import io.millrace.cli.resources.Kind;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace create kustomization}. */
@Command(
        name = "kustomization",
        aliases = "ks",
        description = "Create or update a Kustomization.",
        sortOptions = false,
        footer =
                "%nExample: millrace create kustomization app --source GitRepository/app --path ./deploy --prune --health-check Deployment/web.shop")
final class CreateKustomization implements Callable<Integer> {
    @Option(
            names = "--source",
            required = true,
            paramLabel = "[KIND/]NAME[.NAMESPACE]",
            description = "Its source (default kind: GitRepository).")
    private String source = "";

    @Option(names = "--path", paramLabel = "DIR", description = "The folder to build (default: ./).")
    private String path = "";

    @Option(names = "--prune", description = "Delete what leaves the source.")
    private boolean prune;

    @Option(names = "--retry-interval", paramLabel = "DURATION", description = "How soon a failure is tried again.")
    private @Nullable Duration retryInterval;

    @Option(names = "--wait", description = "Check the health of every object.")
    private boolean waitForAll;

    @Option(
            names = "--health-check",
            split = ",",
            paramLabel = "KIND/NAME.NAMESPACE",
            description = "Check a Deployment, DaemonSet, StatefulSet, Job or HelmRelease.")
    private List<String> healthChecks = new ArrayList<>();

    @Option(
            names = "--health-check-timeout",
            paramLabel = "DURATION",
            description = "How long health may take (default: 2m).")
    private Duration healthTimeout = Duration.ofMinutes(2);

    @Option(names = "--decryption-provider", paramLabel = "sops", description = "Decrypt with SOPS.")
    private String decryptionProvider = "";

    @Option(names = "--decryption-secret", paramLabel = "SECRET", description = "The Secret with the keys.")
    private String decryptionSecret = "";

    @Option(
            names = "--validation",
            paramLabel = "none|client|server",
            description = "With none, a stage is written with no dry run.")
    private String validation = "";

    @Option(
            names = "--sa-namespace",
            paramLabel = "NAMESPACE",
            description = "The service account's namespace, which must be the Kustomization's.")
    private String accountNamespace = "";

    @Mixin
    private UnitOptions unit = new UnitOptions();

    @Mixin
    private CreateOptions options = new CreateOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (!List.of("", options.namespace()).contains(accountNamespace)) {
            throw new Refusal("--sa-namespace must be the Kustomization's own namespace, " + options.namespace());
        }
        if (decryptionProvider.isEmpty() && !decryptionSecret.isEmpty()) {
            throw new Refusal("--decryption-secret needs --decryption-provider=sops");
        }
        Path folder = Path.of(path.replaceFirst("^/+", "")).normalize();
        if (folder.startsWith("..")) {
            throw new Refusal("--path '" + path + "' must be a folder inside the source, such as ./deploy");
        }
        List<ObjectNode> checks =
                healthChecks.stream().map(CreateKustomization::healthCheck).toList();
        return options.create(
                Kind.KUSTOMIZATION,
                unit.fields()
                        .set(
                                "sourceRef",
                                SpecBuilder.reference(
                                        "--source",
                                        source,
                                        true,
                                        "GitRepository",
                                        "OCIRepository",
                                        "Bucket",
                                        "ExternalArtifact"))
                        .set("path", "./" + folder)
                        .always("prune", prune)
                        .set("retryInterval", retryInterval)
                        .set("wait", waitForAll)
                        .set("healthChecks", waitForAll ? List.of() : checks)
                        .set("timeout", waitForAll || !checks.isEmpty() ? healthTimeout : null)
                        .set(
                                "decryption.provider",
                                SpecBuilder.matching("--decryption-provider", decryptionProvider, "sops", "sops"))
                        .set("decryption.secretRef.name", decryptionSecret)
                        .set(
                                "validation",
                                SpecBuilder.matching(
                                        "--validation", validation, "none|client|server", "none, client or server")));
    }

    private static ObjectNode healthCheck(String text) {
        ObjectNode check = SpecBuilder.reference(
                "--health-check",
                SpecBuilder.matching("--health-check", text, "\\w+/.+\\..+", "Kind/name.namespace"),
                false,
                "Deployment",
                "DaemonSet",
                "StatefulSet",
                "Job",
                "HelmRelease");
        return switch (Json.text(check, "/kind")) {
            case "Job" -> check.put("apiVersion", "batch/v1");
            case "HelmRelease" ->
                check.put("apiVersion", Kind.HELM_RELEASE.id("", "").apiVersion());
            default -> check;
        };
    }
}
