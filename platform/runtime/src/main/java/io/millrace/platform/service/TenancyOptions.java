package io.millrace.platform.service;

import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.Tenancy;
import io.millrace.platform.resource.FeatureGate;
import java.util.Set;
import picocli.CommandLine.Option;

/** The flags that choose a unit's identity and its defaults. The reconciler and the health-checker must be given the same. */
public final class TenancyOptions {
    @Option(
            names = "--default-service-account",
            paramLabel = "NAME",
            description =
                    "The service account, in its own namespace, of a unit that names none (default: the service's own credentials).")
    private String defaultServiceAccount = "";

    @Option(
            names = "--insecure-kubeconfig-exec",
            arity = "0..1",
            fallbackValue = "true",
            description = "Let a unit's kubeconfig run a program.")
    private boolean exec;

    @Option(
            names = "--insecure-kubeconfig-files",
            arity = "0..1",
            fallbackValue = "true",
            description = "Let a unit's kubeconfig name files of this machine.")
    private boolean files;

    @Option(
            names = "--insecure-kubeconfig-tls",
            arity = "0..1",
            fallbackValue = "true",
            description = "Let a unit's kubeconfig skip TLS, or the check of the server's certificate.")
    private boolean skippedTls;

    @Option(
            names = "--feature-gates",
            paramLabel = "GATE=true,...",
            description =
                    "Flux's AdditiveCELDependencyCheck, DefaultToRetryOnFailure, DisableChartDigestTracking, DisableFailFastBehavior and UseHelm3Defaults.")
    private String gates = "";

    public Set<FeatureGate> gates() {
        try {
            return FeatureGate.parse(gates);
        } catch (IllegalArgumentException e) {
            throw new Refusal("--feature-gates: " + e.getMessage());
        }
    }

    public String defaultServiceAccount() {
        return defaultServiceAccount;
    }

    public Identities identities(Session session) {
        return session.own(new Identities(
                session.cluster(), session.vertx(), new Tenancy(defaultServiceAccount, exec, files, skippedTls)));
    }
}
